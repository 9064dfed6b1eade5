"""The HTTP interface, called in this process."""

import asyncio
import codecs
import json
import math
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import httpx
import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from starlette.applications import Starlette
from starlette.routing import Mount

from sortes import InputError
from sortes.live.service.app import create_app, listen
from sortes.live.service.errors import MAX_BODY
from sortes.live.storage.schema import open_database
from sortes.live.storage.store import Store

BANNER = "/experiments/banner"
TOKEN = "correct horse"


@pytest.fixture
def connect(create, tmp_path):
    create()
    return lambda *tokens: TestClient(create_app(tmp_path / "shop.db", *tokens), "http://localhost")


@pytest.fixture
def http(connect):
    with connect() as client:
        yield client


def test_decide_reward_and_report(http):
    decision = http.post(f"{BANNER}/decisions").json()
    assert decision.keys() == {"id", "arm", "propensity"}
    path = f"{BANNER}/decisions/{decision['id']}/reward"
    assert http.put(path, json={"reward": 1}).json()["repeated"] is False
    assert http.put(path, content='{"reward": true}').json()["repeated"] is True
    assert http.put(path, json={"reward": 0}).status_code == 409
    report = http.get(BANNER).json()
    assert (report["decisions"], report["rewarded"]) == (1, 1)
    assert {row["arm"]: row["trials"] for row in report["arms"]}[decision["arm"]] == 1
    assert http.get(f"{BANNER}/export").text.splitlines()[1].startswith(decision["id"])


def test_keys_and_batches(http):
    first = http.post(f"{BANNER}/decisions", headers={"Idempotency-Key": "k"}).json()
    assert http.post(f"{BANNER}/decisions", json={"key": "k"}).json() == first
    batch = {"json": {"requests": [{}, {"eligible": ["B"]}]}, "headers": {"Idempotency-Key": "b"}}
    made = http.post(f"{BANNER}/decisions/batch", **batch).json()["decisions"]
    assert http.post(f"{BANNER}/decisions/batch", **batch).json()["decisions"] == made
    assert (made[1]["arm"], made[1]["propensity"]) == ("B", 1)
    sent = {"rewards": [{"id": decision["id"], "reward": 0} for decision in made]}
    assert len(http.post(f"{BANNER}/rewards", json=sent).json()["receipts"]) == 2
    report = http.get(BANNER).json()
    assert (report["decisions"], report["rewarded"]) == (3, 2)


def test_experiments_and_arms_are_managed(http):
    new = {"name": "a b", "arms": [1, 2], "window": "5m", "counts": {"1": [10, 3]}}
    report = http.post("/experiments", json=new).json()
    assert (report["arms"][0]["trials"], report["settings"]["window"]) == (10, 300)
    assert http.get("/experiments").json() == {"experiments": ["a b", "banner"]}
    assert http.post("/experiments/a b/arms", json={"arm": "x/y"}).status_code == 201
    assert http.patch("/experiments/a b/arms/1", json={"status": "paused"}).json()["paused"] == [1]
    assert http.delete("/experiments/a b/arms/x/y").json()["removed"] == ["x/y"]
    assert http.post("/experiments/a b/decisions").json()["arm"] == 2


def test_bad_requests_get_a_clear_refusal_and_change_nothing(http):
    decide = f"{BANNER}/decisions"
    reward = f"{decide}/{http.post(decide).json()['id']}/reward"
    before = http.get(BANNER).json()
    for method, path, body, status, cause in [
        ("POST", "/experiments/baner/decisions", "", 404, "did you mean 'banner'"),
        ("GET", "/experiments/%00", "", 422, "control characters"),
        ("PUT", f"{decide}/7-ab/reward", '{"reward": 1}', 404, "7-ab"),
        ("PUT", reward, "", 422, "reward: Field required"),
        ("PUT", reward, '{"reward": 2}', 422, "0 or 1"),
        ("PUT", reward, '{"reward": NaN}', 422, "nan"),
        ("PUT", reward, '{"reward": "1"}', 422, "number"),
        ("POST", decide, "{", 422, "Invalid JSON"),
        ("POST", decide, b"\xff", 422, "Invalid JSON"),
        ("POST", decide, '{"context":' + "[" * 9999, 422, "Invalid JSON"),
        ("POST", decide, '{"elligible": []}', 422, "elligible"),
        ("POST", decide, '{"eligible": []}', 422, "eligible"),
        ("POST", decide, '{"unit": "\\u0000"}', 422, "control characters"),
        ("POST", decide, '{"context": "phone"}', 422, "a context is"),
        ("POST", decide, " " * (MAX_BODY + 1), 413, "at most"),
        ("POST", decide, iter([b" " * MAX_BODY] * 2), 413, "at most"),
        ("POST", f"{decide}/batch", '{"requests": [' + "{}," * 10_000 + "{}]}", 422, "10000"),
        ("POST", "/experiments", '{"name": "banner", "arms": [1]}', 409, "already"),
        ("POST", "/experiments", '{"name": "x", "arms": [1], "agent": "a.py"}', 422, "unknown"),
    ]:
        answer = http.request(method, path, content=body)
        assert answer.status_code == status, answer.text
        assert cause in answer.json()["detail"]
    assert http.get(BANNER).json() == before


