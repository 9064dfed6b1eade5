"""The status page and the page of endpoints, in headless Chromium."""

import functools
import re
import shlex
import shutil
import signal
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from sortes import Experiment
from tests.live.servers import serving

MARKUP = "<img src=x onerror=alert(1)>"
SPACED = "新\u3000案\u00a0B"
TOKEN = "secret"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def shop(store, name, arms, best, *, days_ago=0, hours=10, silent_hours=0):
    """An even split, in which `best` converts 6 visitors in 10 and the others 1."""
    now = time.time() - 86400 * days_ago - 3600 * (hours + silent_hours)
    floor, visitors = 1 / len(arms), 40 * len(arms)
    e = Experiment.create(store, name, arms, floor=floor, window="1m", seed=0, clock=lambda: now)
    for hour in range(hours + silent_hours):
        now += 3600
        made = e.decide_many(visitors)
        if hour < hours:
            e.reward_many({d.id: i % 10 < (6 if d.arm == best else 1) for i, d in enumerate(made)})
    return e


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "shop.db"
    shop(path, "banner", [MARKUP, "B", "C"], "C").close()
    shop(path, "idle", ["A", "B"], "B", days_ago=3).close()
    shop(path, "forty", list(range(1, 41)), 34, hours=3).close()
    shop(path, "rewards stopped", ["A", "B"], "B", silent_hours=3).close()
    with shop(path, "paused", ["A", SPACED], SPACED) as e:
        e.pause_arm(SPACED)
    return path


@pytest.fixture(scope="module")
def server(store):
    with serving(store, store.with_name("log"), SORTES_TOKEN=TOKEN) as started:
        started.http.auth = "", TOKEN
        yield started


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser):
    """A page whose scripts may not fail, break its content policy, or ask another host."""
    page = browser.new_page(http_credentials={"username": "", "password": TOKEN})
    page.set_default_timeout(60_000)
    faults, hosts = [], set()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda note: "Failed to load" in note.text or faults.append(note.text))
    page.on("request", lambda request: hosts.add(httpx.URL(request.url).host))
    yield page
    page.close()
    assert (faults, hosts) == ([], {"127.0.0.1"})


def visit(page, url, name):
    page.goto(f"{url}/#{urlencode({'experiment': name})}")
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#headline")).to_be_visible()


