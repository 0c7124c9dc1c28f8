"""The journal finds a thread's writes by its column `target`, also in rows from before that column."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from core.domain.request import Repository, Request, Source
from core.domain.roles import Role
from core.domain.writes import Decision, Outcome, Plan
from core.store import actions, own_writes, runs
from core.store.actions import Action, Result
from core.store.database import MIGRATIONS, Database

REPOSITORY = Repository(id=1, name="acme/widgets", installation=1, url="", default_branch="main", private=False)
REQUEST = Request(
    repository=REPOSITORY, thread=None, source=Source(kind="terminal"), text="", at=0, sender="ann", role=Role.WRITE
)
PLANS = [
    Plan(tool="add_labels", arguments={"labels": ["bug"]}, title="Label #7", risk=1, target=7),
    Plan(tool="create_issue", arguments={"labels": ["bug"]}, title="Open an issue", risk=1),
]
RESULT = Result(outcome=Outcome(data={"number": 8}))


def labelled_by(database):
    found = (database.read(own_writes.adding, 1, number, "bug", 100) for number in (7, 8, 9))
    return [write and write.plan.tool for write in found]


def test_a_write_is_found_under_its_thread_or_under_the_issue_that_it_opened(database):
    database.write(runs.save, 1, "command", REQUEST, 0)
    for position, plan in enumerate(PLANS):
        action = Action(
            batch="", plan=plan, decision=Decision(verdict="run", reason=""), state="ready", position=position
        )
        database.write(actions.add, 1, [action])
        database.write(actions.begin, 1, action, 100)
        database.write(actions.end, 1, action, "done", RESULT)
    assert labelled_by(database) == ["add_labels", "create_issue", None]


def test_so_is_one_from_before_the_migration(empty_url):
    database = Database(empty_url)
    with database.engine.begin() as connection:
        settings = Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(settings, "0006")
        insert = """INSERT INTO actions (run_id, position, id, batch, tool, verdict, state, document, result, sent_at)
        VALUES (1, :position, :id, '', :tool, 'run', 'done', :document, :result, 100)"""
        for position, plan in enumerate(PLANS):
            document = f'{{"plan":{plan.json()},"decision":{{"verdict":"run","reason":""}}}}'
            row = {"position": position, "id": plan.tool, "tool": plan.tool, "document": document}
            connection.execute(sa.text(insert), {**row, "result": RESULT.json()})
    database.migrate()
    database.write(runs.save, 1, "command", REQUEST, 0)
    assert labelled_by(database) == ["add_labels", "create_issue", None]
    database.close()
