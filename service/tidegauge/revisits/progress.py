"""A revisit as one reviewer stands in it: what they did, what is left, what they may not see."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from tidegauge.ledger.fragments import kept_among
from tidegauge.revisits import labels
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.labels import Label
from tidegauge.revisits.revisit import Item, items_of


@dataclass(frozen=True)
class Progress:
    """With an empty name, it is that of someone who has not begun.

    `items` are those that can still be shown: neither erased nor expired.
    """

    name: str
    items: list[Item]
    given: Mapping[str, list[Label]]

    @classmethod
    def load(cls, connection: Connection, revisit_id: str, name: str) -> "Progress":
        drawn = select(revisits.items.c.trace_id).filter_by(revisit=revisit_id)
        kept = kept_among(connection, drawn)
        items = [item for item in items_of(connection, revisit_id) if item.trace_id in kept]
        return cls(name, items, labels.load(connection, revisit=revisit_id))

    @property
    def own(self) -> list[Label]:
        """Their verdicts, in the order of the items, which a correction does not change."""
        found = (labels.own(self.given[item.trace_id], self.name) for item in self.items)
        return [each for each in found if each and each.verdict]

    def left(self, now: datetime) -> int:
        """How many items they could be given now."""

        def standing(item: Item) -> list[Label]:
            return [e for e in self.given[item.trace_id] if not labels.has_lapsed(e, now)]

        return sum(labels.wants(item, standing(item), self.name) for item in self.items)

    @property
    def awaited(self) -> list[str]:
        """The items that may yet come to them, if whoever holds one lets it go."""
        return [item.trace_id for item in self.items if self._may_come(item)]

    @property
    def withheld(self) -> set[str]:
        """Those of them that someone else has judged."""
        return {key for key in self.awaited if labels.by_people(self.given[key])}

    def _may_come(self, item: Item) -> bool:
        given = self.given[item.trace_id]
        if own := labels.own(given, self.name):
            return own.verdict is None
        return labels.wants(item, labels.by_people(given), self.name)
