"""Stored suites, their revisions and their runs."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _create(
        "suite_cases",
        ("app", "suite", "case"),
        sa.Column("digest", KEY, nullable=False),
        sa.Column("given", sa.Text(), nullable=False),
        sa.Column("from_trace", KEY),
        sa.Column("user", KEY),
    )
    op.create_index(op.f("suite_cases_by_from_trace"), "suite_cases", ["from_trace"])
    _create(
        "suite_revisions",
        ("app", "suite", "revision", "case"),
        sa.Column("digest", KEY, nullable=False),
        sa.Column("expects", sa.Text(), nullable=False),
        sa.Column("from_trace", KEY),
    )
    op.create_index(op.f("suite_revisions_by_from_trace"), "suite_revisions", ["from_trace"])
    _create(
        "suite_runs",
        ("app", "suite", "environment", "version", "run"),
        sa.Column("revision", KEY, nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("repeats", sa.Integer(), nullable=False),
        sa.Column("only", sa.Text()),
    )


def downgrade() -> None:
    for table in ("suite_runs", "suite_revisions", "suite_cases"):
        op.drop_table(table)


def _create(table: str, keys: tuple[str, ...], *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        *(sa.Column(name, KEY, nullable=False) for name in keys),
        *columns,
        sa.PrimaryKeyConstraint(*keys, name=op.f(f"pk_{table}")),
    )
