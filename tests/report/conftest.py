from shutil import which

import pytest
from browser import chromium


@pytest.fixture(scope="session")
def browser():
    """One Chromium for the report and the review."""
    if not which("chromedriver"):
        pytest.skip("no chromedriver")
    with chromium() as opened:
        yield opened
