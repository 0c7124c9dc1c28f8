"""Standing orders."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "orders",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("run_id", sa.BigInteger, nullable=False),
        sa.Column("position", sa.Integer),
        sa.Column("installation", sa.BigInteger, nullable=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("head", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("command", sa.Text),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("ends_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("looked_at", sa.Double, nullable=False),
        sa.Column("paced_until", sa.Double, nullable=False),
        sa.Column("checks_seen", sa.Text, nullable=False),
        sa.Column("unchanged_since", sa.Double, nullable=False),
        sa.Column("alert", sa.Text, nullable=False),
        sa.Column("alerts", sa.Integer, nullable=False),
        sa.Column("refusals", sa.Integer, nullable=False),
        sa.Column("withdrawn_by", sa.BigInteger),
    )
    op.create_index("orders_by_run_id", "orders", ["run_id"])
    # The sweeper and each webhook ask only about those that still need a look.
    watched = sa.text("due_at IS NOT NULL")
    op.create_index("orders_by_due_at", "orders", ["due_at"], sqlite_where=watched, postgresql_where=watched)
    op.create_index(
        "orders_by_thread", "orders", ["repository_id", "number"], sqlite_where=watched, postgresql_where=watched
    )
