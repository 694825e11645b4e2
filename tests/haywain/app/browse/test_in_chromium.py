import shutil

import pytest

from tests.support.browser import Browser, needs_chromium
from tests.support.workspace import PROJECT

pytestmark = needs_chromium

MARKUP = "\"'></title></pre><script>document.title='run'</script><img src=x onerror=alert(1)>"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def tab_to(browser, start):
    """Moves the focus on to the element whose name or text starts so."""
    for _ in range(150):
        browser.press("Tab")
        if browser.value("document.activeElement.name || document.activeElement.innerText").startswith(start):
            return
    raise AssertionError(f"{start} cannot be reached by keyboard")


def enter(browser):
    with browser.loading():
        browser.press("Enter")


@pytest.mark.parametrize("width", [1280, 320])
def test_the_examples_by_keyboard_and_offline(workspace, browse, browser, width):
    shutil.copytree(PROJECT / "examples", workspace.folder / "examples")
    shutil.copy(PROJECT / "sources.yaml", workspace.config)
    workspace.run()
    (site := browse()).search()
    browser.resize(width, 800)
    browser.events.clear()
    browser.open(site.url)
    widths = browser.each(".card img", "(one.loading = 'eager', one.decode().then(() => one.naturalWidth))")
    assert len(widths) >= 9 and all(widths)

    tab_to(browser, "q")
    browser.call("Input.insertText", text="ASTRONOMY")
    enter(browser)
    assert browser.value("location.search") == "?q=ASTRONOMY" and len(browser.each(".card")) == 3
    tab_to(browser, "Arabic")
    enter(browser)
    assert browser.each(".card h2") == ["Book of fixed stars"] and browser.each(".chosen a") == ["Arabic"]
    assert browser.value(OVERFLOW) == 0
    tab_to(browser, "from")
    browser.call("Input.insertText", text="1000")
    enter(browser)
    assert browser.each(".chosen a") == ["Arabic", "From 1000"]
    tab_to(browser, "Book of fixed stars")
    enter(browser)
    assert browser.each("h1") == ["Book of fixed stars"] and browser.value(OVERFLOW) == 0
    tab_to(browser, "Constellations")
    enter(browser)
    assert browser.each(".card h2") == ["Book of fixed stars"]
    tab_to(browser, "Sources")
    enter(browser)
    assert set(browser.each(".label")) == {"complete"} and browser.value(OVERFLOW) == 0
    tab_to(browser, "Report")
    enter(browser)

    events = [(event.get("method"), event.get("params")) for event in browser.events]
    asked = [one["request"]["url"] for method, one in events if method == "Network.requestWillBeSent"]
    assert asked and all(url.startswith((site.url, "data:")) for url in asked)
    assert [one for method, one in events if method == "Log.entryAdded" and "favicon" not in str(one)] == []


def test_markup_stays_text_and_each_script_runs_its_own_way(workspace, table, browse, browser):
    workspace.write(
        "fill.py",
        "from haywain import transform\nfrom haywain.record import File, Finding\n"
        f"@transform('s')\ndef fill(record):\n    if record.title == 'x':\n        markup = {MARKUP!r}\n"
        "        record.title, record.url = markup, 'javascript:alert(1)'\n"
        "        record.fields = {markup: ['x' * 2000 + '\\0'], 'creator': [markup]}\n"
        "        record.fields['thumbnail'] = [record.url]\n"
        "        record.findings = [Finding(markup, markup)]\n"
        "        record.files = [File(markup, 'javascript://%0Aalert(1)'), File('b', 'data:text/html,a')]\n"
        "    return record",
    )
    workspace.source(
        **table([{"id": MARKUP, "title": "x"}, "صور الكواكب (1009)"], transforms=["fill.py"])
    ).run()
    (site := browse()).search()
    browser.resize(320, 800)
    browser.open(site.url)
    assert browser.each(".card h2 a", "getComputedStyle(one).direction") == ["ltr", "rtl"]
    hostile, arabic = browser.each(".card h2 a", "one.href")
    for url in (site.url, site.get(q=MARKUP).url, hostile, site.get("/record", source=MARKUP).url):
        browser.open(url)
        assert MARKUP in browser.value("document.body.innerText") and browser.value("document.title") != "run"
        assert browser.each("script, main img, [onerror]") == [] and browser.value(OVERFLOW) == 0
        assert set(browser.each("a", "one.protocol")) == {"http:"}
    browser.open(arabic)
    assert browser.each("h1", "getComputedStyle(one).direction") == ["rtl"]


def test_a_picture_that_is_opened_alone_runs_no_script(workspace, table, browse, browser):
    script = "<script>document.documentElement.id = 'run'</script>"
    workspace.write("a.svg", f'<svg xmlns="http://www.w3.org/2000/svg" id="still">{script}</svg>')
    workspace.source(**table([{"title": "a", "file": "a.svg"}], files=["file"])).run()
    site = browse()
    browser.open(site.url + site.search().xpath("//main//img/@src")[0])
    assert browser.value("document.documentElement.id") == "still"
