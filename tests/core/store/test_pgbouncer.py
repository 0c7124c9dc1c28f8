"""Behind PgBouncer in transaction mode, where nothing that a session remembers can be relied on."""

import psycopg
import pytest

from core.settings import load_settings
from tests.core.store import test_database
from tests.harness import reactions
from tests.servers import PgBouncer, shared_postgres


@pytest.fixture
def pooled_url():
    with PgBouncer(shared_postgres()) as pgbouncer:
        yield pgbouncer.new_database()


def test_commands_and_an_approval_go_through(launch, hub, repo, pull, pooled_url):
    app = launch(env={"DATABASE_URL": pooled_url})
    issues = [hub.stranger.open_issue(repo, "It crashes") for _ in range(12)]
    comments = [hub.maintainer.comment(issue, "@countersign label bug") for issue in issues]
    app.ask(pull, "merge")
    app.click(repo.check_runs[0])

    assert pull.merged
    assert all(issue.labels == ["bug"] for issue in issues)
    assert all(reactions(comment) == ["+1"] for comment in comments)
    assert app.rows("SELECT error FROM jobs WHERE failures > 0") == []

    timeout = "SHOW idle_in_transaction_session_timeout"
    assert {app.database.write(lambda tx: tx.value(timeout)) for _ in range(6)} == {"10s"}
    with psycopg.connect(pooled_url, autocommit=True, prepare_threshold=None) as other_program:
        assert {other_program.execute(timeout).fetchone()[0] for _ in range(6)} == {"0"}


def test_several_processes_migrate_at_once(pooled_url, tmp_path):
    settings = load_settings({"DATABASE_URL": pooled_url, "COUNTERSIGN_HOME": str(tmp_path)})
    test_database.test_several_processes_migrate_at_once(settings.database)
