import pytest
import toy
from browser import DOWN, ENTER, ESCAPE, LEFT, RIGHT, TAB

AUDIO = "document.querySelector('audio')"
FOCUS = "document.activeElement.ariaLabel"
MARKUP = "</script><img src=x onerror=x()>"


@pytest.fixture(scope="module")
def address(kcat, experiment, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "page.html"
    kcat("report", *experiment, "-o", path)
    return path.as_uri()


@pytest.fixture(scope="module")
def opened(browser, address):
    browser.resize(1400, 1000)
    browser.open(address)
    return browser


@pytest.fixture
def page(opened):
    yield opened
    assert opened.complaints() == []


def test_users_text_is_shown_as_written(page):
    assert page.texts(".note") == ["<b>SYNTHETIC</b> $data"]
    assert page.texts("#section-1 .systems tbody th") == ["good", "<i>poor"]
    assert page.texts(".verdict")[0].startswith("The best system, good, beats the second, <i>poor")
    assert page.texts(".matrix .row")[0] == MARKUP
    assert page.value("document.images.length") == 1  # the spectrogram
    assert page.value("document.images[0].naturalWidth") > 0


def test_each_measure_is_explained_and_only_one_has_a_collar(page):
    meanings = dict(zip(page.texts("#section-2 dt"), page.texts("#section-2 dd"), strict=True))
    assert set(page.texts("#section-2 .systems th[title]")) == {*meanings, "95% interval"}
    assert [name for name, meaning in meanings.items() if "0.2 s" in meaning] == ["EVENT_F1"]


def test_a_cell_is_chosen_by_arrows_and_plays_its_clips_in_turn(page):
    page.value(f"{AUDIO}.addEventListener('ended', (event) => (event.target.title += 'end '))")
    page.value("document.querySelector('.cell').focus()")
    page.press(DOWN + RIGHT + LEFT + ENTER)
    assert page.texts("aside li") == ["beep2.wav0.90", "beep1.wav0.60"]
    page.press(TAB * 2)
    assert page.value(FOCUS) == "Play beep2.wav"
    page.wait(f"{AUDIO}.title === 'end end '")
    assert page.value(f"{AUDIO}.duration") == pytest.approx(0.5, abs=0.05)
    assert page.texts(".clip [aria-pressed=true]") == []


def test_the_keys_follow_the_playhead_even_after_a_button(page):
    page.value("document.querySelector('.view').focus()")
    page.press("++")
    assert page.box(".playhead")["x"] == pytest.approx(page.box(".view")["x"], abs=3)
    page.click(".zoom")  # out
    page.press(RIGHT * 4)
    assert page.texts(".time") == ["0:01.0 / 0:05.0"]
    strip, playhead = page.box(".strip"), page.box(".playhead")
    page.press("- " + ESCAPE)
    assert page.box(".strip")["width"] == pytest.approx(strip["width"] / 2, abs=1)
    assert page.value(f"{AUDIO}.currentTime") > 0.9
    assert playhead["x"] > page.box(".playhead")["x"] > page.box(".view")["x"]


def test_on_a_phone_an_event_gives_its_times_and_can_be_stopped(page):
    page.resize(320, 640)
    page.wait("!document.querySelector('#section-2 .cues').hidden")
    assert page.value("document.documentElement.scrollWidth") <= 320
    page.value("document.querySelector('.lanes').scrollIntoView({block: 'center'})")
    page.value(f"{AUDIO}.playbackRate = {AUDIO}.defaultPlaybackRate = 0.1")  # time to stop it
    page.click(".lane:last-child .miss")  # the hum from 2.6 to 3.3 s
    assert page.texts(".details")[0].startswith("hum: labelled 0:02.60")
    assert 2.9 <= page.value(f"{AUDIO}.currentTime") < 4.5
    assert page.box(".stop")["bottom"] <= 640
    page.click(".stop")
    assert page.value(f"{AUDIO}.paused && !{AUDIO}.ended")
    page.resize(1400, 1000)


def test_after_back_the_menus_say_what_the_page_shows(page):
    page.click("#section-1 .part:has(.matrix) option:last-child")
    assert page.texts(".cell") == ["4", "4", "4"]
    page.open("about:blank")
    page.back()
    shown = page.texts(".part:has(.matrix) option:checked"), page.texts(".cell")
    assert shown in [(["good"], ["4", "2", "2", "4"]), (["<i>poor"], ["4", "4", "4"])]


def test_a_pair_counts_both_ways_and_a_short_miss_can_be_reached(page, kcat, tmp_path):
    def table(name, header, rows):
        return toy.write_table(tmp_path / name, header, rows)

    names = [f"home{n}/takes/{'long ' * 30}.wav" for n in range(7)]
    clips = [
        table(name, "filename label", zip(names, labels, strict=True))
        for name, labels in [("ref.tsv", "aabbccc"), ("hyp.tsv", "bbaaddd")]
    ]
    header, found = "filename onset offset event_label", [("x.wav", 3590, 3600, "a")]
    events = table("events.tsv", header, [("x.wav", 1000, 1000.1, "a"), *found])
    more = "--event-ref", events, "--event-hyp", table("heard.tsv", header, found)
    doubts = "--train", clips[0], "--suspects", clips[1]
    kcat("report", *clips, *more, *doubts, "-o", tmp_path / "page.html")
    page.open((tmp_path / "page.html").as_uri())
    assert page.texts("aside li") == ["a and b, both ways4", "c taken for d3"]
    assert page.texts(".suspects .whole:has(.file):not(button *)") == names
    assert page.box(".lane .miss")["width"] >= 5
    page.click(".step:last-child")
    assert page.texts(".details") == ["a: missed 16:40.00 – 16:40.10 (mistake 1 of 1)"]
    miss, view = page.box(".lane .miss"), page.box(".view")
    assert view["left"] < miss["left"] < miss["right"] - 10 < view["right"]
