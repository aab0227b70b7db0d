"""What a scan of the rows has settled, such as the ranges of numbers. Re-runs and `recommend` go by it."""

from typing import Any, NamedTuple


class Choice(NamedTuple):
    """Both parts are as JSON would give them back."""

    options: dict[str, Any]  # those that it was made under
    made: dict[str, Any]


class Settled:
    """Choices by their topic. A stored one stands in for a new scan, if it was made under the same options."""

    def __init__(self) -> None:
        self._choices: dict[str, Choice] = {}
        self._stored: dict[str, Choice] = {}
        self._binds = False

    def offer(self, stored: dict[str, Any], binds: bool = False) -> bool:
        """`stored` is what `to_json` gave. If it `binds`, it holds whatever the options are now.

        Returns whether it overrules an earlier choice, under which records may have been read.
        """
        self._stored, self._binds = {topic: Choice(**choice) for topic, choice in stored.items()}, binds
        overruled = {
            topic: choice
            for topic, choice in self._stored.items()
            if topic in self._choices and self._choices[topic].options == choice.options and not self.is_recalled(topic)
        }
        self._choices |= overruled
        return bool(overruled)

    def recall(self, topic: str, options: dict[str, Any]) -> dict[str, Any] | None:
        if topic not in self._choices and (stored := self._stored.get(topic)):
            if not (self._binds or stored.options == options):
                return None
            self._choices[topic] = stored
        return self._choices[topic].made if topic in self._choices else None

    def is_recalled(self, topic: str) -> bool:
        """Whether the choice in force is the stored one, or has grown from it."""
        stored, own = self._stored.get(topic), self._choices.get(topic)
        return bool(stored and own and stored.options == own.options and stored.made.items() <= own.made.items())

    def settle(self, topic: str, options: dict[str, Any], made: dict[str, Any]) -> None:
        self._choices[topic] = Choice(options, made)

    def upholds(self, stored: dict[str, Any]) -> bool:
        """Whether records that were made under the `stored` choices would be the same now. Choices may have grown."""
        now = self.to_json()
        return all(topic in now and own["made"].items() <= now[topic]["made"].items() for topic, own in stored.items())

    def to_json(self) -> dict[str, Any]:
        return {topic: choice._asdict() for topic, choice in (self._stored | self._choices).items()}
