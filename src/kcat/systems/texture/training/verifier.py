"""Training the verifier on the user's windows, against the built-in background's.

Every score that a threshold or a forecast rests on is that of a window whose source was left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from kcat import jobs
from kcat.core.arrays import Bools, Floats, Ints
from kcat.data.examples import Examples, seeded
from kcat.learn.ridge import Ridge, RidgeFit
from kcat.systems.base import StreamForecast
from kcat.systems.texture import background
from kcat.systems.texture.background import QUANTUM, Background, Space
from kcat.systems.texture.embedder import Embedder
from kcat.systems.texture.settings import VERIFIER
from kcat.systems.texture.training import thresholds
from kcat.systems.texture.training.detector import gaps_of
from kcat.systems.texture.training.windows import Windows, windows_of_examples
from kcat.systems.texture.verifier import Verifier

_NEIGHBOURS, _PROBES = 10, 200
"""A class's kind is judged by the nearest windows of the background to each of so many of its."""
_ROUGH, _RANKED = 6, 8_000
"""A rough fit to one in so many rows leaves so many negatives for a better one to rank."""
_TRIAL = 2
"""A trial with one in so many rows shows which classes are often missed."""
_RESCORED = 4_000
"""The background's hardest windows, which the thresholds rest on. The rest count as scoring 0."""


@dataclass(frozen=True, eq=False)
class _Rows:
    """The user's windows, and after them the background's. Arrays have a row for each."""

    vectors: Ints
    present: Ints
    """The classes that sound in it, the main one first, shape (rows, 2), with -1 for none."""
    groups: Ints
    episodes: Ints
    """The tested event or the excerpt that it is a window of, or -1."""
    built_in: Bools
    checked: Bools


class _Choice(NamedTuple):
    """The rows from which those of one regression are taken."""

    positives: Ints
    drawn: Ints
    """Negatives at random."""
    by_rank: Ints
    """The other negatives, from the one that a first fit gets most wrong."""


class _Outcome(NamedTuple):
    """What one class's held-out scores were."""

    excerpts: Floats
    """The peak in each excerpt of the background; -inf for those that count as the class."""
    events: Floats
    """The peak in each of its events that had other examples to learn from."""
    kind: int | None
    """The background's kind of sound that counts as the class."""
    threshold: float
    spread: float
    """As in `Verifier`."""
    raised: float = 0.0
    """By how much the threshold is higher than the background asks for."""

    def found(self, threshold: float) -> float | None:
        return float((self.events >= threshold).mean()) if len(self.events) else None


