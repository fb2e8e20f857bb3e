"""The only way in which entries change, so that the rollups always equal a recount of them."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, delete, select

from tidegauge.ledger import catalog, stamping, text_index
from tidegauge.ledger.entry import Entry
from tidegauge.ledger.fragments import fragments
from tidegauge.ledger.measures import Spelled
from tidegauge.ledger.rollups import Changes
from tidegauge.ledger.rows import entries, entry_of, row_of
from tidegauge.store.among import among_keys
from tidegauge.store.bulk import chunks, insert_rows, upsert_rows

_LOCKING = select(entries).where(among_keys(entries.c.id)).order_by(entries.c.id).with_for_update()


class Ledger:
    """Some entries, locked for one transaction.

    Those that exist are locked in sorted order. The others are guarded by their primary key:
    if another replica inserts one first, `Database.transact` starts again and finds it.
    """

    def __init__(self, connection: Connection, trace_ids: Iterable[str]) -> None:
        self.connection = connection
        self._stored: dict[str, Entry] = {}
        self._spelled: dict[str, Spelled] = {}
        self._changed: dict[str, Entry] = {}
        for chunk in chunks(sorted(set(trace_ids))):
            for row in connection.execute(_LOCKING, {"keys": chunk}).all():
                self._stored[row.id] = entry_of(row)
                self._spelled[row.id] = Spelled(row.code, row.causes, row.traits)

    @property
    def stored_ids(self) -> list[str]:
        return list(self._stored)

    def get(self, trace_id: str) -> Entry:
        """The entry as it now stands; an awaited one if there is none."""
        return self._changed.get(trace_id) or self._stored.get(trace_id) or Entry(trace_id)

    def put(self, entry: Entry) -> None:
        self._changed[entry.id] = entry

    def discard(self, trace_ids: Collection[str]) -> None:
        """Drop traces, with what was sent of them. Whatever they added to the rollups stays."""
        for trace_id in trace_ids:
            self._stored.pop(trace_id, None)
            self._changed.pop(trace_id, None)
        stamping.delete_entries(self.connection, entries.c.id.in_(trace_ids))
        self.connection.execute(delete(fragments).where(fragments.c.trace_id.in_(trace_ids)))
        text_index.forget(self.connection, trace_ids)

    def write(self) -> None:
        """Write the changed entries. Each takes its old contribution back from the rollups."""
        changed = [e for _, e in sorted(self._changed.items()) if e != self._stored.get(e.id)]
        changes, new, amended = Changes(), [], []
        for entry in changed:
            changes.add(entry, spelled := entry.spelled(), +1)
            if before := self._stored.get(entry.id):
                changes.add(before, self._spelled[entry.id], -1)
                amended.append(row_of(entry, spelled))
            else:
                new.append(row_of(entry, spelled))
        insert_rows(self.connection, entries, new)
        upsert_rows(self.connection, entries, amended)
        stamping.note(self.connection, changed + [self._stored.get(e.id, e) for e in changed])
        catalog.note(self.connection, changed)
        changes.write(self.connection)
