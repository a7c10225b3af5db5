import re
import subprocess
from pathlib import Path

import effort
import toy

RECIPE = Path(__file__).parents[2] / "recipes" / "kitchen" / "run.sh"


def run(*args):
    return subprocess.run([RECIPE, *map(str, args)], capture_output=True, text=True)


def test_it_runs_every_stage_and_redoes_only_what_changed(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", effort.in_commands(tmp_path / "site"))
    corpus, out = toy.write_clips(tmp_path / "my sounds", range(7)), tmp_path / "my exp"
    result = run("--corpus", corpus, "--out", out)
    assert result.returncode == 0, result.stderr
    for system in "gmm-base", "erg3-ica7", "texture":
        assert f"\n{system} " in (out / "results.txt").read_text()
    assert "SIMULATED" in (out / "events.txt").read_text()
    assert re.search(r"\nClips\. .*best system.*\nEvents\. .*best system.*\n\Z", result.stdout)
    note = re.search('role="note">(.*?)</p>', (out / "report.html").read_text(), re.DOTALL)[1]
    assert "SIMULATED" in note
    assert "my sounds" not in note

    features = out / "feats" / "base.h5"
    made, again = features.stat().st_mtime_ns, ("--corpus", corpus, "--out", out, "--stop-stage", 2)
    assert run(*again).returncode == 0
    assert features.stat().st_mtime_ns == made
    toy.write(corpus / "hum" / "hum0.wav", toy.clip("hum", 99))
    assert run(*again).returncode == 0
    assert features.stat().st_mtime_ns != made


def test_a_mistyped_option_is_refused():
    result = run("--corpse", "x")
    assert (result.returncode, "--corpse" in result.stderr) == (2, True)
