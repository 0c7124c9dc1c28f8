"""The journal can be asked by index what was written to a thread, and which orders a run withdrew."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_AT_ONCE = 2000


def upgrade() -> None:
    op.add_column("actions", sa.Column("target", sa.BigInteger))
    _fill_targets(op.get_bind())
    op.create_index("actions_by_target_sent_at", "actions", ["target", "sent_at"])
    withdrawn = sa.text("withdrawn_by IS NOT NULL")
    op.create_index(
        "orders_by_withdrawn_by", "orders", ["withdrawn_by"], sqlite_where=withdrawn, postgresql_where=withdrawn
    )


def _fill_targets(connection: sa.Connection) -> None:
    """In Python, since SQLite and PostgreSQL share no way to read JSON."""
    page = sa.text(
        """SELECT run_id, position, tool, document, result FROM actions
        WHERE (run_id, position) > (:run, :position) ORDER BY run_id, position LIMIT :most"""
    )
    update = sa.text("UPDATE actions SET target = :target WHERE run_id = :run AND position = :position")
    last = {"run": -1, "position": -1}
    while rows := connection.execute(page, {**last, "most": _AT_ONCE}).all():
        values = [
            {"run": row.run_id, "position": row.position, "target": _target(row.tool, row.document, row.result)}
            for row in rows
        ]
        connection.execute(update, values)
        last = {"run": rows[-1].run_id, "position": rows[-1].position}


def _target(tool: str, document: str, result: str | None) -> int | None:
    if tool == "create_issue":
        number = json.loads(result or "{}").get("outcome", {}).get("data", {}).get("number")
    else:
        number = json.loads(document).get("plan", {}).get("target")
    return number if isinstance(number, int) and 0 < number < 2**63 else None
