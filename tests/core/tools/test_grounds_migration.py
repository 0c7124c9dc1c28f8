"""A plan that commit 195b57a left waiting, with pins and no grounds, keeps the checks that it had."""

import json
from hashlib import sha256
from importlib import import_module

import pytest

from core.tools.declare import Plan
from tests.core.tools.cases import WRITES
from tests.core.tools.conftest import problem
from tests.core.tools.test_grounds import MEANWHILE, push_to_the_pull

migration = import_module("core.store.migrations.versions.0003_grounds")


def digest(text):
    return sha256(text.encode()).hexdigest()


def position(w):
    return {"head": w.pull.head_sha, "base": "main"}


def retitle(w):
    w.hub.stranger.edit(w.issue, title="Theirs")


def rewrite_the_notes(w):
    w.repo.releases[0].body = "Theirs"


def release_pins(w):
    return {"id": w.repo.releases[0].id, "state": ["v1", False, "main", digest("The first")]}


# The pins that each tool's case was given then, where they differ from today's, and a change that voided it.
RELEASED = {
    "merge_pull_request": (lambda w: position(w) | {"checks": {}}, push_to_the_pull),
    "enable_pull_request_auto_merge": (lambda w: position(w) | {"checks": {}}, push_to_the_pull),
    "update_pull_request_branch": (position, None),
    "create_pull_request_review": (position, None),
    "delete_branch": (lambda w: {}, None),
    "edit_files": (lambda w: {}, None),
    "create_or_update_file": (lambda w: {}, None),
    "update_issue": (lambda w: {}, retitle),
    "close_issue": (lambda w: {"idle_since": "2027-01-01T00:00:00Z"}, lambda w: w.hub.writer.label(w.issue, "pinned")),
    "delete_issue_comment": (lambda w: {"digest": digest("Me too")}, None),
    "create_release": (lambda w: {}, None),
    "update_release": (release_pins, rewrite_the_notes),
    "delete_release": (release_pins, rewrite_the_notes),
    "trigger_workflow": (lambda w: {"sha": w.repo.branches["main"]}, None),
    "rerun_workflow_run": (lambda w: {}, None),
}


def migrated(action, pins):
    stored = json.loads(action.plan.json())
    del stored["grounds"]
    stored["pins"].pop("kind_objection", None)  # no release had this pin then
    stored["pins"] |= pins
    if stored["tool"] == "delete_branch":
        stored["preview"] = "These pull requests use it, and close if still open: #2."
    action.plan = Plan.read(json.dumps(migration.with_grounds(stored, {}, None)))
    return action


@pytest.mark.parametrize("name", RELEASED)
def test_it_goes_through_until_what_it_pinned_changes(world, name):
    pins, change = RELEASED[name]
    action = migrated(world.plan(name, **next(WRITES[name](world))), pins(world))
    action.recheck()
    (change or MEANWHILE[name])(world)
    with problem("APPROVAL_VOID"):
        action.recheck()


def test_checks_may_stay_as_bad_as_they_were_shown(world):
    world.hub.ci.status(world.pull, "flaky", "failure")
    world.hub.ci.status(world.pull, "slow", "pending")
    pins = position(world) | {"checks": {"flaky": "failed", "slow": "pending"}}
    action = migrated(world.plan("merge_pull_request", number=2), pins)
    action.recheck()
    world.hub.ci.status(world.pull, "slow", "failure")
    with problem("APPROVAL_VOID"):
        action.recheck()
