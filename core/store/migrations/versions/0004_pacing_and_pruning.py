"""Each installation's recent writes, the times at which waits were set, and which runs have been pruned."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "recent_writes",
        sa.Column("installation", sa.BigInteger, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_index("recent_writes_by_installation_at", "recent_writes", ["installation", "at"])

    op.add_column("installations", sa.Column("paused_at", sa.Double, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("scheduled_at", sa.Double, nullable=False, server_default="0"))
    pending = sa.text("state = 'pending'")
    op.create_index(
        "pending_jobs_by_due_at",
        "jobs",
        ["state", "lane", "installation", "due_at"],
        sqlite_where=pending,
        postgresql_where=pending,
    )

    # For `runs --person --state`.
    op.create_index("runs_by_sender_state_repository_id_id", "runs", ["sender", "state", "repository_id", "id"])

    op.add_column("runs", sa.Column("pruned", sa.Integer, nullable=False, server_default="0"))
    unpruned = sa.text("pruned = 0")
    op.create_index("unpruned_runs_by_age", "runs", ["created_at"], sqlite_where=unpruned, postgresql_where=unpruned)
