"""Ratings, as a folder of small files that are written once and never changed.

No writer touches another's file, so any number of tabs and commands can rate at once, without locks.
"""

import json
import logging
import re
import time
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import uuid4

from ruletide.errors import RuletideError
from ruletide.location import Location
from ruletide.store.rule import Rule

FOLDER = "ratings"
EVENT_NAME = re.compile(r"\d{20}-\w+\.json")

log = logging.getLogger(__name__)


class Event(NamedTuple):
    rule: Rule
    relevant: bool | None  # None takes a rating back.
    time: datetime
    name: str  # of its file


class RatingStore:
    def __init__(self, result: Location) -> None:
        self._folder = result / FOLDER
        self._seen: dict[str, Event | None] = {}

    def save(self, rule: Rule, relevant: bool | None) -> str:
        """Returns the event's name."""
        event = {**rule._asdict(), "relevant": relevant, "time": datetime.now(UTC).isoformat(timespec="seconds")}
        try:
            name = self._next_name()
            (self._folder / name).write(json.dumps(event).encode() + b"\n")
        except OSError as error:
            raise RuletideError(
                f"The rating was not saved: {error}. Make {self._folder} writable, or rate a copy of the result."
            ) from error
        return name

    def latest(self) -> dict[Rule, Event]:
        """The latest event of each rule that was ever rated, oldest first."""
        latest: dict[Rule, Event] = {}
        for name in self._names():
            if name not in self._seen:
                self._seen[name] = self._read(name)
            if event := self._seen[name]:
                latest.pop(event.rule, None)
                latest[event.rule] = event
        return latest

    def standing(self) -> list[Event]:
        """Those of the rules that are now rated."""
        return [event for event in self.latest().values() if event.relevant is not None]

    def current(self) -> dict[Rule, bool]:
        return {event.rule: bool(event.relevant) for event in self.standing()}

    def _next_name(self) -> str:
        """It sorts after every event that this writer can see, even if this machine's clock is behind."""
        latest = max((int(name.partition("-")[0]) for name in self._names()), default=0)
        return f"{max(time.time_ns(), latest + 1):020d}-{uuid4().hex[:12]}.json"

    def _names(self) -> list[str]:
        return [name for name in self._folder.names() if EVENT_NAME.fullmatch(name)]

    def _read(self, name: str) -> Event | None:
        try:
            event = json.loads((self._folder / name).read())
            rule = Rule.of(event["antecedent"], event["consequent"])
            return Event(rule, event["relevant"], datetime.fromisoformat(event["time"]), name)
        except (ValueError, KeyError, TypeError):
            log.warning("%s is not a rating and is ignored. Delete it to silence this.", self._folder / name)
            return None
