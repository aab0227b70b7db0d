import os
import pty
import re
import shutil
import stat
import subprocess
import time
from pathlib import Path

import pytest

from ruletide.errors import InputError
from ruletide.explore import open_result
from ruletide.explore.page.access import Access
from ruletide.explore.page.server import listen
from ruletide.location import Location
from tests.explore.folders import FALLING, RISING, SHOP, write_grouped, write_shop
from tests.explore.page.asking import ask, client_of, unpacked
from tests.explore.reviewing import COMMAND

LIKE = {"antecedent": ["tea"], "consequent": ["jam"], "relevant": True}


@pytest.fixture
def client(tmp_path):
    return client_of(write_shop(tmp_path / "shop", rankings=["direct", "mle"]))


def test_a_table_arrives_as_it_is_stored(client, tmp_path):
    stored = open_result(tmp_path / "shop").arrow_rules(period="2024-02", estimator="mle").to_pydict()
    sent = ask(client, "tables/rules", period="2024-02", estimator="mle")
    assert all(sent[name] == stored[name] for name in ("antecedent", "rank", "score", "confidence", "trend", "status"))


def test_a_rating_reorders_and_gives_reasons(client):
    assert client.post("/api/rate", json=LIKE).status_code == 200
    ranking = ask(client, "ranking", period="2024-04", estimator="direct")
    assert ranking["verdict"] == [1] + [0] * 7
    assert set(ranking["order"][:2]) == {0, 7}
    assert client.post("/api/reasons?period=2024-04&estimator=direct", json=[7]).json == [
        {"text": "same items as a rule you liked", "example": "tea → jam"}
    ]


@pytest.mark.parametrize("listed_in", ["group.shop=7", "group.shop=8", ""])
def test_histories_are_those_of_each_rules_own_group(tmp_path, listed_in):
    client = client_of(write_grouped(tmp_path, "shop", {7: SHOP, 8: {"tea > jam": FALLING}}))
    found = client.post(f"/api/histories?{listed_in}", json=[LIKE | {"shop": "8"}, LIKE | {"shop": "7"}])
    assert unpacked(found.data)["count"] == [FALLING, RISING]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example"},
        {"Origin": "http://shop.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_foreign_requests_are_refused(client, headers):
    assert client.get("/api/tables/rules", headers=headers).status_code == 403
    assert client.post("/api/rate", json=LIKE, headers=headers).status_code == 403
    assert ask(client, "ratings")["relevant"] == []


@pytest.mark.parametrize("sent", ["", "token ", "token wrong", "token é"])
def test_without_the_token_there_is_only_an_empty_shell(client, sent):
    token = client.environ_base.pop("HTTP_AUTHORIZATION").split()[1]
    for route in client.application.url_map.iter_rules():
        method = "POST" if "POST" in route.methods else "GET"
        answer = client.open(route.rule, method=method, json=LIKE, headers={"Authorization": sent})
        assert answer.status_code == (200 if route.rule == "/" else 403)
        assert not re.search(rf"{token}|\bscone\b|>shop|2024-0", answer.text)
        assert "Set-Cookie" not in answer.headers


def test_a_token_lasts_and_is_for_one_folder_and_one_user(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "ann"))
    (tmp_path / "link").symlink_to(tmp_path / "a")
    first, again, other = (Access.to(Location.of(tmp_path / name)) for name in ("a", "link", "b"))
    assert first == again
    assert len({*first, *other}) == 4
    assert stat.S_IMODE((tmp_path / "ann" / "ruletide" / "secret").stat().st_mode) == 0o600
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "bob"))
    assert Access.to(Location.of(tmp_path / "a")).token != first.token


def test_with_nowhere_to_keep_a_secret_a_token_lasts_one_start(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "file"))
    assert Access.to(Location.of(tmp_path)) != Access.to(Location.of(tmp_path))
    assert "only until this command ends" in caplog.text


def test_the_browser_gets_no_token_on_its_command_line(tmp_path):
    browser, told = tmp_path / "browser", tmp_path / "told"
    browser.write_text(f'#!/bin/sh\necho "$1" > {told}.part && mv {told}.part {told}\n')
    browser.chmod(0o700)
    screen, terminal = pty.openpty()
    command = [*COMMAND, write_shop(tmp_path / "shop"), "--port", "0"]
    with subprocess.Popen(command, stdout=terminal, env=os.environ | {"BROWSER": str(browser)}) as server:
        try:
            os.close(terminal)
            address = re.search(r"http://\S+", os.read(screen, 1000).decode())[0]
            deadline = time.monotonic() + 20
            while not told.exists() and time.monotonic() < deadline:
                time.sleep(0.02)
            file = Path(told.read_text().strip().removeprefix("file://"))
            assert "token" not in file.name
            assert f"url={address}" in file.read_text()
            assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700
            shutil.rmtree(file.parent)
        finally:
            server.kill()
            os.close(screen)


@pytest.mark.parametrize(
    "rating", [[], {**LIKE, "antecedent": []}, {**LIKE, "consequent": [1]}, {**LIKE, "relevant": 2}]
)
def test_a_malformed_rating_is_refused(client, rating):
    assert client.post("/api/rate", json=rating).status_code == 400


@pytest.mark.parametrize(
    "query",
    [
        "ranking?period=never",
        "ranking?weight.similar=9",
        "tables/links",
        "tables/periods?item=x",
        "tables/items?depth=3",
    ],
)
def test_a_wrong_query_is_explained(client, query):
    answer = client.get(f"/api/{query}")
    assert answer.status_code == 400
    assert answer.json["error"]


def test_a_table_that_cannot_be_read_is_explained(client, tmp_path):
    shutil.rmtree(tmp_path / "shop" / "items")
    answer = client.get("/api/tables/items")
    assert answer.status_code == 503
    assert "try again" in answer.json["error"]


def test_a_folder_that_is_no_result_fails_at_the_start(tmp_path):
    with pytest.raises(InputError, match="not a ruletide result"):
        client_of(tmp_path)


def test_the_server_listens_on_loopback_and_names_a_taken_port():
    with listen(0) as first:
        host, port = first.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match=f"Port {port} .*--port"):
            listen(port)