@contextmanager
def own_site(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def send_copied(command, **replaced):
    """Send the request that a command from the page spells out."""
    for old, new in {"\\\n": "", "$SORTES_TOKEN": TOKEN, **replaced}.items():
        command = command.replace(old, new)
    words = shlex.split(command)
    flags = dict(pairwise(words))
    (url,) = (word for word in words if word.startswith("http://127.0.0.1:"))
    headers = [flags["-H"].split(": ")] if "-H" in flags else []
    method, body = flags.get("-X", "GET"), flags.get("-d")
    return httpx.request(method, url, headers=headers, content=body, trust_env=False, timeout=120)


def test_it_leads_with_the_verdict_and_agrees_with_the_command(page, server, store, cli):
    page.goto(server.url)
    page.click("a.card:has(h2:text-is('banner'))")
    expect(page).to_have_url(f"{server.url}/#experiment=banner")
    expect(page.locator("#headline")).to_have_text("Ship C")
    printed = cli("experiment", "show", store, "banner").out
    assert page.locator("#verdict").inner_text() in printed
    lines = {line.split("  ")[0]: line for line in printed.splitlines()}
    for row in page.locator("tbody tr").all():
        figures = row.locator(":is(.mean, .lift, .best, .split) > *").all_inner_texts()
        assert len(figures) >= 5
        line = re.split(r"\s\s+", lines[row.locator(".name").inner_text()])
        assert set(figures) - {"–"} <= set(line)
    assert re.fullmatch(r"\+\d+%", lift := page.locator("#hero .lift strong").inner_text())
    assert lift in lines["C"]
    expect(page.locator("tbody tr").first).to_contain_text("Winner")
    expect(page.locator("#hero .lift")).to_contain_text(f"over {MARKUP}")
    headings = page.locator("thead th").all_inner_texts()
    assert set(headings) <= set(page.locator("#terms dt").all_inner_texts())
    for chart in ("#traffic", "#reward"):
        expect(page.locator(f"{chart} polyline")).to_have_count(3)
        expect(page.locator(f"{chart} .label").first).to_have_text("C")


def test_an_arm_keeps_its_colour_as_others_go(page, server, store):
    def colour_of_c():
        visit(page, server.url, "colours")
        page.reload()
        row = page.locator("tr", has=page.locator(".name:text-is('C')"))
        colour = row.evaluate("row => row.style.getPropertyValue('--colour')")
        expect(page.locator("#traffic .label:text-is('C')")).to_have_attribute("fill", colour)
        return colour

    with shop(store, "colours", ["A", "B", "C"], "B", hours=3) as e:
        before = colour_of_c()
        e.remove_arm("B")
        assert colour_of_c() == before


def test_it_says_what_needs_attention(page, server):
    visit(page, server.url, "idle")
    expect(page.locator("#state")).to_have_text("Idle for 3 days")
    expect(page.locator("#notices")).to_contain_text("No visitors for 3 days")
    visit(page, server.url, "rewards stopped")
    expect(page.locator("#notices")).to_contain_text("No rewards for 3 hours")
    visit(page, server.url, "paused")
    assert page.locator("#headline").text_content() == f"Ship {SPACED}, which is paused"
    assert "\\" not in page.locator("main").text_content()
    visit(page, server.url, "forty")
    expect(page.locator("tbody th").first).to_have_text(re.compile("34(Winner|Leading)"))
    page.click("text=Show all 40 arms")
    expect(page.locator("tbody tr")).to_have_count(40)
    visit(page, server.url, "banner")
    expect(page.locator("#notices")).to_be_empty()


def test_a_phone_shows_every_figure_without_scrolling_sideways(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    for address in ("docs", "", "#experiment=banner"):
        page.goto(f"{server.url}/{address}")
        page.wait_for_selector(".card >> visible=true")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.wait_for_selector("#headline")
    for figure in page.locator("td > b, td > button, svg .label").all():
        box = figure.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    expect(page.locator("#hero .lift")).to_be_in_viewport()


def test_an_experiment_is_run_from_the_page_behind_a_proxy_with_a_prefix(page, server):
    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith("/tools/ab/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {k: v for k, v in self.headers.items() if k.lower() != "host"}
            path = self.path.removeprefix("/tools/ab")
            answer = server.http.request(
                self.command, path, headers=headers, content=body, auth=None
            )
            self.send_response(answer.status_code)
            for header in answer.headers.items():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(answer.content)

        do_GET = do_POST = do_PATCH = forward  # noqa: N815

    with own_site(Proxy) as site:
        page.goto(f"{site}/tools/ab/")
        page.click("#new")
        page.fill("[name=name]", "banner")
        page.fill("[name=arms]", "old, new/1")
        page.click("text=Create")
        expect(page.locator("#create .refusal")).to_contain_text("already has an experiment")
        page.fill("[name=name]", "Bob's 50% & more?")
        page.click("text=Create")
        for step in ("Next step", "Decisions come, but no rewards"):
            expect(page.locator("#notices")).to_contain_text(step)
            command = page.locator("#notices pre").inner_text()
            assert f"{site}/tools/ab/experiments/" in command
            assert send_copied(command).is_success
            page.reload()
        page.click("[aria-label='Pause new/1']")
        expect(page.locator("tr", has_text="new/1")).to_contain_text("Paused")
        page.click("[aria-label='Pause old']")
        expect(page.locator("#refusal")).to_have_text("At least one arm must stay active.")
        page.click("[aria-label='Resume new/1']")
        expect(page.locator("tr", has_text="new/1")).not_to_contain_text("Paused")
        page.click("text=End experiment")
        page.select_option("[name=winner]", "new/1")
        page.click("text=End it")
        expect(page.locator("#headline")).to_have_text("Ended: everyone gets new/1")
        expect(page.locator("tbody button")).to_have_count(0)
        with page.expect_download() as download:
            page.click("#export")
        assert "user 7" in download.value.path().read_text(encoding="utf-8-sig")
        page.click("text=API")
        expect(page.locator("article pre").first).to_contain_text(f"{site}/tools/ab/experiments/")


def test_every_example_on_the_page_of_endpoints_works(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.locator("main")).to_contain_text("Authorization: Bearer TOKEN")
    assert all(page.locator("dd").all_text_contents())
    commands = page.locator("article pre").all_inner_texts()
    assert len(commands) == sum(map(len, server.http.get("/openapi.json").json()["paths"].values()))
    (create,) = (command for command in commands if '"arms"' in command)
    (delete,) = (command for command in commands if re.search(r"DELETE \S*banner'", command))
    replaced = {"banner": "examples"}
    for command in (
        create,
        *(other for other in commands if other not in (create, delete)),
        delete,
    ):
        answer = send_copied(command, **replaced)
        assert answer.is_success, (command, answer.text)
        if "propensity" in answer.text[:80]:
            replaced.setdefault("1-9f2c41d07be3", re.search(r"\d+-\w+", answer.text)[0])


def test_a_hung_or_stopped_server_leaves_no_figure_unmarked(page, create, tmp_path, start_server):
    store = tmp_path / "shop.db"
    create().close(), Experiment.delete(store, "banner")
    server = start_server(store)
    page.goto(server.url)
    expect(page.locator("main")).to_contain_text("No experiments yet")
    assert send_copied(page.locator("pre").inner_text()).status_code == 201
    shop(store, "won", ["A", "C"], "C").close()

    def go_to_the_other():
        page.select_option("#experiments", "banner")
        expect(page.locator("h1")).to_have_text("banner")
        assert not re.search(r"winner|Ship|%", page.locator("main").inner_text())
        expect(page.locator("#problem")).to_have_text("The server is not answering.")

    visit(page, server.url, "won")
    create(name="a first in order")
    expect(page.locator("#experiments option")).to_have_count(3)
    expect(page.locator("#headline")).to_have_text("Ship C")

    server.process.send_signal(signal.SIGSTOP)
    expect(page.locator("#problem")).to_have_text(re.compile(r"figures are \d+ seconds old"))
    page.locator("#settings").scroll_into_view_if_needed()
    expect(page.locator("#problem")).to_be_in_viewport()
    go_to_the_other()
    server.process.send_signal(signal.SIGCONT)
    expect(page.locator("#headline")).to_have_text("Ready for its first visitor")
    expect(page.locator("#problem")).to_be_hidden()

    visit(page, server.url, "won")
    server.process.kill(), server.process.wait()
    go_to_the_other()


def test_a_page_of_another_origin_can_neither_read_nor_write(page, server, tmp_path):
    visit(page, server.url, "banner")  # The browser now knows the token.
    before = server.http.get("/experiments/banner").json()
    with own_site(functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        other = page.context.browser.new_page(http_credentials={"username": "", "password": TOKEN})
        other.goto(site)
        url = f"{server.url}/experiments/banner"
        post = "url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'})"
        for path in ("decisions", "end"):
            other.evaluate(post, f"{url}/{path}")
        assert other.evaluate("url => fetch(url).then(() => 'read', () => 'no')", url) == "no"
        other.close()
    assert 'status="403"} 3' in server.http.get("/metrics").text
    assert server.http.get("/experiments/banner").json() == before
