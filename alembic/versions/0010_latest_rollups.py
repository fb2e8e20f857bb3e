"""The latest minutes' histograms move from grain 0 of the rollups to a table of their own."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
PLACE = ("app", "environment", "measure", "minute", "version", "segment")
TALLY = ("n", "w", "w2")


def upgrade() -> None:
    latest = op.create_table(
        "latest_rollups",
        *(sa.Column(n, sa.Integer() if n == "minute" else KEY, nullable=False) for n in PLACE),
        sa.Column("tallies", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint(*PLACE, name=op.f("pk_latest_rollups")),
    )
    columns = ", ".join([*PLACE, '"key"', *TALLY])
    waiting: dict[tuple[object, ...], dict[str, object]] = {}
    taken = op.get_bind().exec_driver_sql(
        f"DELETE FROM rollups WHERE grain = 0 RETURNING {columns}"
    )
    for *place, key, n, w, w2 in taken.all():
        waiting.setdefault(tuple(place), {})[key] = n, w, w2
    rows = [
        dict(zip(PLACE, place, strict=True), tallies=json.dumps(tallies))
        for place, tallies in waiting.items()
    ]
    op.bulk_insert(latest, rows)


def downgrade() -> None:
    rollups = sa.table("rollups", *map(sa.column, [*PLACE, "grain", "key", *TALLY]))
    rows = [
        dict(zip((*PLACE, *TALLY), (*place, *tally), strict=True), grain=0, key=key)
        for *place, tallies in op.get_bind().exec_driver_sql("SELECT * FROM latest_rollups").all()
        for key, tally in json.loads(tallies).items()
    ]
    op.bulk_insert(rollups, rows)
    op.drop_table("latest_rollups")
