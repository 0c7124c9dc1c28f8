import dataclasses
import time
from dataclasses import replace
from itertools import count

import pytest

from core.actions.recheck import require_same_grounds
from core.domain.config import Config
from core.domain.request import Repository, Request, Source, Thread
from core.domain.roles import Role
from core.errors import Problem
from core.github.client import Client
from core.tools.context import Context
from core.tools.declare import Plan, Step
from core.tools.grounds import read_grounds
from core.tools.prepare import parse, prepare, run_read
from sandbox import Sandbox
from tests.core.tools.witness import Witness

TOKEN = "ghp_" + "a1B2" * 9
_steps = count(1)


class World:
    """A repository with issue #1 and pull request #2, and a maintainer who asks on the issue."""

    def __init__(self, hub):
        self.hub, self.github = hub, Witness(hub)
        self.repo = hub.add_repo("acme/widgets")
        self.issue = hub.stranger.open_issue(self.repo, "It crashes", "On start.")
        self.pull = hub.writer.open_pull(self.repo, "Add a note", files={"note.txt": "one\ntwo\n"}, branch="add/note")
        self.token = hub.installation_token(self.repo)
        self.ask(self.issue)

    def ask(self, thread, source="comment", at=None, role=Role.ADMIN, **config):
        repo, kind = self.repo, {"issues": "issue", "pull": "pull", "discussions": "discussion"}[thread.section]
        seen = {name: getattr(thread, name) for name in ("number", "node_id", "title", "body", "author", "labels")}
        request = Request(
            repository=Repository(
                id=repo.id, name=repo.full_name, url=repo.html_url, private=repo.private, default_branch="main"
            ),
            thread=Thread(kind=kind, **seen),
            source=Source(kind=source),
            text="please",
            at=at or time.time() + 30,
            sender="maintainer",
            sender_id=7,
            role=role,
        )
        api, cached = Client(self.github.url, lambda renew: self.token, repo.full_name), list(repo.labels)
        self.context = Context(
            api, request, Config(**config), "countersign[bot]", lambda fresh: list(repo.labels) if fresh else cached
        )

    def read(self, tool, /, **arguments):
        return run_read(parse(tool, arguments), self.context)

    def plan(self, tool, /, **arguments):
        self.context.memo.clear()
        plan = prepare(parse(tool, arguments), self.context)
        return Journalled(self, Plan.read(plan.json()))

    def propose(self, tool, /, **arguments):
        """A plan that waits, and so has grounds."""
        action = self.plan(tool, **arguments)
        action.plan.grounds = read_grounds(action.tool, action.plan, self.context)
        return action

    def do(self, tool, /, **arguments):
        action = self.plan(tool, **arguments)
        action.execute()
        return action


class Journalled:
    """A write as the executor has it: rebuilt from its stored plan."""

    def __init__(self, world, plan):
        self.world, self.plan, self.tool = world, plan, parse(plan.tool, plan.arguments)
        self.step = Step(f"step{next(_steps)}", plan.pins, time.time())

    def recheck(self, approver="maintainer"):
        self.world.context.memo.clear()
        require_same_grounds(self.tool, self.plan, self.world.context)
        self.tool.recheck(self.world.context, self.plan.pins, approver)

    def execute(self):
        context = self.world.context
        accepted = frozenset(ground.name for ground in self.plan.grounds if ground.against)
        self.step = replace(self.step, accepted=accepted)
        self.outcome = self.tool.execute(
            replace(context, api=dataclasses.replace(context.api, may_write=True)), self.step
        )
        return self.outcome

    def landed(self):
        return self.tool.landed(self.world.context, self.step)

    def undo(self):
        writes = self.tool.inverse(self.world.context, self.step, self.outcome)
        return writes and [self.world.do(write.tool_name, **write.model_dump()).plan.title for write in writes]


@pytest.fixture
def world():
    with Sandbox() as hub:
        world = World(hub)
        yield world
        world.github.server.stop()
        assert not world.github.faults


def problem(code):
    return pytest.raises(Problem, check=lambda raised: raised.code == code)
