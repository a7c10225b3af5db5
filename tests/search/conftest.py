import pytest

from kcat.search import kernel, viterbi


@pytest.fixture(params=["interpreted", "compiled"])
def either_kernel(request, monkeypatch):
    loop = kernel.compiled()
    chosen = loop if request.param == "compiled" else loop.py_func
    monkeypatch.setattr(viterbi, "kernel_for", lambda work: chosen)
