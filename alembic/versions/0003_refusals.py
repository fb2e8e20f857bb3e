"""Posts that were refused for their key, path or type."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "refusals",
        sa.Column("hour", sa.BigInteger(), nullable=False),
        sa.Column("code", KEY, nullable=False),
        sa.Column("status", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("path", KEY, nullable=False),
        sa.Column("sender", KEY, nullable=False),
        sa.Column("posts", sa.BigInteger(), nullable=False),
        sa.Column("last_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint(
            "hour", "code", "status", "path", "sender", name=op.f("pk_refusals")
        ),
    )


def downgrade() -> None:
    op.drop_table("refusals")
