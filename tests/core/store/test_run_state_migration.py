"""What revision 0002 kept only in the trace is found in the run's own columns and messages."""

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from core.store import approvals, messages, trace
from core.store.database import MIGRATIONS, Database

TRACE = [
    (1, "answer", "", "Two are alike."),
    (1, "stale", "", "1 to warn, 0 to close"),
    (1, "carrier", "1a2b3c4d", "abc123"),
    (1, "cancelled", "", "3"),
    (2, "undo", "", "of run 1"),
]


@pytest.fixture
def migrated(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/old.db")
    with database.engine.begin() as connection:
        settings = Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(settings, "0002")
        for run_id in (1, 2):
            connection.execute(
                sa.text(
                    """INSERT INTO runs (id, repository_id, installation, repository, sender, kind, state, request,
                    created_at, sealed) VALUES (:id, 1, 1, 'a/b', 'octocat', 'command', 'done', '{}', 0, 0)"""
                ),
                {"id": run_id},
            )
        connection.execute(
            sa.text("INSERT INTO approvals (id, run_id, state, created_at) VALUES ('1a2b3c4d', 1, 'void', 0)")
        )
        connection.execute(
            sa.text("INSERT INTO trace (run_id, at, kind, worker, text) VALUES (:run, 0, :kind, :worker, :text)"),
            [dict(zip(("run", "kind", "worker", "text"), row, strict=True)) for row in TRACE],
        )
    database.migrate()
    yield database
    database.close()


def test_it_is_carried_over_and_the_trace_stays_whole(migrated):
    rows = migrated.read(lambda tx: tx.all("SELECT commands, undoes, cancelled_by FROM runs ORDER BY id"))
    assert [(row.commands.split(), *row[1:]) for row in rows] == [(["stale"], None, 3), (["undo"], 1, None)]
    assert migrated.read(approvals.get, "1a2b3c4d").check_commit == "abc123"
    assert [(each.kind, each.text) for each in migrated.read(messages.of_run, 1)] == [("answer", "Two are alike.")]
    assert len(migrated.read(trace.of_run, 1)) == 4
