import io

import numpy as np
import pytest
import soundfile

from kcat.io.source import read_source


@pytest.fixture
def lay(tmp_path):
    """Writes texts by their paths, and two seconds of noise for each other path."""

    def lay(texts, *audio):
        for seed, name in enumerate([*texts, *audio]):
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if name in texts:
                path.write_text(texts[name], "utf-8")
                continue
            noise = np.random.default_rng(seed).uniform(-0.1, 0.1, 16_000)
            soundfile.write(data := io.BytesIO(), noise, 8000, format=path.suffix[1:])
            path.write_bytes(data.getvalue())
        return tmp_path

    return lay


@pytest.fixture
def rows(tmp_path):
    """Reads a source, and gives the named fields of each span. `file` is the audio's place."""

    def rows(source, fields="name times label", **options):
        def value(span, field):
            return str(span.path.relative_to(tmp_path)) if field == "file" else getattr(span, field)

        spans = read_source(tmp_path / source, **options).spans
        return [tuple(value(span, field) for field in fields.split()) for span in spans]

    return rows
