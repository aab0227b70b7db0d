"""Which words are so common that they say nothing, judged from a sample of the texts."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.read.names import UNSPACED, as_text
from ruletide.read.words import WordFinder
from ruletide.records.hashing import hash_texts

TEXTS_SAMPLED = 2000
# Among fewer distinct texts, a word that most of them have may well be their subject.
TEXTS_FOR_A_MAJORITY = 100
# A language is present if its function words make up this share of the words. All but English must also show
# several of them, since English words such as "men" and "door" are on other lists.
SHARE_OF_A_LANGUAGE, WORDS_OF_A_LANGUAGE = 0.05, 5
OTHER_LANGUAGES = "Danish Dutch French German Italian Korean Norwegian Portuguese Russian Spanish Swedish Turkish"


@dataclass(frozen=True)
class TextSampler:
    """Keeps the distinct texts of least hash, which are the same however the rows arrive."""

    column: str

    def digest(self, rows: pa.RecordBatch) -> pa.Array:
        texts = as_text(rows[self.column]).drop_null()
        return _sample(texts.filter(pc.not_equal(texts, "")))

    def merge(self, one: pa.Array, other: pa.Array) -> pa.Array:
        return _sample(pa.concat_arrays([one, other]))


def _sample(texts: pa.Array) -> pa.Array:
    return texts.take(np.unique(hash_texts(texts), return_index=True)[1][:TEXTS_SAMPLED]) if len(texts) else texts


class CommonWords(NamedTuple):
    languages: list[str]
    function_words: list[str]
    in_most_texts: list[str]  # the commonest first


def common_words(texts: pa.Array) -> CommonWords:
    uses = Counter(word for words in WordFinder().find(texts).to_pylist() for word in set(words))
    least, lists = SHARE_OF_A_LANGUAGE * uses.total(), _function_words()
    found = CommonWords([], [], [])
    while present := [language for language, words in lists.items() if _is_present(language, words, uses, least)]:
        language = max(present, key=lambda language: sum(uses[word] for word in lists[language]))
        found.languages.append(language)
        found.function_words.extend(sorted(lists[language]))
        uses = Counter({word: count for word, count in uses.items() if word not in lists[language]})
    if len(texts) >= TEXTS_FOR_A_MAJORITY:
        majority = (word for word, count in uses.items() if 2 * count > len(texts))
        found.in_most_texts.extend(sorted(majority, key=lambda word: (-uses[word], word)))
    return found


def _function_words() -> dict[str, set[str]]:
    from bm25s import stopwords  # slow to import

    lists = {"English": stopwords.STOPWORDS_EN_PLUS}
    lists |= {language: getattr(stopwords, f"STOPWORDS_{language.upper()}") for language in OTHER_LANGUAGES.split()}
    return {language: set(map(str.casefold, words)) for language, words in lists.items()}


def _is_present(language: str, words: set[str], uses: Counter[str], least: float) -> bool:
    seen = [uses[word] for word in words if word in uses]
    return sum(seen) >= least and len(seen) >= (1 if language == "English" else WORDS_OF_A_LANGUAGE)


def unspaced_share(texts: pa.Array) -> float:
    """Of the texts, those whose letters are mostly of a script without spaces."""
    spelled = texts.to_pylist()
    unspaced = sum(
        2 * len(re.findall(UNSPACED, text)) > sum(map(str.isalpha, text)) for text in spelled if not text.isascii()
    )
    return unspaced / max(len(spelled), 1)
