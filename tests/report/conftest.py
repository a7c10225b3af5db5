from shutil import which

import pytest
from browser import chromium, firefox


@pytest.fixture(scope="session", params=["chromedriver", "firefox-esr"])
def browser(request, tmp_path_factory):
    """Each browser is started once, for the report and the review."""
    if not which(request.param):
        pytest.skip(f"no {request.param}")
    is_firefox = request.param == "firefox-esr"
    with firefox(tmp_path_factory.mktemp("profile")) if is_firefox else chromium() as opened:
        yield opened
