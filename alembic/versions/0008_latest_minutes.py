"""Less work for each commit.

Rollups of grain 0 hold the latest minutes' histograms, which earlier releases would overlook.
SQLite's text index is filled by a statement, and no longer by a trigger.
"""

from alembic import op

revision = "0008"
down_revision = "0007"

KEY = 'app, environment, measure, grain, minute, version, segment, "key"'


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP TRIGGER words_added")


def downgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE TRIGGER words_added AFTER INSERT ON words BEGIN"
            " INSERT INTO words_index (rowid, words) VALUES (new.number, new.words); END"
        )
    added = ", ".join(f"{name} = rollups.{name} + excluded.{name}" for name in ("n", "w", "w2"))
    for grain in (1, 60, 1440):
        start = f"minute / {grain} * {grain}"
        op.execute(
            f"INSERT INTO rollups ({KEY}, n, w, w2)"
            f' SELECT app, environment, measure, {grain}, {start}, version, segment, "key",'
            " sum(n), sum(w), sum(w2) FROM rollups WHERE grain = 0"
            f' GROUP BY app, environment, measure, {start}, version, segment, "key"'
            f" ON CONFLICT ({KEY}) DO UPDATE SET {added}"
        )
    op.execute("DELETE FROM rollups WHERE grain = 0")
