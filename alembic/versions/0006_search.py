"""The search index, which a job fills from the queue, and indexes on user and session."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

SQLITE = (
    "CREATE VIRTUAL TABLE words_index USING fts5(words, content=words, content_rowid=number,"
    " tokenize=ascii, detail=none, columnsize=0)",
    "CREATE TRIGGER words_added AFTER INSERT ON words BEGIN"
    " INSERT INTO words_index (rowid, words) VALUES (new.number, new.words); END",
    "CREATE TRIGGER words_removed AFTER DELETE ON words BEGIN"
    " INSERT INTO words_index (words_index, rowid, words) VALUES ('delete', old.number, old.words);"
    " END",
)
POSTGRESQL = (
    "CREATE INDEX words_index ON words USING gin (array_to_tsvector(string_to_array(words, ' ')))",
)


def upgrade() -> None:
    op.create_index("traces_by_user", "traces", ["user", "time"])
    op.create_index("traces_by_session", "traces", ["session", "time"])
    op.create_table(
        "words",
        sa.Column("number", NUMBER, nullable=False, autoincrement=False),
        sa.Column("trace_id", KEY, nullable=False),
        sa.Column("words", KEY, nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_words")),
    )
    op.create_index(op.f("words_by_trace_id"), "words", ["trace_id"], unique=True)
    for statement in SQLITE if op.get_bind().dialect.name == "sqlite" else POSTGRESQL:
        op.execute(statement)
    op.create_table(
        "unindexed",
        sa.Column("trace_id", KEY, nullable=False),
        sa.Column("queued_at", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("said", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_unindexed")),
    )
    op.execute(
        "INSERT INTO unindexed (trace_id, queued_at, revision)"
        " SELECT id, time, 0 FROM traces WHERE state = 'assessed' AND time IS NOT NULL"
    )
    op.create_index(op.f("unindexed_by_queued_at"), "unindexed", ["queued_at"])


def downgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP TABLE words_index")
    op.drop_table("unindexed")
    op.drop_table("words")
    op.drop_index("traces_by_session", "traces")
    op.drop_index("traces_by_user", "traces")
