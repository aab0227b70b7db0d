"""`--text COL --words`."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import ruletide
from ruletide import InputError
from ruletide.read.words import WordFinder
from tests.mining import assert_same_tables, table

WORDS = {"text": "text", "words": True}


def words_of(*texts):
    return WordFinder().find(pa.array(texts, pa.string())).to_pylist()


def items_of(texts, **options):
    result = ruletide.mine(pd.DataFrame({"text": texts}), **WORDS, **options)
    return dict(result.to_pandas("items")[["item", "count"]].values), result.summary.notes


def tickets(count, seed=0):
    """Generated: all thank the desk, a third are about a paper jam, and each has a few words of its own."""
    random = np.random.default_rng(seed)
    own = (" ".join(f"w{word}" for word in random.integers(0, 500, 4)) for _ in range(count))
    return [f"{'The paper JAM is back, ' * (at % 3 == 0)}{words}. Thanks!" for at, words in enumerate(own)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Tea, JAM... and (bun)!", "tea jam and bun"),
        ("Japan’s e-mail isn't 'read'", "japan e mail isn't read"),
        ("U.S. price: $1,000.50—3.5%", "u.s price 1,000.50 3.5"),
        ("Straße STRASSE cafe\u0301 CAFÉ Ge\xadheim", "strasse strasse café café geheim"),
        ("«Привет», мир\xa0👍 ¿qué?", "привет мир qué"),
        ("हिन्दी भाषा। 한국어 단어", "हिन्दी भाषा 한국어 단어"),
        ("met 王小明, then 東京タワー、大阪。", "met 王小明 then 東京タワー 大阪"),
        ("__init__ user_id\t--\n___", "init user_id"),
    ],
)
def test_words_are_folded_and_lose_their_punctuation(text, words):
    assert words_of(None, text, "") == [[], words.split(), []]


@given(st.lists(st.text("abÉж19 .,-(!\n", max_size=12), max_size=5))
def test_the_fast_path_equals_unicodes_boundaries_in_the_whole_text(texts):
    segments = (regex.split(r"(?wV1)\b", text.casefold()) for text in texts)
    assert words_of(*texts) == [[each for each in own if any(map(str.isalnum, each))] for own in segments]


def test_function_words_and_those_of_most_texts_are_left_out_and_named():
    items, notes = items_of(tickets(300))
    assert {word: count for word, count in items.items() if word[0] != "w"} == {"paper": 100, "jam": 100, "back": 100}
    assert "Left out the function words of English, and the words that most texts have: thanks." in notes


def test_a_few_texts_keep_their_subject():
    assert items_of(["The tea and the jam", "tea or jam?", "A tea"] * 100)[0] == {"tea": 300, "jam": 200}


def test_only_the_languages_that_are_there_lose_their_function_words():
    english = ["The men die in the war at the door", "a hat for men"]
    assert items_of(english)[0].keys() == {"men", "die", "war", "door", "hat"}
    assert items_of(["Der Hund und die Katze war nicht da", "Das ist ein Hund"])[0] == {"hund": 2, "katze": 1}


def test_a_word_that_is_asked_for_stays(tmp_path):
    (tmp_path / "right.txt").write_text("Thanks\n")
    rules = ruletide.mine(pd.DataFrame({"text": tickets(300)}), **WORDS, consequents=tmp_path / "right.txt").to_pandas()
    assert set(rules.consequent.map(tuple)) == {("thanks",)}


def test_a_script_without_spaces_is_refused_or_noted():
    japanese = ["東京は日本の首都です。", "大阪は大きな町です。"]
    with pytest.raises(InputError, match=r"script without spaces.*--vocabulary"):
        items_of([*japanese, "Tokyo"])
    assert any("40% of the texts" in note for note in items_of([*japanese, "tea", "jam", "bun"])[1])


def test_both_runners_agree_however_the_texts_are_cut_up(spark, tmp_path, lower_limits):
    texts = pd.DataFrame({"text": [*tickets(2500), None]})
    texts.to_csv(tmp_path / "texts.csv")
    ruletide.mine(spark.createDataFrame(texts).repartition(3), **WORDS, top=50, out=tmp_path / "spark")
    lower_limits(bytes_in_a_chunk=10_000, bytes_worth_a_task=10_000)
    ruletide.mine(tmp_path / "texts.csv", **WORDS, top=50, engine="embedded", out=tmp_path / "embedded")
    assert_same_tables(tmp_path / "spark", tmp_path / "embedded")


def test_later_runs_and_recommend_read_words_as_the_first_did(tmp_path):
    first = pd.DataFrame({"text": tickets(150), "month": "1"})
    later = pd.DataFrame({"text": [f"paper ink w{at}" for at in range(400)], "month": "2"})
    options = WORDS | {"period_column": "month", "out": tmp_path}
    ruletide.mine(first, **options)
    assert ruletide.mine(pd.concat([first, later]), **options).summary.recomputed == ["2"]
    assert "paper" in set(table(tmp_path, "items").query("period == '2'").item)
    offered = ruletide.recommend(tmp_path, pd.DataFrame({"text": ["The PAPER!"]}), period="1", top=2).to_pandas()
    assert set(offered.item) == {"jam", "back"}


def test_reuters_leads_with_names_and_phrases(data_dir):
    rules = ruletide.mine(data_dir / "reuters.parquet", **WORDS, estimator="surprise", top=40).to_pandas()
    pairs = {(left[0], right[0]) for left, right in zip(rules.antecedent, rules.consequent, strict=True)}
    assert pairs >= {("hong", "kong"), ("goldman", "sachs"), ("los", "angeles"), ("merrill", "lynch")}
