import numpy as np
import pytest
import soundfile

from kcat.core.corpus import Corpus, Recording, Span
from kcat.core.errors import BadAudio, KcatError
from kcat.io.check import check_audio, fit_spans


@pytest.fixture
def corpus(tmp_path):
    soundfile.write(tmp_path / "good.wav", np.zeros(8000), 8000)
    soundfile.write(tmp_path / "nan.wav", np.full(80, np.nan), 8000, subtype="FLOAT")
    (tmp_path / "cut.wav").write_bytes((tmp_path / "good.wav").read_bytes()[:30])
    names = ["cut.wav", "good.wav", "missing.wav", "nan.wav"]
    return Corpus(tuple(Span(name, tmp_path / name, "dog", 0.5, 1.004) for name in names))


def test_all_bad_files_are_listed_at_once(corpus):
    listing = r"3 of 4 .*skip_bad=True.*\n.*cut.wav: truncated.*\n.*missing.wav: No such.*\n.*NaN"
    with pytest.raises(BadAudio, match=listing):
        check_audio(corpus)


def test_skipping_keeps_the_rest_and_says_why(corpus):
    kept, durations, skipped = check_audio(corpus, skip_bad=True)
    assert [(span.name, span.times) for span in kept.spans] == [("good.wav", (0.5, 1.0))]
    assert (durations, len(skipped)) == ({"good.wav": 1.0}, 3)


def test_skipping_everything_is_an_error(corpus):
    with pytest.raises(BadAudio, match="2 of 2 audio files cannot be used:"):
        check_audio(corpus.with_spans(corpus.spans[2:]), skip_bad=True)


@pytest.mark.parametrize("times", [(0.5, 1.6), (2.01, 2.02)])
def test_a_span_far_past_the_audio_names_its_row(tmp_path, times):
    span = Span("a.wav", tmp_path, "dog", *times, origin="labels.tsv:7")
    with pytest.raises(KcatError, match=r"labels.tsv:7: .* a.wav, which is 1.000 s long"):
        fit_spans(Recording("a.wav", tmp_path, (span,), "a.wav"), 1.0)
