"""The status page, in headless Chromium."""

import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=alert(1)>"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def test_the_page_shows_each_experiment_with_no_outside_help(
    browser, create, tmp_path, start_server
):
    e = create(arms=["A", MARKUP])
    e.reward_many({d.id: d.arm == "A" for d in e.decide_many(100)})
    create(name="new & empty?", rewards="real")
    server = start_server(tmp_path / "shop.db", SORTES_TOKEN="secret")
    page = browser.new_page(http_credentials={"username": "", "password": "secret"})
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(server.url)

    expect(page.locator("#verdict")).to_contain_text("A is the winner")
    expect(page.locator("tbody tr").first).to_contain_text(">99.9%")
    expect(page.locator("tbody td:first-child")).to_have_text(["A", MARKUP])
    for marks, count in (
        ("#posteriors polygon", 2),
        ("#traffic polygon", 3),
        ("#reward polyline", 3),
    ):
        expect(page.locator(marks)).to_have_count(count)
    page.select_option("#experiments", "new & empty?")
    expect(page.locator("#verdict")).to_contain_text("no trials")
    expect(page.locator("#traffic")).to_have_text("Nothing yet")
    page.click("text=API")
    expect(page.locator("article", has_text="/reward").first).to_contain_text("{reward: number")
    assert not errors
    assert all(url.startswith(server.url) for url in requests)
    page.close()


def test_a_page_of_another_origin_can_neither_read_nor_write(
    browser, create, tmp_path, start_server
):
    e, server = create(), start_server(tmp_path / "shop.db")
    (tmp_path / "site").mkdir()
    files = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{site.server_port}")
        url = f"{server.url}/experiments/banner"
        page.evaluate("url => fetch(url + '/decisions', {method: 'POST', mode: 'no-cors'})", url)
        assert page.evaluate("url => fetch(url).then(() => 'read', () => 'no')", url) == "no"
        page.close()
        site.shutdown()
    assert 'status="403"} 2' in server.http.get("/metrics").text
    assert e.report().extra["decisions"] == 0
