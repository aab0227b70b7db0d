import csv

import pytest

from ruletide.errors import InputError
from ruletide.explore import open_result
from ruletide.explore.review import create_app
from ruletide.explore.review.server import listen
from tests.explore.folders import SHOP, mined_tables, random_rules, write_evaluation, write_shop, write_tables

LIKE = {"antecedent": ["tea"], "consequent": ["jam"], "relevant": True}


def client_of(folder):
    return create_app(open_result(folder)).test_client()


@pytest.fixture
def client(tmp_path):
    return client_of(write_shop(tmp_path, labels={"jam": "Crème de Fraise"}, rankings=["direct", "mle"]))


def ranks(client, **query):
    return [rule["values"]["rank"] for rule in client.get("/api/rules", query_string=query).json["rules"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"search": "CRÈME"}, [1, 8]),
        ({"search": "butter MIL"}, [4]),
        ({"search": ".*"}, []),
        ({"trend": "falling"}, [6]),
        ({"trend": "new"}, []),
        ({"period": "2024-01", "search": "scone"}, [1]),
        ({"estimator": "mle", "search": "scone"}, [3]),
    ],
)
def test_filters(client, query, expected):
    assert ranks(client, **query) == expected


def test_a_rated_rule_moves_to_its_tab_and_the_export_follows(client):
    assert client.post("/api/ratings", json=LIKE).status_code == 204
    assert ranks(client, view="liked") == [1]
    assert ranks(client)[:2] == [8, 6]
    assert [int(row["rank"]) for row in csv.DictReader(client.get("/rules.csv").text.splitlines())] == ranks(client)


def test_detail_has_the_history_and_the_rules_that_share_items(client):
    detail = client.get("/api/rules/0").json
    assert detail["history"]["confidence"] == [0.2, 0.4, 0.6, 0.8]
    assert detail["history"]["together"] == [20, 40, 60, 80]
    assert [rule["values"]["rank"] for rule in detail["related"]] == [8, 6]


def test_pages_cover_the_list(tmp_path):
    client = client_of(write_tables(tmp_path, mined_tables(*random_rules(40, 500, 2, seed=0))))
    assert ranks(client) + ranks(client, start=25) == list(range(1, 41))
    assert ranks(client, start=500) == list(range(26, 41))


def test_a_new_run_is_picked_up(client, tmp_path):
    assert len(ranks(client)) == len(SHOP)
    write_shop(tmp_path, {"ice > cone": [5]}, trends=False)
    assert ranks(client) == [1]
    assert "time-series terms are off" in client.get("/").text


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
    assert client.get("/api/rules", headers=headers).status_code == 403
    assert client.post("/api/ratings", json=LIKE, headers=headers).status_code == 403
    assert ranks(client, view="liked") == []


@pytest.mark.parametrize(
    "rating", [[], {**LIKE, "antecedent": []}, {**LIKE, "consequent": [1]}, {**LIKE, "relevant": 2}]
)
def test_a_malformed_rating_is_refused(client, rating):
    assert client.post("/api/ratings", json=rating).status_code == 400


@pytest.mark.parametrize("query", ["?period=never", "?weight.similar=9", "?view=x", "?trend=x", "/99"])
def test_a_wrong_query_is_explained(client, query):
    answer = client.get(f"/api/rules{query}")
    assert answer.status_code == 400
    assert answer.json["error"]


def test_a_result_without_rules(tmp_path):
    assert ranks(client_of(write_shop(tmp_path / "empty", {}, periods=["all"])), search="tea") == []
    with pytest.raises(InputError, match="no rules table"):
        client_of(write_evaluation(tmp_path))


def test_the_server_listens_on_loopback_and_names_a_taken_port():
    with listen(0) as first:
        host, port = first.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match=f"Port {port} .*--port"):
            listen(port)
