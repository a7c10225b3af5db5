import subprocess
from pathlib import Path

import toy

RECIPE = Path(__file__).parents[2] / "recipes/scenes/run.sh"


def test_the_recipe_runs_on_a_tut_meta_file_with_a_rare_class(tmp_path, toy_clips):
    files = sorted(toy_clips.rglob("*.wav"))[:11]  # five beeps, five hisses and one hum
    meta = tmp_path / "meta.txt"
    meta.write_text("".join(f"{f}\t{f.parent.name}\ta{n % 5}\n" for n, f in enumerate(files)))
    options = ["--corpus", meta, "--out", tmp_path / "my exp"]
    for name, tonal in ("tonal", "tone"), ("beeping", "noise"):
        rows = [("beep", "tone"), ("hiss", "noise"), ("hum", tonal)]
        options += ["--dict", toy.write_table(tmp_path / f"{name}.tsv", "variant label", rows)]
    options += ["--features", "var-bands", "--sweeps", "gaussians-2", "--jobs", "1"]
    run = subprocess.run([RECIPE, *options], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr

    out = tmp_path / "my exp"
    assert run.stdout == (out / "results.txt").read_text()
    assert "SYNTHETIC" not in run.stdout
    for row in "var-bands", "gmm-mfcc@0.5", "gaussians-2", "texture":
        assert f"\n{row} " in run.stdout
    assert toy.labels((out / "folds/texture.tsv").read_text()) == ["beep"] * 5 + ["hiss"] * 5
    for number, name in (1, "tonal"), (2, "beeping"):
        assert f"Metaclasses of {name}.tsv" in run.stdout
        found = toy.labels((out / f"metaclasses/{number}/knn-bands.tsv").read_text())
        assert (len(found), set(found)) == (11, {"tone", "noise"})
    for name in "figure1.svg", "figure2.svg", "report.html":
        assert "knn" in (out / name).read_text()
