"""The only way in which entries change, so that the rollups always equal a recount of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from sqlalchemy import Connection, select

from tidegauge.ledger import catalog, fragments, stamping, text_index
from tidegauge.ledger.entry import Entry
from tidegauge.ledger.measures import Spelled
from tidegauge.ledger.rollups import Changes
from tidegauge.ledger.rows import entries, entry_of, row_of
from tidegauge.store.among import among, as_array
from tidegauge.store.bulk import chunks, insert_rows, upsert_rows
from tidegauge.store.direct import Direct
from tidegauge.traces.packing import Fragment

_NAMED = among(entries.c.id, "ids")
_ANY = Direct(select(entries.c.id).where(_NAMED).limit(1))  # Most traces are new.
_LOCKING = select(entries).where(_NAMED).order_by(entries.c.id).with_for_update()


class Ledger:
    """Some entries, locked for one transaction.

    Those that exist are locked in sorted order. The others are guarded by their primary key:
    if another replica inserts one first, `Database.transact` starts again and finds it.
    """

    def __init__(self, connection: Connection, trace_ids: Iterable[str]) -> None:
        self.connection = connection
        self._stored: dict[str, Entry] = {}
        self._spelled: dict[str, Spelled] = {}
        self._shelves: dict[str, int] = {}
        self._changed: dict[str, Entry] = {}
        self._sent: list[Fragment] = []
        for ids in map(as_array, chunks(sorted(set(trace_ids)))):
            if _ANY.scalar(connection, ids=ids) is None:
                continue
            for row in connection.execute(_LOCKING, {"ids": ids}).all():
                self._stored[row.id] = entry_of(row)
                self._spelled[row.id] = Spelled(row.code, row.causes, row.traits)
                self._shelves[row.id] = row.shelf

    @property
    def stored_ids(self) -> list[str]:
        return list(self._stored)

    def get(self, trace_id: str) -> Entry:
        """The entry as it now stands; an awaited one if there is none."""
        return self._changed.get(trace_id) or self._stored.get(trace_id) or Entry(trace_id)

    def put(self, entry: Entry) -> None:
        self._changed[entry.id] = entry

    def keep(self, fragment: Fragment) -> None:
        """Of a trace whose entry is stored, or is put before the ledger is written."""
        self._sent.append(fragment)

    def sent(self, trace_ids: Sequence[str]) -> defaultdict[str, list[Fragment]]:
        """Each trace's fragments as they now stand, in the order of their arrival."""
        found = fragments.load(self.connection, [key for key in trace_ids if key in self._stored])
        if wanted := set(trace_ids):
            for fragment in self._sent:
                if fragment.trace_id in wanted:
                    found[fragment.trace_id].append(fragment)
        return found

    def shelf_of(self, trace_id: str) -> int:
        return self._shelves[trace_id] if trace_id in self._stored else self._new_shelf

    @cached_property
    def _new_shelf(self) -> int:
        return fragments.next_shelf(self.connection)

    def discard(self, trace_ids: Collection[str]) -> None:
        """Drop traces, with what was sent of them. Whatever they added to the rollups stays."""
        for trace_id in trace_ids:
            self._stored.pop(trace_id, None)
            self._changed.pop(trace_id, None)
        self._sent = [each for each in self._sent if each.trace_id not in trace_ids]
        # What this deletes may include a trace that another replica has only just stored.
        shelves = stamping.delete_entries(self.connection, entries.c.id.in_(trace_ids))
        fragments.forget(self.connection, shelves)
        text_index.forget(self.connection, shelves)

    def write(self) -> None:
        """Write the changed entries. Each takes its old contribution back from the rollups."""
        changed = [e for _, e in sorted(self._changed.items()) if e != self._stored.get(e.id)]
        changes, new, amended = Changes(), [], []
        for entry in changed:
            changes.add(entry, spelled := entry.spelled(), +1)
            row = row_of(entry, spelled, self.shelf_of(entry.id))
            if before := self._stored.get(entry.id):
                changes.add(before, self._spelled[entry.id], -1)
                amended.append(row)
            else:
                new.append(row)
        insert_rows(self.connection, entries, new)
        upsert_rows(self.connection, entries, amended)
        fragments.append(self.connection, [(self.shelf_of(f.trace_id), f) for f in self._sent])
        stamping.note(self.connection, changed + [self._stored.get(e.id, e) for e in changed])
        catalog.note(self.connection, changed)
        changes.write(self.connection)
