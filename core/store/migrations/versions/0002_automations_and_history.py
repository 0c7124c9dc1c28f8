"""What each repository's automations listen for, and the history that is learned from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "watches",
        sa.Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("installation", sa.BigInteger, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("document", "events")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("changed_at", "checked_at")),
    )
    op.create_table(
        "histories",
        sa.Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("installation", "version", "lessons")),
        sa.Column("progress", sa.Text, nullable=False),
    )
    op.create_table(
        "issues",
        *(sa.Column(name, sa.BigInteger, primary_key=True) for name in ("repository_id", "number")),
        sa.Column("version", sa.BigInteger, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("created_at", "updated_at")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("state", "labels", "title", "body")),
        sa.Column("packed", sa.LargeBinary, nullable=False),
    )
    op.create_index("issues_by_repository_id_version", "issues", ["repository_id", "version"])
    op.create_table(
        "labellings",
        *(sa.Column(name, sa.BigInteger, primary_key=True) for name in ("repository_id", "number")),
        sa.Column("label", sa.Text, primary_key=True),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
