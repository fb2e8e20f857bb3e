"""SQLite's text index may lack the newest words. A table says how far it goes."""

from alembic import op

revision = "0011"
down_revision = "0010"

END = "(SELECT number FROM words_index_end)"
LAST = "(SELECT coalesce(max(number), 0) FROM words)"
ON_DELETE = (
    "CREATE TRIGGER words_removed AFTER DELETE ON words BEGIN"
    " INSERT INTO words_index (words_index, rowid, words) SELECT 'delete', old.number, old.words"
)


def upgrade() -> None:
    _on_sqlite(
        "CREATE TABLE words_index_end (number INTEGER NOT NULL)",
        f"INSERT INTO words_index_end SELECT {LAST}",
        "DROP TRIGGER words_removed",
        f"{ON_DELETE} WHERE old.number <= {END};"
        # A new row's number follows the last, and must be past the end of the index.
        f" UPDATE words_index_end SET number = {LAST} WHERE number > {LAST}; END",
    )


def downgrade() -> None:
    _on_sqlite(
        "INSERT INTO words_index (rowid, words)"
        f" SELECT number, words FROM words WHERE number > {END}",
        "DROP TRIGGER words_removed",
        "DROP TABLE words_index_end",
        f"{ON_DELETE}; END",
    )


def _on_sqlite(*statements: str) -> None:
    if op.get_bind().dialect.name == "sqlite":
        for statement in statements:
            op.execute(statement)
