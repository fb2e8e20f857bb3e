"""A trace's fragments and words are keyed by its shelf first. What is stored goes on shelf 0."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

OLD_KEY = ["trace_id", "number"]
OLD_COLUMNS = "trace_id, number, encoding, packed"


def upgrade() -> None:
    op.add_column("traces", _shelf())
    op.add_column("words", _shelf())
    op.drop_index("words_by_trace_id", "words")
    op.create_index("words_by_shelf", "words", ["shelf", "trace_id"], unique=True)
    if op.get_bind().dialect.name == "sqlite":
        _move_fragments()
        return
    op.add_column("fragments", _shelf())
    op.drop_constraint("pk_fragments", "fragments")
    op.create_primary_key("pk_fragments", "fragments", ["shelf", *OLD_KEY])


def downgrade() -> None:
    with op.batch_alter_table("fragments") as fragments:
        fragments.drop_constraint("pk_fragments", type_="primary")
        fragments.create_primary_key("pk_fragments", OLD_KEY)
        fragments.drop_column("shelf")
    op.drop_index("words_by_shelf", "words")
    op.create_index("words_by_trace_id", "words", ["trace_id"], unique=True)
    op.drop_column("words", "shelf")
    op.drop_column("traces", "shelf")


def _shelf() -> sa.Column[int]:
    return sa.Column("shelf", sa.BigInteger(), nullable=False, server_default="0")


def _move_fragments() -> None:
    """SQLite cannot change a key. Moved a few at a time, rows take the pages that others left."""
    op.rename_table("fragments", "unshelved")
    op.create_table(
        "fragments",
        _shelf(),
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("encoding", sa.Text(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("shelf", *OLD_KEY, name=op.f("pk_fragments")),
    )
    first = "FROM unshelved WHERE rowid IN (SELECT rowid FROM unshelved ORDER BY rowid LIMIT 500)"
    run = op.get_bind().exec_driver_sql
    while run(f"INSERT INTO fragments ({OLD_COLUMNS}) SELECT {OLD_COLUMNS} {first}").rowcount:
        run(f"DELETE {first}")
    op.drop_table("unshelved")
