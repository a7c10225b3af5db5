def test_a_model_from_the_cluster_equals_the_local_one(kcat, cluster):
    data, local = cluster.home / "data", cluster.home / "local.h5"
    kcat(
        "synth", "scenes", data, "--classes", 2, "--recordings", 4, "--seconds", 16, "--rate", 8000
    )
    options = "--system", "gmm-base", "--gaussians", 2, "--rounds", 1
    kcat("train", data, local, *options)
    cluster.run("-m", "kcat", "train", "data", "far.h5", *options, "--slurm", "", "--jobs", 1)
    assert (cluster.home / "far.h5").read_bytes() == local.read_bytes()
    assert len(cluster.submissions) == 2  # extraction and training
    assert not cluster.leftovers
