import logging

import pytest


@pytest.fixture
def warnings(monkeypatch):
    """The library's messages, as a list that grows. A command keeps them from `caplog`."""
    messages, handler = [], logging.Handler(logging.WARNING)
    handler.emit = lambda record: messages.append(record.getMessage())
    monkeypatch.setattr(logging.getLogger("kcat"), "handlers", [handler])
    return messages
