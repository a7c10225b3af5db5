"""The commands that the manual shows, run as a reader would, on synthetic sounds."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import effort
import pytest
import toy

ROOT = Path(__file__).parents[2]
EVENTS = [(1.0, 1.6, "beep"), (3.0, 3.6, "hum")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


@pytest.fixture
def shell(tmp_path):
    """Runs a script beside the files that the manual speaks of, and gives its output."""
    toy.write_clips(tmp_path / "sounds", range(5))
    toy.write(tmp_path / "clip.wav", toy.clip("hiss", 50))
    toy.write(tmp_path / "breakfast.wav", toy.recording(EVENTS, 5, seed=0))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    imports = f"{Path(__file__).parent}{os.pathsep}{effort.in_commands(tmp_path / 'site')}"
    env = os.environ | {"PATH": path, "PYTHONPATH": imports}

    def run(script):
        command = [
            "bash",
            "-euo",
            "pipefail",
            "-c",
            f"arecord() {{ cat breakfast.wav; }}\n{script}",
        ]
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_the_readme(shell, tmp_path):
    """All but the commands that need a person or a broker, which have tests of their own."""
    commands = re.findall(
        r"(?:^\$ |`)(kcat [^`\n]+)", (ROOT / "README.md").read_text("utf-8"), re.M
    )
    output = shell("\n".join(c for c in commands if not re.search("record|mqtt|corrections", c)))
    for name in "microphone", "breakfast.wav":
        assert re.findall(rf"^{name}\t.*\t(\w+)\t", output, re.M)[:2] == ["beep", "hum"]
    assert (tmp_path / "heard.txt").read_text().split()[1::3] == ["beep", "beep", "hum", "hum"]
    assert {"beep", "hum"} <= {path.parent.name for path in tmp_path.glob("saved/*/*.wav")}


def test_the_tutorial_and_the_api(shell, tmp_path):
    output = shell("".join(blocks("docs/tutorial.md", "sh")))
    assert "clip.wav\thiss\t" in output
    assert "beep" in (tmp_path / "report.html").read_text("utf-8")
    toy.assert_near(toy.events((tmp_path / "events.tsv").read_text()), EVENTS, within=0.2)
    (tmp_path / "robot.py").write_text("".join(blocks("docs/api.md", "python")))
    events = re.findall(r"^(\w+) [\d.]+ [\d.]+ [\d.]+$", shell("python robot.py"), re.M)
    assert events == ["beep", "hum"]


def test_the_stages(shell):
    assert re.search(r"^ACC +100.0%", shell("".join(blocks("docs/stages.md", "sh"))), re.M)


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}

    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                file,
                anchor,
            )


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd")
def test_the_service_is_a_valid_unit(tmp_path):
    [unit] = blocks("docs/tutorial.md", "ini")
    (tmp_path / "kcat.service").write_text(unit)
    command = ["systemd-analyze", "verify", "--recursive-errors=no", tmp_path / "kcat.service"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
