"""What the app used to look up in the trace gets columns and a table of its own. The trace stays as it is."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("jobs", sa.Column("step", sa.Text))
    _add_messages()
    _add_run_columns()
    op.add_column("approvals", sa.Column("check_commit", sa.Text))
    op.execute(
        """UPDATE approvals SET check_commit = (
            SELECT text FROM trace WHERE run_id = approvals.run_id AND kind = 'carrier' AND worker = approvals.id
            ORDER BY trace.id LIMIT 1
        )"""
    )


def _add_messages() -> None:
    op.create_table(
        "messages",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("run_id", sa.BigInteger, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("worker", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_index("messages_by_run_id", "messages", ["run_id"])
    op.execute(
        """INSERT INTO messages (run_id, at, kind, worker, text) SELECT run_id, at, kind, worker, text FROM trace
        WHERE kind IN (
            'answer', 'note', 'problem', 'decided', 'plan', 'closing', 'withheld', 'ci_failing', 'ci_not_failing'
        ) ORDER BY id"""
    )


def _add_run_columns() -> None:
    op.add_column("runs", sa.Column("commands", sa.Text))
    op.add_column("runs", sa.Column("undoes", sa.BigInteger))
    op.add_column("runs", sa.Column("cancelled_by", sa.BigInteger))
    op.add_column("runs", sa.Column("read_private", sa.Integer, nullable=False, server_default="0"))

    # Of a run's commands, only these were recorded, and only these are ever asked about.
    op.execute("UPDATE runs SET commands = '' WHERE kind = 'command'")
    for command in ("stale", "triage", "undo", "not_understood"):
        op.execute(
            f"""UPDATE runs SET commands = commands || ' {command}'
            WHERE id IN (SELECT run_id FROM trace WHERE kind = '{command}')"""
        )
    # An entry's text is "of run 12" for an undo, and "12" for a cancellation.
    for column, kind in (("undoes", "undo"), ("cancelled_by", "cancelled")):
        op.execute(
            f"""UPDATE runs SET {column} = (
                SELECT CAST(replace(text, 'of run ', '') AS BIGINT) FROM trace
                WHERE run_id = runs.id AND kind = '{kind}' ORDER BY trace.id LIMIT 1
            ) WHERE id IN (SELECT run_id FROM trace WHERE kind = '{kind}')"""
        )
