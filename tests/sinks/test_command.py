import time

from kcat.sinks import command
from kcat.sinks.base import PASSWORD
from kcat.sinks.command import Command
from kcat.sinks.worker import Worker


def test_a_label_reaches_the_command_as_text_and_the_password_does_not(
    tmp_path, monkeypatch, notice
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(PASSWORD, "s3cret")
    label = "$(touch x); `touch y` '\""
    variables = "LABEL", "STATE", "CONFIDENCE", "TIME", "DURATION", "MQTT_PASSWORD"
    sink = Command(f'echo "{"|".join(f"$KCAT_{name}" for name in variables)}" >> log')
    sink.send(notice(label, 1))
    sink.send(notice(label, 1, 3.5))
    sink.close()
    assert [path.name for path in tmp_path.iterdir()] == ["log"]
    assert (tmp_path / "log").read_text().splitlines() == [
        f"{label}|start|0.900|2027-01-06T12:00:01.000+01:00||",
        f"{label}|end|0.900|2027-01-06T12:00:01.000+01:00|2.500|",
    ]


def test_a_command_that_hangs_or_fails_is_reported_and_the_next_still_runs(
    tmp_path, monkeypatch, notice, caplog
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "PATIENCE", 0.3)
    waits = "while [ ! -e done ]; do sleep 0.05; done"
    sink = Command(f"case $KCAT_LABEL in slow) {waits};; bad) exit 3;; *) touch done;; esac")
    for label in "slow", "bad", "bad", "good":
        sink.send(notice(label, 1))
    sink.close()
    assert (tmp_path / "done").exists()
    assert "still runs" in caplog.text and caplog.text.count("status 3") == 1


def test_a_stuck_worker_drops_what_is_beyond_its_backlog(caplog):
    handled, stuck = [], [True]

    def handle(item):
        while stuck:
            time.sleep(0.01)
        handled.append(item)

    worker = Worker("disk", handle, backlog=3)
    for item in range(10):
        worker.put(item)
    stuck.clear()
    worker.close()
    assert handled == [0, 1, 2]
    assert "misses one" in caplog.text and "since that report: 6" in caplog.text
