import pytest
import toy
from browser import ENTER, LEFT, RIGHT

READY = "![...document.querySelectorAll('[aria-busy=true]')].some((node) => node.checkVisibility())"
MARKUP = "</script><img src=x onerror=x()>"


@pytest.fixture
def page(browser):
    browser.resize(1200, 800)
    yield browser
    browser.open("about:blank")
    assert [line for line in browser.complaints() if "409" not in line] == []


def open_review(page, server):
    page.open(server.address)
    page.wait(READY)


def press(page, *groups):
    for keys in groups:
        page.press(keys)
        page.wait(READY)


def test_from_opening_to_training_by_keyboard(page, serve, results, kcat, tmp_path):
    rows = [(0.54, 1.2, "beep", 0.1), (1.8, 2.6, "hum", 0.2), (2.6, 3.3, "hum", 0.4)]
    hyp = results(*rows, (3.4, 3.9, "beep", 0.3))
    open_review(page, serve(hyp))
    page.value("void (document.querySelector('audio').onplaying = (e) => (e.target.id = 'heard'))")
    press(page, "i" + LEFT * 4, ENTER)
    page.wait("document.querySelector('#heard')?.currentTime > 0.4")
    press(page, "chiss" + ENTER, "1", "z", "x")
    open_review(page, serve(hyp))
    assert page.texts(".tally") == ["3 of 4 judged"]
    press(page, ENTER)
    assert page.texts(".ending h1") == ["All judged"]
    assert toy.events((tmp_path / "out.tsv").read_text()) == [
        (0.508, 1.2, "beep"),
        (1.8, 2.6, "hiss"),
        (3.4, 3.9, "others"),
        (2.6, 3.3, "hum"),
    ]
    kcat("train", tmp_path / "out.tsv", tmp_path / "m.h5", "--system", "gmm-base", *toy.SMALL)
    learned = toy.labels(kcat("decode", tmp_path / "m.h5", tmp_path / "out.tsv").stdout)
    assert learned == ["beep", "hiss", "hum", "others"]


def test_a_clip_on_a_narrow_screen(page, serve, toy_stream, tmp_path):
    page.resize(320, 640)
    rows = [(toy_stream[0], MARKUP)]
    open_review(page, serve(toy.write_table(tmp_path / "clips.tsv", "filename label", rows)))
    assert page.texts("h1") == [MARKUP]
    assert page.value("document.documentElement.scrollWidth") <= 320
    (table := tmp_path / "out.tsv").mkdir()
    page.click(".accept")
    page.wait(READY)
    assert page.texts(".alarm")[0].startswith(f"Not saved: {table}: cannot write it")
    assert page.texts(".tally") == ["0 of 1 judged"]
    table.rmdir()
    page.drag(".onset", round(page.value("document.images[0].width") * 0.4))
    page.click(".accept")
    page.wait(READY)
    toy.assert_near(toy.events(table.read_text()), [(2, 5, MARKUP)])


@pytest.mark.parametrize("browser", ["chromedriver"], indirect=True)
def test_ten_thousand_segments_are_named_by_cluster(page, serve, results, tmp_path):
    rows = [(at / 2000, at / 2000, f"cluster0{1 + at % 9}", "") for at in range(10_000)]
    open_review(page, serve(results(*rows)))
    press(page, ENTER, "hum" + ENTER, "x", RIGHT, "r")
    assert page.texts(".tally, h1") == ["1,112 of 10,000 judged", "cluster02"]
    labels = [label for *_, label in toy.events((tmp_path / "out.tsv").read_text())]
    assert (labels.count("hum"), labels.count("others")) == (1_111, 1)
    press(page, "z")
    assert page.texts(".tally") == ["2 of 10,000 judged"]