FIELDS = "name arms arm status eligible unit context key requests reward rewards id window counts"
JSON = st.recursive(
    st.sampled_from([None, True, 0, -1, 10**30, 0.5, math.nan, "A", "", "\0", "\ud800", "x" * 300]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from([*FIELDS.split(), "A"]), inner, max_size=2)
    ),
    max_leaves=5,
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_body_is_served_or_refused_with_a_cause(http, data):
    decide = f"{BANNER}/decisions"
    for method, path, fields in [
        ("POST", decide, "eligible unit context key"),
        ("PUT", f"{decide}/{http.post(decide).json()['id']}/reward", "reward"),
        ("POST", f"{decide}/batch", "requests"),
        ("POST", f"{BANNER}/rewards", "rewards"),
        ("POST", f"{BANNER}/arms", "arm"),
        ("PATCH", f"{BANNER}/arms/B", "status share"),
        ("PATCH", BANNER, "floor window"),
        ("POST", f"{BANNER}/rewards/add", "unit id value key"),
        ("POST", f"{BANNER}/erase", "unit"),
        ("POST", "/experiments", "name arms window counts floor half_life agent control shares"),
    ]:
        sound = {"name": "new", "arms": ["A"]} if path == "/experiments" else {}
        text = json.dumps(sound | {data.draw(st.sampled_from(fields.split())): data.draw(JSON)})
        for body in (text, text[: len(text) // 2]):
            answer = http.request(method, path, content=body)
            assert answer.is_success or (answer.is_client_error and answer.json()["detail"])


def test_other_web_pages_are_refused(http):
    for headers in (
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
        {"Host": "localhost.example", "Sec-Fetch-Site": "same-origin"},
    ):
        assert http.post(f"{BANNER}/decisions", headers=headers).status_code == 403
        assert http.get(BANNER, headers=headers).status_code == 403
    assert http.get(BANNER, headers={"Origin": "http://localhost"}).json()["decisions"] == 0
    proxied = {"Origin": "http://shop.example", "X-Forwarded-Host": "shop.example"}
    assert http.get(BANNER, headers=proxied).is_success
    assert http.get(BANNER, headers={"Host": "[::1]:80"}).is_success
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert http.get("/", headers=link).is_success


def test_a_token_guards_all_but_health(connect):
    with connect(TOKEN) as http:
        assert http.get("/health").json() == {"status": "ok"}
        for path in ("/", "/page/app.js", "/docs", "/metrics", BANNER, f"{BANNER}/export"):
            for wrong in ("", "Bearer", "Bearer correct", "Basic !", f"Other {TOKEN}"):
                assert http.get(path, headers={"Authorization": wrong}).status_code == 401
            assert http.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).is_success
            assert http.get(path, auth=("anyone", TOKEN)).is_success
        assert http.post(f"{BANNER}/decisions").status_code == 401
        foreign = {"Origin": "http://localhost:1"}
        assert http.get(BANNER, auth=("", TOKEN), headers=foreign).status_code == 403


def test_metrics_and_the_openapi_description(http):
    http.post(f"{BANNER}/decisions")
    families = text_string_to_metric_families(http.get("/metrics").text)
    found = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert found["sortes_decisions_total", "banner"] == 1
    assert found["sortes_request_seconds_count", "decide", "200"] == 1
    assert found["sortes_arm_p_best", "A", "banner"] == pytest.approx(0.5)
    paths = http.get("/openapi.json").json()["paths"]
    assert "Reward" in str(paths["/experiments/{name}/decisions/{id}/reward"]["put"]["requestBody"])


def test_waiting_requests_share_a_commit_and_a_refusal_spoils_no_other(connect, monkeypatch):
    transport, commits, advance = httpx.ASGITransport(connect().app), [], Store.advance
    monkeypatch.setattr(Store, "advance", lambda *call: commits.append(advance(*call)))

    async def burst():
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
            bodies = [{"eligible": [arm]} for arm in "AZ" * 20]
            return await asyncio.gather(*(http.post(f"{BANNER}/decisions", json=b) for b in bodies))

    answers = asyncio.run(burst())
    assert [answer.status_code for answer in answers] == [200, 422] * 20
    assert len({answer.json()["id"] for answer in answers[::2]}) == 20
    assert 1 <= len(commits) <= 3


def test_serve_refuses_to_start_unsafely(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("SORTES_TOKEN", raising=False)
    monkeypatch.delenv("SORTES_CLIENT_TOKEN", raising=False)
    # The store is missing, so nothing could listen even if a check were broken.
    absent = tmp_path / "absent.db"
    for arguments, cause in [
        (["--host", "0.0.0.0"], "SORTES_TOKEN"),
        (["--host", ""], "SORTES_TOKEN"),
        (["--host", "0.0.0.0", "--token", " "], "token is empty"),
        (["--port", "99999"], "port"),
        ([], "no such file"),
    ]:
        done = cli("serve", absent, *arguments)
        assert done.code == 2
        assert cause in done.err
    monkeypatch.delitem(sys.modules, "sortes.live.service.app")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install '.[serve]'" in cli("serve", absent).err


def test_an_experiment_is_run_from_start_to_end(http):
    path, settings = (
        "/experiments/panier é",
        {"rewards": "real", "control": "thé", "goal": "decide"},
    )
    new = {"name": "panier é", "arms": ["café", "thé"], "exist_ok": True, **settings}
    assert [http.post("/experiments", json=new).status_code for _ in range(2)] == [201, 201]
    decision = http.post(f"{path}/decisions", json={"unit": "Zoë", "eligible": ["café"]}).json()
    for value, key, total in ((19.5, "a", 19.5), (19.5, "a", 19.5), (-4, "b", 15.5)):
        order = {"json": {"unit": "Zoë", "value": value}, "headers": {"Idempotency-Key": key}}
        assert http.post(f"{path}/rewards/add", **order).json()["total"] == total
    refused = http.put(f"{path}/decisions/{decision['id']}/reward", json={"reward": 1})
    assert (refused.status_code, "add_reward" in refused.text) == (409, True)
    assert http.patch(path, json={"window": "2h"}).json()["settings"]["window"] == 7200
    assert http.patch(f"{path}/arms/thé", json={"share": 0.2}).json()["arms"][1]["split"] == 0.2
    assert http.patch(f"{path}/arms/thé", json={"share": None}).json()["arms"][1]["split"] != 0.2

    # Excel takes a file for UTF-8 only if it begins with this mark.
    assert (exported := http.get(f"{path}/export").content).startswith(codecs.BOM_UTF8 + b"id,")
    assert {"café", "Zoë"} <= set(exported.decode("utf-8-sig").splitlines()[1].split(","))
    assert http.post(f"{path}/erase", json={"unit": "Zoë"}).json() == {"erased": 1}
    assert "Zoë" not in http.get(f"{path}/export").text
    assert http.post(f"{path}/end", json={"winner": "thé"}).json()["ended"]["arm"] == "thé"
    assert http.post(f"{path}/decisions").json()["arm"] == "thé"
    assert [http.delete(path).status_code for _ in range(2)] == [204, 404]
    assert http.post(f"{path}/decisions").status_code == 404


def test_arms_may_be_prices_or_long_numbers(http):
    http.post("/experiments", json={"name": "p", "arms": [9.99, 10.0, 7, 2**62 + 1]})
    assert http.post("/experiments/p/decisions", json={"eligible": [10]}).json()["arm"] == 10
    assert http.post("/experiments/p/arms", json={"arm": 7.0}).status_code == 422
    http.patch(f"/experiments/p/arms/{2**62 + 1}", json={"status": "paused"})
    shown = http.get("/experiments/p/status").json()
    assert {row["arm"] for row in shown["ranked"]} == {"9.99", "10.0", "7", str(2**62 + 1)}
    assert shown["report"]["paused"] == [str(2**62 + 1)]


def operations(http, **options):
    paths = http.get("/openapi.json", **options).json()["paths"]
    return [(method.upper(), path, it) for path in paths for method, it in paths[path].items()]


def test_the_client_token_may_decide_and_reward_and_nothing_else(connect, create):
    create(name="secret plan")
    full, client = ({"headers": {"Authorization": f"Bearer {t}"}} for t in (TOKEN, "shop"))
    with connect(TOKEN, "shop") as http:
        allowed = set()
        pages = [("GET", path, None) for path in ("/", "/docs", "/openapi.json", "/page/app.js")]
        for method, path, _ in operations(http, **full) + pages:
            url = path.format(name="banner", id="1-a", arm="A")
            if http.request(method, url, **client).status_code != 403:
                allowed.add(path.removeprefix("/experiments/{name}/"))
        rewards = {"decisions/{id}/reward", "rewards", "rewards/add"}
        assert allowed == {"decisions", "decisions/batch", *rewards, "/health"}
        assert http.get(BANNER, **full).json()["decisions"] == 1
        assert "secret" not in http.post("/experiments/x/decisions", **client).text
    with connect(None, "shop\n") as http:
        assert http.post(f"{BANNER}/decisions", **client).is_success
        assert http.get(BANNER).status_code == 401
    with pytest.raises(InputError, match="limit nothing"):
        connect(TOKEN, TOKEN)


def test_the_openapi_description_has_examples_meanings_and_the_token(http):
    described = http.get("/openapi.json").json()
    assert described["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    assert described["security"] == [{"token": []}]
    models = described["components"]["schemas"]
    for model in models.values():
        assert all(field["description"] for field in model["properties"].values())
    bodies = [str(it["requestBody"]) for _, _, it in operations(http) if "requestBody" in it]
    assert len(bodies) == 11
    for body in bodies:
        assert models[re.search(r"schemas/(\w+)", body)[1]]["examples"]
    report = http.get(BANNER).json()
    assert models["Report"]["properties"].keys() <= report.keys()
    assert models["ArmFigures"]["properties"].keys() <= report["arms"][0].keys()


def test_under_a_root_path_all_is_as_without(create, tmp_path):
    create()
    app, full = create_app(tmp_path / "shop.db", TOKEN, "shop"), {"auth": ("", TOKEN)}
    mounted = Starlette(routes=[Mount("/ab", app)])
    for client in (TestClient(app, root_path="/ab"), TestClient(mounted)):
        with client as http:
            decide = f"/ab{BANNER}/decisions"
            assert http.get("/ab/health").is_success
            reward = f"{decide}/{http.post(decide, auth=('', 'shop')).json()['id']}/reward"
            assert http.put(reward, content='{"reward": NaN}', **full).status_code == 422
            assert http.post(decide, content=" " * 3 * MAX_BODY, **full).status_code == 413
            assert http.get(f"/ab{BANNER}", auth=("", "shop")).status_code == 403
            link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
            assert http.get("/ab", headers=link, **full).url.path == "/ab/"
            assert all(http.get(f"/ab/{path}", **full).is_success for path in ("", "page/app.js"))


@pytest.mark.parametrize("damage", ["design = '{'", "design = replace(design, 'thompson', 'x')"])
def test_one_damaged_experiment_leaves_the_others_served(connect, create, tmp_path, damage):
    create(name="broken")
    with closing(open_database(tmp_path / "shop.db")) as database:
        database.run(f"UPDATE sortes_experiments SET {damage} WHERE name = 'broken'")
    with connect() as http:
        assert http.post(f"{BANNER}/decisions").is_success
        assert http.post("/experiments/broken/decisions").is_error
        metrics = http.get("/metrics").text
        assert 'sortes_decisions_total{experiment="banner"} 1' in metrics
        assert 'sortes_experiment_up{experiment="broken"} 0' in metrics
        assert [e["state"] for e in http.get("/status").json()["experiments"]][1] == "damaged"
        assert http.delete("/experiments/broken").is_success


def test_reads_are_answered_while_a_write_waits_for_another_process(create, location):
    holder = create(location)
    with TestClient(create_app(location), "http://localhost") as http, ThreadPoolExecutor() as pool:
        for _ in range(5):  # Quick commits move onto the event loop.
            http.post(f"{BANNER}/decisions")
        with holder.transaction():
            holder.decide()
            waiting = pool.submit(http.post, f"{BANNER}/decisions")
            assert not wait([waiting], timeout=0.3).done
            for path in ("/health", BANNER, f"{BANNER}/status", "/metrics", f"{BANNER}/export"):
                assert pool.submit(http.get, path).result(30).is_success
            assert not waiting.done()
        assert waiting.result().json()["id"].startswith("7-")


def test_connections_send_at_once_whichever_event_loop_accepts_them():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


@pytest.mark.parametrize(("peer", "status"), [("192.0.2.1", 403), ("::ffff:127.0.0.1", 200)])
def test_without_a_token_only_this_machine_is_answered(connect, tmp_path, peer, status):
    http = TestClient(create_app(tmp_path / "shop.db"), "http://localhost", client=(peer, 1))
    assert http.get("/experiments").status_code == status
