import pytest

AUDIO = "document.querySelector('audio')"


@pytest.fixture(scope="module")
def opened(browser, kcat, experiment, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "page.html"
    kcat("report", *experiment, "-o", path)
    browser.open(path.as_uri())
    return browser


@pytest.fixture
def page(opened):
    yield opened
    assert opened.complaints() == []


def test_users_text_is_shown_as_written(page):
    assert page.texts(".note") == ["<b>SYNTHETIC</b> $data"]
    assert page.texts("#section-1 .systems tbody th") == ["good", "<i>poor"]
    assert page.texts(".matrix .row")[0] == "</script><img src=x onerror=x()>"
    assert page.value("document.images.length") == 1  # the spectrogram
    assert page.value("document.images[0].naturalWidth") > 0


def test_a_click_on_a_cell_plays_its_clips_in_turn(page):
    page.value(f"{AUDIO}.addEventListener('ended', () => window.ends = (window.ends ?? 0) + 1)")
    page.click(".cell.wrong")
    assert page.texts("aside li") == ["beep2.wav0.90", "beep1.wav0.60"]
    page.wait("window.ends === 2")
    assert page.value(f"{AUDIO}.duration") == pytest.approx(0.5, abs=0.02)
    assert page.texts(".clip[aria-pressed=true]") == []


def test_the_timeline_plays_from_a_click(page):
    page.value(f"{AUDIO}.onplaying = (event) => (window.began = event.target.currentTime)")
    page.click(".lane .reference:nth-of-type(2)")  # the beep from 4 to 5 s
    page.wait("window.began !== undefined")
    assert 4.45 < page.value("window.began") <= 5.01


def test_zooming_keeps_the_playhead_in_place(page):
    def box(selector):
        return page.value(f"document.querySelector('{selector}').getBoundingClientRect()")

    page.click(".strip")
    page.value("player.stop()")
    strip, playhead = box(".strip"), box(".playhead")
    page.click(".zoom:last-child")
    assert box(".strip")["width"] == pytest.approx(2 * strip["width"])
    assert box(".playhead")["x"] == pytest.approx(playhead["x"], abs=3)


def test_choosing_a_system_redraws_its_matrix(page):
    page.click("#section-1 .part:has(.matrix) option:last-child")
    assert page.texts(".cell") == ["4", "4", "4"]
