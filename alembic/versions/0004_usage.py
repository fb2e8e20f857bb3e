"""What each trace's steps used, and what it cost."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("traces", sa.Column("cost", sa.Double()))
    op.add_column("traces", sa.Column("unpriced_calls", sa.Integer()))
    op.add_column("traces", sa.Column("uses", sa.Text()))


def downgrade() -> None:
    for column in ("uses", "unpriced_calls", "cost"):
        op.drop_column("traces", column)
