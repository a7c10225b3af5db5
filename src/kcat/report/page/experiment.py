"""Some systems' results on one reference, with what each of them said."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kcat.core.corpus import Recording
from kcat.core.errors import KcatError
from kcat.metrics.pairing import has_tags, pair_recordings
from kcat.report.evaluate import results_of
from kcat.report.pairwise import PairwiseTest, pairwise_tests
from kcat.report.reading import read_alike
from kcat.report.results import ClipResult, EventResult, TagResult, headline


@dataclass(frozen=True)
class Experiment:
    results: list[ClipResult | EventResult]
    """The best first."""
    tests: list[PairwiseTest]
    answers: dict[str, dict[str, Recording]]
    """Each system's rows as it wrote them, by the reference's name for the recording."""

    @classmethod
    def read(
        cls,
        reference: Path,
        hypotheses: Sequence[Path],
        dictionary: Path | None,
        *,
        seed: int = 0,
        **scoring: Any,
    ) -> "Experiment":
        """`scoring` holds the other options of `results_of`."""
        events = scoring.get("mode") == "events"
        truth, found = read_alike(reference, hypotheses, dictionary, events=events)
        scored = results_of(truth, found, hypotheses, dictionary=dictionary, seed=seed, **scoring)
        if not (results := [result for result in scored if not isinstance(result, TagResult)]):
            tagged = next(filter(has_tags, (truth, *found)), truth)
            raise KcatError(
                f"{tagged.origin}: the page cannot show clips with several labels; "
                "use `kcat score`, `kcat compare` and `kcat sigtest`"
            )
        answers = {
            result.system: pair_recordings(truth, hypothesis)
            for result, hypothesis in zip(results, found, strict=True)
        }
        results.sort(key=lambda result: -result.counts.measures[headline(result)])
        testable = len(results) > 1 and truth.labels
        return cls(results, pairwise_tests(results, seed=seed) if testable else [], answers)
