"""Stamps that say what has changed, and an index of the traces that failed."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    keys, has_failed = ("topic", "app", "name"), sa.text("causes <> ''")
    op.create_table(
        "stamps",
        *(sa.Column(name, KEY, nullable=False) for name in keys),
        sa.Column("stamp", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint(*keys, name=op.f("pk_stamps")),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "traces_failed",
        "traces",
        ["app", "environment", "time"],
        sqlite_where=has_failed,
        postgresql_where=has_failed,
    )


def downgrade() -> None:
    op.drop_index("traces_failed", "traces")
    op.drop_table("stamps")
