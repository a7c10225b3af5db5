import numpy as np
import pytest
import soundfile

from kcat.core.corpus import Span
from kcat.io.saved import SavedFolder, confidence_of
from kcat.io.source import read_source
from kcat.report.review.decisions import Decisions
from kcat.sinks.audio import Audio

RATE = 1000


@pytest.fixture
def save(tmp_path, notice):
    """Plays a ramp, whose samples tell their time, and announces events half a second late."""

    def play(events, seconds, limit=1e9):
        sink = Audio(SavedFolder(tmp_path / "saved", limit), RATE)
        for now in np.arange(0.5, seconds + 0.5, 0.5):
            sink.hear(np.linspace(now - 0.5, now, RATE // 2, False, dtype=np.float32) / 400)
            for label, onset, offset in events:
                if now == onset + 0.5:
                    sink.send(notice(label, onset))
                if now == min(offset + 0.5, seconds):
                    sink.send(notice(label, onset, offset))
        sink.close()
        return sorted((tmp_path / "saved").glob("*/*.wav"), key=lambda path: path.name)

    return play


def test_each_event_is_saved_with_its_margins_under_its_class(save, tmp_path):
    events = [("tap", 0.5, 2), ("../a", 1.5, 3), ("tap", 100, 380), (".b.", 398, 400)]
    files = save(events, 400)
    heard = [soundfile.read(file)[0][[0, -1]] * 400 for file in files]
    np.testing.assert_allclose(heard, [(0, 3), (0.5, 4), (99, 159), (397, 400)], atol=0.03)
    assert files[0] == tmp_path / "saved/tap/2027-01-06T12-00-00.500+0100_0.90.wav"
    assert confidence_of(files[0]) == 0.9
    assert read_source(tmp_path / "saved").labels == ("../a", ".b.", "tap")


def test_the_limit_removes_the_oldest_of_its_own_files_and_no_others(save, tmp_path):
    moved, trimmed, oldest, newer = save([("tap", at, at + 1) for at in (2, 4, 6, 8)], 11)
    (tmp_path / "saved/bell").mkdir()
    moved = moved.rename(tmp_path / "saved/bell" / moved.name)
    soundfile.write(trimmed, soundfile.read(trimmed)[0][:-5], RATE)
    files = save([("bell", 20, 21)], 23, limit=2.5 * newer.stat().st_size)
    assert files[:3] == [moved, trimmed, newer] and len(files) == 4
    assert not oldest.exists()


def test_the_limit_spares_what_was_reviewed(save, tmp_path):
    judged, unjudged = save([("tap", 2, 3), ("tap", 4, 5)], 7)
    Decisions(tmp_path / "corrections.tsv").decide(Span(judged.name, judged, "tap"), "others")
    save([("tap", 20, 21)], 23, limit=1.5 * judged.stat().st_size)
    assert judged.exists() and not unjudged.exists()


def test_a_failing_disk_is_reported_and_later_events_are_saved(save, tmp_path, caplog):
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved/tap").write_text("in the way")
    assert [file.parent.name for file in save([("tap", 1, 2), ("bell", 4, 5)], 7)] == ["bell"]
    assert "cannot write it" in caplog.text