def train_verifiers(
    examples: Examples, embedders: Sequence[Embedder], false_alarms: float, seed: int
) -> tuple[list[Verifier], dict[str, StreamForecast]]:
    """One in the space of each embedder, and what to expect of the first."""
    world, classes = background.built_in(), examples.dictionary.sounds
    windows = jobs.once(lambda: windows_of_examples(examples, embedders, seed))
    rows = [_gather(examples, windows, at, embed.space) for at, embed in enumerate(embedders)]
    blocks = np.array_split(np.arange(len(classes)), -(-len(classes) // VERIFIER.classes))

    def learn(job: tuple[_Rows, Ints]) -> tuple[Ridge, list[_Outcome]]:
        return _learn(*job, world, seeded(seed, f"verifier of {job[1][0]}"))

    fitted = jobs.run(learn, list(product(rows, blocks)), "Learning what the sounds are not")
    verifiers, forecasts, gaps = [], dict[str, StreamForecast](), gaps_of(examples)
    for at, embed in enumerate(embedders):
        ridges, of_blocks = zip(*fitted[at * len(blocks) :][: len(blocks)], strict=True)
        outcomes = [_stricter(outcome) for of_block in of_blocks for outcome in of_block]
        above = [(o.events - o.threshold, o.excerpts - o.threshold) for o in outcomes]
        verifier = Verifier(
            classes,
            embed.space.embedding,
            ridges,
            np.array([outcome.threshold for outcome in outcomes]),
            np.array([outcome.spread for outcome in outcomes]),
            false_alarms,
            *thresholds.calibration(above, _hours(world)),
            thresholds.clip_false_alarms(len(classes)),
            gaps,
        )
        verifiers.append(verifier)
        forecasts = forecasts or {
            label: _forecast(outcome, verifier.threshold(column, false_alarms), false_alarms, world)
            for column, (label, outcome) in enumerate(zip(classes, outcomes, strict=True))
        }
    return verifiers, forecasts


def _gather(examples: Examples, windows: Windows, embedder: int, space: Space) -> _Rows:
    world = background.built_in()
    column = {label: at for at, label in enumerate(examples.dictionary.sounds)}
    # Each table ends in the value for the index -1.
    columns = np.array([*(column.get(item.variant, -1) for item in examples.items), -1])
    groups = np.unique([*(item.group for item in examples.items), ""], return_inverse=True)[1]
    excerpts = world.excerpts.astype(int)
    return _Rows(
        np.concatenate([windows.vectors[:, embedder], space.vectors]),
        np.concatenate([columns[windows.present], np.full((len(excerpts), 2), -1)]),
        np.concatenate([-1 - groups[windows.examples], world.sources[excerpts]]),
        np.concatenate([windows.events, excerpts]),
        np.arange(len(windows.events) + len(excerpts)) >= len(windows.events),
        np.pad(windows.checked, (0, len(excerpts))),
    )


def _learn(
    rows: _Rows, columns: Ints, world: Background, rng: np.random.Generator
) -> tuple[Ridge, list[_Outcome]]:
    """The regression for some classes, and how each does.

    Someone who teaches a cough or speech must not have every other cough or voice count against
    it. So a class that is often missed, and lies among one kind of the background, takes that in.
    """
    choice, kinds = _choose(rows, columns, rng), []
    _, outcomes = _fit(rows, columns, choice, [None] * len(columns), world, thinning=_TRIAL)
    for column, outcome in zip(columns, outcomes, strict=True):
        found = outcome.found(outcome.threshold)
        missed = found is not None and found < VERIFIER.distinct
        probes = rng.permutation(rows.vectors[rows.present[:, 0] == column])[:_PROBES]
        kinds.append(_kind_near(probes, rows, world) if missed else None)
    return _fit(rows, columns, choice, kinds, world)


def _choose(rows: _Rows, columns: Ints, rng: np.random.Generator) -> _Choice:
    of_classes = [rng.permutation(np.flatnonzero(rows.present[:, 0] == at)) for at in columns]
    positives = np.concatenate(
        [_checked_first(own, rows, VERIFIER.positives) for own in of_classes]
    )
    negatives = rng.permutation(np.flatnonzero(~np.isin(rows.present, columns).any(axis=1)))
    drawn, rest = np.split(negatives, [VERIFIER.negatives // 2])
    for thinning, count in (_ROUGH, len(rest)), (1, _RANKED):
        trained = np.concatenate([positives[:: 2 * thinning], drawn[::thinning]])
        scores = _regression(rows, columns, trained).ridge.score(rows.vectors[rest[:count]])
        ranks = np.argsort(np.argsort(-scores.T)).min(axis=0)
        rest[:count] = rest[np.argsort(ranks, kind="stable")]
    return _Choice(positives, drawn, rest)


def _regression(rows: _Rows, columns: Ints, chosen: Ints) -> RidgeFit:
    targets = (rows.present[chosen, :, None] == columns).any(axis=1)
    ridge = VERIFIER.ridge / np.where(rows.checked[chosen], VERIFIER.correction_weight, 1)
    return RidgeFit(rows.vectors[chosen], targets, gamma=VERIFIER.gamma * QUANTUM**2, ridge=ridge)


def _fit(
    rows: _Rows,
    columns: Ints,
    choice: _Choice,
    kinds: list[int | None],
    world: Background,
    thinning: int = 1,
) -> tuple[Ridge, list[_Outcome]]:
    excused = [_holds(kind, rows, world) for kind in kinds]
    counts = ~np.any(excused, axis=0)
    drawn, by_rank = (order[counts[order]] for order in (choice.drawn[::thinning], choice.by_rank))
    hardest = _checked_first(by_rank, rows, VERIFIER.negatives // thinning - len(drawn))
    chosen = np.concatenate([choice.positives[::thinning], drawn, hardest])
    fit = _regression(rows, columns, chosen)

    asked = rows.built_in | (np.isin(rows.present[:, 0], columns) & (rows.episodes >= 0))
    asked[by_rank[rows.built_in[by_rank]][_RESCORED // thinning :]] = False
    scores = np.zeros((len(asked), len(columns)), np.float32)
    scores[asked] = fit.held_out(rows.vectors[asked], rows.groups[asked], rows.groups[chosen])
    outcomes = []
    for at, column in enumerate(columns):
        own = np.flatnonzero(rows.present[:, 0] == column)
        unknown = rows.built_in & ~excused[at]
        tested = own[(rows.episodes[own] >= 0) & (len(np.unique(rows.groups[own])) > 1)]
        events = np.unique(rows.episodes[tested], return_inverse=True)[1]
        in_excerpts = _peaks(scores[unknown, at], rows.episodes[unknown], len(world.kinds))
        in_events = _peaks(scores[tested, at], events, events.max(initial=-1) + 1)
        tail = thresholds.tail(in_excerpts, world.sources, _hours(world))
        outcomes.append(_Outcome(in_excerpts, in_events, kinds[at], *tail))
    return fit.ridge, outcomes


def _checked_first(order: Ints, rows: _Rows, count: int) -> Ints:
    """The first rows in an order, but with up to half of the places kept for corrections."""
    ahead = rows.checked[order] & (rows.checked[order].cumsum() <= count // 2)
    return np.concatenate([order[ahead], order[~ahead]])[:count]


def _kind_near(vectors: Ints, rows: _Rows, world: Background) -> int | None:
    """The background's kind of sound that a class's windows lie among, if there is one."""
    known = rows.vectors[rows.built_in].astype(np.float32)
    distances = np.vecdot(known, known) - 2 * vectors.astype(np.float32) @ known.T
    nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS].ravel()
    kinds = world.kinds[rows.episodes[rows.built_in][nearest], 0]
    shares = np.bincount(kinds, minlength=len(world.kind_names)) / max(len(kinds), 1)
    shares[shares < world.kind_shares] = 0
    return int(shares.argmax()) if shares.any() else None


def _holds(kind: int | None, rows: _Rows, world: Background) -> Bools:
    """The rows of the background in which a kind of sound can be heard."""
    holds = np.zeros(len(rows.built_in), bool)
    if kind is not None:
        holds[rows.built_in] = (world.kinds == kind).any(axis=1)[rows.episodes[rows.built_in]]
    return holds


def _hours(world: Background) -> float:
    """Of real, unknown sound that raise as many false alarms as the background's windows."""
    return len(world.kinds) * background.SECONDS / 3600 / VERIFIER.margin


def _peaks(scores: Floats, episodes: Ints, count: int) -> Floats:
    peaks = np.full(count, -np.inf, np.float32)
    np.maximum.at(peaks, episodes, scores)
    return peaks


def _stricter(outcome: _Outcome) -> _Outcome:
    """Where examples score far above the background, keep out near misses that it lacks, too."""
    usual = float(np.median(outcome.events)) if len(outcome.events) else 0.0
    raised = max(0.0, VERIFIER.least * usual - outcome.threshold)
    return outcome._replace(threshold=outcome.threshold + raised, raised=raised)


def _forecast(
    outcome: _Outcome, threshold: float, false_alarms: float, world: Background
) -> StreamForecast:
    worst = world.kinds[np.argsort(-outcome.excerpts)[: VERIFIER.tail // 2], 0]
    return StreamForecast(
        outcome.found(threshold),
        false_alarms * float(np.exp(-outcome.raised / outcome.spread)),
        world.kind_names[np.bincount(worst).argmax()],
        None if outcome.kind is None else world.kind_names[outcome.kind],
    )
