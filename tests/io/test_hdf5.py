"""Files of every format version must stay readable. Those in `formats/` are of three toy clips."""

from pathlib import Path

import pytest
import toy

from kcat.io.hdf5 import FORMAT_VERSION

FORMATS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ["hmm", "knn"])
def test_an_old_model_decodes_an_old_archive_and_new_audio(kcat, tmp_path, kind, version):
    for source in FORMATS / f"features-{version}.h5", toy.write_clips(tmp_path, [0]):
        found = kcat("decode", FORMATS / f"{kind}-{version}.h5", source).stdout
        assert toy.labels(found) == [*toy.CLASSES]
