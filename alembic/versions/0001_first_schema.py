"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


# Compared by its bytes, so that both databases order keys alike.
KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", KEY, nullable=False),
        sa.Column("app", KEY, nullable=False),
        sa.Column("environment", KEY, nullable=False),
        sa.Column("kind", KEY, nullable=False),
        sa.Column("state", KEY, nullable=False),
        sa.Column("fired_at", sa.BigInteger(), nullable=False),
        sa.Column("alert", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alerts")),
    )
    with op.batch_alter_table("alerts", schema=None) as batch_op:
        batch_op.create_index("alerts_by_state", ["state", "fired_at"], unique=False)

    op.create_table(
        "asked",
        sa.Column(
            "key",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_asked")),
    )
    op.create_table(
        "breaches",
        sa.Column("trace_id", KEY, nullable=False),
        sa.Column("noticed_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_breaches")),
    )
    with op.batch_alter_table("breaches", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("breaches_by_noticed_at"), ["noticed_at"], unique=False)

    op.create_table(
        "feedback",
        sa.Column("trace_id", KEY, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("user", KEY, nullable=True),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.Column("given", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "number", name=op.f("pk_feedback")),
    )
    op.create_table(
        "fragments",
        sa.Column("trace_id", KEY, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("encoding", sa.Text(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "number", name=op.f("pk_fragments")),
    )
    op.create_table(
        "jobs",
        sa.Column("name", KEY, nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("leased_until", sa.BigInteger(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=True),
        sa.Column("succeeded_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_jobs")),
    )
    op.create_table(
        "judge_candidates",
        sa.Column("trace_id", KEY, nullable=False),
        sa.Column("judge", KEY, nullable=False),
        sa.Column("version", KEY, nullable=False),
        sa.Column("environment", KEY, nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("app_version", KEY, nullable=False),
        sa.Column("segment", KEY, nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("sample_rate", sa.Double(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "judge", "version", name=op.f("pk_judge_candidates")),
    )
    with op.batch_alter_table("judge_candidates", schema=None) as batch_op:
        batch_op.create_index(
            "judge_candidates_by_time", ["judge", "version", "time"], unique=False
        )

    op.create_table(
        "judge_cursors",
        sa.Column("judge", KEY, nullable=False),
        sa.Column("version", KEY, nullable=False),
        sa.Column("environment", KEY, nullable=False),
        sa.Column("minutes", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("judge", "version", "environment", name=op.f("pk_judge_cursors")),
    )
    op.create_table(
        "judge_days",
        sa.Column("judge", KEY, nullable=False),
        sa.Column("day", sa.BigInteger(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("judge", "day", name=op.f("pk_judge_days")),
    )
    op.create_table(
        "judge_records",
        sa.Column("judge", KEY, nullable=False),
        sa.Column("version", KEY, nullable=False),
        sa.Column("kind", KEY, nullable=False),
        sa.Column("source", KEY, nullable=False),
        sa.Column("record", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint(
            "judge", "version", "kind", "source", name=op.f("pk_judge_records")
        ),
    )
    op.create_table(
        "judge_versions",
        sa.Column("judge", KEY, nullable=False),
        sa.Column("version", KEY, nullable=False),
        sa.Column("app", KEY, nullable=False),
        sa.Column("sample_rate", sa.Double(), nullable=False),
        sa.Column("card", sa.Text(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("judge", "version", name=op.f("pk_judge_versions")),
    )
    op.create_table(
        "judgements",
        sa.Column("trace_id", KEY, nullable=False),
        sa.Column("judge", KEY, nullable=False),
        sa.Column("version", KEY, nullable=False),
        sa.Column("queued_at", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=True),
        sa.Column("timeouts", sa.Integer(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("unscored", sa.Text(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("content", sa.Text(), nullable=True),
        sa.Column("judgement", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("trace_id", "judge", "version", name=op.f("pk_judgements")),
    )
    with op.batch_alter_table("judgements", schema=None) as batch_op:
        batch_op.create_index(
            "judgements_pending",
            ["judge", "version", "due_at"],
            unique=False,
            sqlite_where=sa.text("due_at IS NOT NULL"),
            postgresql_where=sa.text("due_at IS NOT NULL"),
        )

    op.create_table(
        "keys",
        sa.Column("digest", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_keys")),
    )
    op.create_table(
        "labels",
        sa.Column("trace_id", KEY, nullable=False),
        sa.Column("revisit", KEY, nullable=False),
        sa.Column("labeller", KEY, nullable=False),
        sa.Column("labeller_kind", KEY, nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("layer", sa.Text(), nullable=True),
        sa.Column("comment", sa.Text(), nullable=True),
        sa.Column("content", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint(
            "trace_id", "revisit", "labeller", "labeller_kind", name=op.f("pk_labels")
        ),
    )
    with op.batch_alter_table("labels", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("labels_by_revisit"), ["revisit"], unique=False)

    op.create_table(
        "names",
        sa.Column("pool", KEY, nullable=False),
        sa.Column("name", KEY, nullable=False),
        sa.Column("last_day", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("pool", "name", name=op.f("pk_names")),
    )
    op.create_table(
        "outbox",
        sa.Column("receiver", KEY, nullable=False),
        sa.Column("subject", KEY, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("receiver", "subject", "number", name=op.f("pk_outbox")),
    )
    op.create_table(
        "receipts",
        sa.Column("key", KEY, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("trace_id", KEY, nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_receipts")),
    )
    op.create_table(
        "rejections",
        sa.Column("hour", sa.BigInteger(), nullable=False),
        sa.Column("app", KEY, nullable=False),
        sa.Column("kind", KEY, nullable=False),
        sa.Column("code", KEY, nullable=False),
        sa.Column("items", sa.BigInteger(), nullable=False),
        sa.Column("last_at", sa.BigInteger(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("hour", "app", "kind", "code", name=op.f("pk_rejections")),
    )
    op.create_table(
        "releases",
        sa.Column("app", KEY, nullable=False),
        sa.Column("environment", KEY, nullable=False),
        sa.Column("suite", KEY, nullable=False),
        sa.Column("version", KEY, nullable=False),
        sa.Column("first_seen", sa.BigInteger(), nullable=False),
        sa.Column("last_seen", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("app", "environment", "suite", "version", name=op.f("pk_releases")),
    )
    op.create_table(
        "revisit_items",
        sa.Column("trace_id", KEY, nullable=False),
        sa.Column("revisit", KEY, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("stratum", KEY, nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("sample_rate", sa.Double(), nullable=False),
        sa.Column("version", KEY, nullable=False),
        sa.Column("segment", KEY, nullable=False),
        sa.Column("code", KEY, nullable=False),
        sa.Column("twice", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "revisit", name=op.f("pk_revisit_items")),
    )
    with op.batch_alter_table("revisit_items", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("revisit_items_by_revisit"), ["revisit"], unique=False)

    op.create_table(
        "revisits",
        sa.Column("id", KEY, nullable=False),
        sa.Column("plan", KEY, nullable=False),
        sa.Column("app", KEY, nullable=False),
        sa.Column("environment", KEY, nullable=False),
        sa.Column("drawn_at", sa.BigInteger(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("revisit", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_revisits")),
    )
    with op.batch_alter_table("revisits", schema=None) as batch_op:
        batch_op.create_index("revisits_by_app", ["app", "drawn_at"], unique=False)

    op.create_table(
        "rollups",
        sa.Column("app", KEY, nullable=False),
        sa.Column("environment", KEY, nullable=False),
        sa.Column("measure", KEY, nullable=False),
        sa.Column("grain", sa.Integer(), nullable=False),
        sa.Column("minute", sa.Integer(), nullable=False),
        sa.Column("version", KEY, nullable=False),
        sa.Column("segment", KEY, nullable=False),
        sa.Column("key", KEY, nullable=False),
        sa.Column("n", sa.BigInteger(), nullable=False),
        sa.Column("w", sa.Double(), nullable=False),
        sa.Column("w2", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint(
            "app",
            "environment",
            "measure",
            "grain",
            "minute",
            "version",
            "segment",
            "key",
            name=op.f("pk_rollups"),
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "routes",
        sa.Column("service", KEY, nullable=False),
        sa.Column("environment", KEY, nullable=False),
        sa.Column("name", KEY, nullable=False),
        sa.Column("app", KEY, nullable=False),
        sa.Column("led", sa.BigInteger(), nullable=False),
        sa.Column("idle", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("service", "environment", "name", name=op.f("pk_routes")),
    )
    op.create_table(
        "schedules",
        sa.Column("plan", KEY, nullable=False),
        sa.Column("done_until", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("plan", name=op.f("pk_schedules")),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", KEY, nullable=False),
        sa.Column("key_digest", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_sessions")),
    )
    op.create_table(
        "tombstones",
        sa.Column("digest", KEY, nullable=False),
        sa.Column("erased_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_tombstones")),
    )
    op.create_table(
        "traces",
        sa.Column("id", KEY, nullable=False),
        sa.Column("state", KEY, nullable=False),
        sa.Column("app", KEY, nullable=False),
        sa.Column("environment", KEY, nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=True),
        sa.Column("version", KEY, nullable=False),
        sa.Column("segment", KEY, nullable=False),
        sa.Column("user", KEY, nullable=False),
        sa.Column("session", KEY, nullable=False),
        sa.Column("suite", KEY, nullable=False),
        sa.Column("run", KEY, nullable=False),
        sa.Column("case", KEY, nullable=False),
        sa.Column("suite_size", sa.BigInteger(), nullable=True),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("latency_ms", sa.Double(), nullable=True),
        sa.Column("input_tokens", sa.BigInteger(), nullable=True),
        sa.Column("output_tokens", sa.BigInteger(), nullable=True),
        sa.Column("code", KEY, nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("phrase", sa.Text(), nullable=True),
        sa.Column("findings", sa.Text(), nullable=True),
        sa.Column("causes", KEY, nullable=False),
        sa.Column("traits", KEY, nullable=False),
        sa.Column("satisfied", sa.Boolean(), nullable=True),
        sa.Column("rated_at", sa.BigInteger(), nullable=True),
        sa.Column("scores", sa.Text(), nullable=True),
        sa.Column("spans", sa.LargeBinary(), nullable=True),
        sa.Column("due_at", sa.BigInteger(), nullable=True),
        sa.Column("repeat", sa.Boolean(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_traces")),
    )
    with op.batch_alter_table("traces", schema=None) as batch_op:
        batch_op.create_index(
            "ratings_unmatched",
            ["rated_at"],
            unique=False,
            sqlite_where=sa.text("state = 'awaited'"),
            postgresql_where=sa.text("state = 'awaited'"),
        )
        batch_op.create_index("traces_by_app", ["app", "time"], unique=False)
        batch_op.create_index(
            "traces_by_suite",
            ["app", "suite", "version", "run"],
            unique=False,
            sqlite_where=sa.text("suite <> ''"),
            postgresql_where=sa.text("suite <> ''"),
        )
        batch_op.create_index("traces_by_time", ["time"], unique=False)
        batch_op.create_index(
            "traces_due",
            ["due_at"],
            unique=False,
            sqlite_where=sa.text("due_at IS NOT NULL"),
            postgresql_where=sa.text("due_at IS NOT NULL"),
        )

    op.create_table(
        "watches",
        sa.Column("app", KEY, nullable=False),
        sa.Column("environment", KEY, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("app", "environment", name=op.f("pk_watches")),
    )


def downgrade() -> None:
    for table in (
        "watches",
        "traces",
        "tombstones",
        "sessions",
        "schedules",
        "routes",
        "rollups",
        "revisits",
        "revisit_items",
        "releases",
        "rejections",
        "receipts",
        "outbox",
        "names",
        "labels",
        "keys",
        "judgements",
        "judge_versions",
        "judge_records",
        "judge_days",
        "judge_cursors",
        "judge_candidates",
        "jobs",
        "fragments",
        "feedback",
        "breaches",
        "asked",
        "alerts",
    ):
        op.drop_table(table)
