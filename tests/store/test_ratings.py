import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ruletide.errors import RuletideError
from ruletide.location import Location
from ruletide.store.ratings import RatingStore
from ruletide.store.rule import Rule

TEA, JAM = Rule.of("tea", "jam"), Rule.of("jam", "tea")


@pytest.fixture
def store(tmp_path):
    """Each call gives a store of its own on the same folder, as another process would have."""
    return lambda: RatingStore(Location.of(tmp_path))


def test_the_latest_rating_stands_and_a_reader_sees_other_writers(store):
    reader = store()
    store().save(TEA, True)
    store().save(JAM, True)
    assert reader.current() == {TEA: True, JAM: True}
    store().save(TEA, False)
    assert list(reader.current().items()) == [(JAM, True), (TEA, False)]
    store().save(JAM, None)
    assert reader.current() == {TEA: False}


def test_writers_at_the_same_instant_lose_nothing(store, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: 1)
    rules = [Rule.of(f"item {number}", "jam") for number in range(100)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda rule: store().save(rule, True), rules))
    assert set(store().current()) == set(rules)


def test_a_clock_that_is_behind_still_overrules(store, monkeypatch):
    store().save(TEA, True)
    monkeypatch.setattr(time, "time_ns", lambda: 1)
    store().save(TEA, False)
    assert store().current() == {TEA: False}


def test_what_a_crash_leaves_behind_costs_no_other_rating(store, tmp_path, caplog):
    store().save(TEA, True)
    (tmp_path / "ratings" / ".0123.draft").write_text('{"antecedent": ["j')
    (tmp_path / "ratings" / f"{7:020d}-abc.json").write_text("")
    assert store().current() == {TEA: True}
    assert "abc.json is not a rating" in caplog.text


def test_a_failed_save_says_so(store, tmp_path):
    (tmp_path / "ratings").write_text("a file in the folder's place")
    with pytest.raises(RuletideError, match="not saved"):
        store().save(TEA, True)
