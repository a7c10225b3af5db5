import toy


def test_a_model_from_the_cluster_equals_that_of_spawned_jobs(kcat, cluster, monkeypatch):
    data, local = cluster.home / "data", cluster.home / "local.h5"
    kcat(
        "synth", "scenes", data, "--classes", 2, "--recordings", 4, "--seconds", 16, "--rate", 8000
    )
    options = "--system", "gmm-base", "--gaussians", 2, "--rounds", 1
    monkeypatch.setenv("KCAT_START_METHOD", "spawn")
    kcat("train", data, local, *options, "--jobs", 2)
    cluster.run("-m", "kcat", "train", "data", "far.h5", *options, "--slurm", "", "--jobs", 1)
    assert (cluster.home / "far.h5").read_bytes() == local.read_bytes()
    assert len(cluster.submissions) == 2  # extraction and training
    assert not cluster.leftovers


def test_tasks_get_the_sensitivity_of_each_class(kcat, cluster, toy_model):
    samples = toy.recording([(1, 2, "beep"), (3, 4, "hum")], 31, seed=0)  # enough to share out
    files = [toy.write(cluster.home / f"{name}.wav", samples) for name in "ab"]
    words = "decode", toy_model(), *files, "--continuous"
    options = "--sensitivity", "0.6", "--sensitivity", "H um=1e-300"
    local = kcat(*words, *options).stdout
    assert {"beep", "hum"} & {label for *_, label in toy.events(local)} == {"beep"}
    assert cluster.run("-m", "kcat", *words, *options, "--slurm", "", "--jobs", 1)[0] == local
    assert cluster.submissions
