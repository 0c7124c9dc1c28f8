"""The inbox, the journal and the audit trail. Times are seconds since the epoch; documents are JSON text."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(kind: Any, *names: str, default: str | None = None) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, server_default=default) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _index(table: str, *columns: str, where: str | None = None) -> None:
    condition = sa.text(where) if where else None
    name = "_".join([table, "by", *columns])
    op.create_index(name, table, list(columns), sqlite_where=condition, postgresql_where=condition)


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", Id, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        *_required(sa.Text, "kind", "lane", "state", "payload", "delivery"),
        *_optional(sa.Text, "thread", "error"),
        *_required(sa.BigInteger, "installation"),
        *_optional(sa.BigInteger, "run_id"),
        *_required(sa.Integer, "lease", "failures", default="0"),
        *_required(sa.Double, "created_at", "due_at"),
        sqlite_autoincrement=True,  # a run takes its job's id, and outlives the job
    )
    _index("jobs", "state", "lane", "installation", "id")
    _index("jobs", "thread", "id", where="thread IS NOT NULL")

    op.create_table(
        "runs",
        _key("id", Id),
        *_required(sa.BigInteger, "repository_id", "installation"),
        *_required(sa.Text, "repository", "sender", "kind", "state", "request"),
        *_optional(sa.Text, "route"),
        *_optional(sa.BigInteger, "number"),
        *_required(sa.Integer, "sealed", "turns", "tokens", default="0"),
        *_required(sa.Double, "dollars", default="0"),
        *_required(sa.Double, "created_at"),
        *_optional(sa.Double, "deadline", "answered_at"),
    )
    _index("runs", "repository_id", "number", "id")
    _index("runs", "repository_id", "created_at")
    _index("runs", "sender", "created_at")
    _index("runs", "repository_id", "id")
    _index("runs", "state", "repository_id", "id")
    _index("runs", "sender", "repository_id", "id", "state")

    op.create_table(
        "actions",
        _key("run_id", sa.BigInteger),
        _key("position", sa.Integer),
        *_required(sa.Text, "id", "batch", "tool", "verdict", "state", "document"),
        *_optional(sa.Text, "approval_id", "result"),
        *_optional(sa.BigInteger, "undone_by"),
        *_optional(sa.Double, "sent_at", "ended_at"),
    )
    _index("actions", "verdict")
    _index("actions", "undone_by", where="undone_by IS NOT NULL")

    op.create_table(
        "approvals",
        _key("id", sa.Text),
        *_required(sa.BigInteger, "run_id"),
        *_required(sa.Text, "state"),
        *_optional(sa.Text, "decided_by", "reason"),
        *_optional(sa.BigInteger, "decided_in"),
        *_required(sa.Double, "created_at"),
        *_optional(sa.Double, "decided_at"),
    )
    _index("approvals", "run_id")
    _index("approvals", "decided_in", where="decided_in IS NOT NULL")
    _index("approvals", "state", "created_at")

    op.create_table(
        "posts",
        _key("run_id", sa.BigInteger),
        _key("name", sa.Text),
        *_required(sa.Text, "marker"),
        *_required(sa.Double, "sent_at"),
        *_optional(sa.Text, "result"),
    )
    op.create_table(
        "workers",
        _key("run_id", sa.BigInteger),
        _key("name", sa.Text),
        *_required(sa.Text, "state", "document", "messages"),
    )
    op.create_table(
        "trace",
        sa.Column("id", Id, primary_key=True),
        *_required(sa.BigInteger, "run_id"),
        *_required(sa.Double, "at"),
        *_required(sa.Text, "kind", "worker", "text"),
    )
    _index("trace", "run_id", "id")

    op.create_table("spend", _key("day", sa.Text), _key("scope", sa.Text), *_required(sa.Double, "dollars"))
    _index("spend", "scope", "day")
    op.create_table("installations", _key("id", Id), *_required(sa.Double, "paced_until", "paused_until", default="0"))
    op.create_table(
        "repositories", _key("id", Id), *_required(sa.Text, "document"), *_required(sa.Double, "changed_at")
    )
    op.create_table("facts", _key("name", sa.Text), *_required(sa.Text, "value"), *_required(sa.Double, "at"))
