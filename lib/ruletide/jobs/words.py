"""`--words`: settling which words are left out, and saying so."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from ruletide.errors import listing, require
from ruletide.jobs.settled import Settled
from ruletide.jobs.setup import SideFiles
from ruletide.read.words import WordFinder
from ruletide.records.common_words import TextSampler, common_words, unspaced_share
from ruletide.settings import InputSettings

TOPIC = "words"
UNSPACED_REFUSED, UNSPACED_NOTED = 0.5, 0.02
WORDS_NAMED = 12


class WordChoice:
    def __init__(self, settings: InputSettings, side_files: SideFiles, settled: Settled) -> None:
        self._column, self._settled = str(settings.text), settled
        self._asked_for = sorted({word for side in side_files.sides.given.values() for word in side.names if word})
        self._options = {"text": settings.text, "where": settings.where, "asked_for": self._asked_for}

    def finder(self, scan: Callable[[TextSampler], pa.Array | None]) -> WordFinder:
        if (made := self._settled.recall(TOPIC, self._options)) is None:
            made = self._choose(scan(TextSampler(self._column)) or pa.array([], pa.string()))
            self._settled.settle(TOPIC, self._options, made)
        return WordFinder((*made["function_words"], *made["in_most_texts"]))

    def _choose(self, texts: pa.Array) -> dict[str, Any]:
        require(
            (unspaced := unspaced_share(texts)) < UNSPACED_REFUSED,
            f"Most of {self._column!r} is in a script without spaces, such as Japanese, Chinese or Thai, where --words "
            "cannot tell the words apart. In its place give --vocabulary, a file of the words to find.",
        )
        common = common_words(texts)
        return {
            "languages": common.languages,
            "function_words": [word for word in common.function_words if word not in self._asked_for],
            "in_most_texts": [word for word in common.in_most_texts if word not in self._asked_for],
            "unspaced": round(unspaced, 2),
        }

    def notes(self) -> list[str]:
        if not (made := self._settled.recall(TOPIC, self._options)):
            return []
        languages, words = made["languages"], made["in_most_texts"]
        kinds = [
            *[f"the function words of {' and '.join(languages)}"] * bool(languages),
            *[f"the words that most texts have: {listing(words, WORDS_NAMED)}"] * bool(words),
        ]
        unspaced = (
            f"About {made['unspaced']:.0%} of the texts are in a script without spaces. "
            "There each unbroken run counts as one word; --vocabulary finds words within it."
        )
        return [f"Left out {', and '.join(kinds)}."] * bool(kinds) + [unspaced] * (made["unspaced"] >= UNSPACED_NOTED)
