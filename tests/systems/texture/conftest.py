import effort
import pytest
import toy


@pytest.fixture(scope="session")
def texture_model(kcat, toy_clips, tmp_path_factory):
    """Trained with every default, on five synthetic clips a class and no `others`."""
    path = tmp_path_factory.mktemp("texture") / "model.h5"
    summary = kcat("train", toy_clips, path).stdout
    assert "Cross-validated accuracy: 100.0% of 15 examples" in summary
    assert f"More examples would help (under 10): {', '.join(toy.CLASSES)}" in summary
    return path


@pytest.fixture
def hasty():
    """Detectors and a verifier that are barely trained, for tests that are about something else."""
    with effort.hasty():
        yield
