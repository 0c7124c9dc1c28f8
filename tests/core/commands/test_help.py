"""`help` and `config`."""

import re

import pytest

from core.commands.grammar import Scene, parse
from tests.harness import replies
from webapp.setup import manifest


def commands_in(reply):
    return re.findall(r"`([^`@][^`]*)`", "\n".join(line for line in reply.splitlines() if line.startswith("- ")))


@pytest.mark.parametrize(
    ("place", "offered", "left_out"),
    [
        ("issue", "close as not planned", "merge"),
        ("closed issue", "reopen", "close"),
        ("pull", "merge", "similar"),
        ("merged pull", "delete the branch", "reopen"),
        ("discussion", 'comment "text"', "assign me"),
    ],
)
def test_help_fits_the_thread_and_a_phone(app, hub, repo, issue, pull, place, offered, left_out):
    thread = pull if "pull" in place else issue
    if place == "closed issue":
        hub.maintainer.close(issue)
    elif place == "merged pull":
        hub.maintainer.merge(pull)
    elif place == "discussion":
        thread = hub.stranger.open_discussion(repo, "A question")
    app.ask(thread, "help")
    [reply] = replies(thread)
    commands = commands_in(reply)
    assert offered in commands and left_out not in commands
    assert "|" not in reply and max(map(len, reply.splitlines())) <= 100
    scene = Scene(1, thread is pull, "ann", "bob", lambda: ["bug", "question", "hold"], has_model=False)
    assert [command for command in commands if not parse(command, scene)] == []


def test_config_shows_only_what_differs_from_the_defaults(app, repo, issue):
    app.ask(issue, "config")
    app.configure(repo, "respond_to: triage\nevaluation: {min_intent: 0.8}\n")
    app.ask(issue, "config")
    unchanged, changed = replies(issue)
    assert "every setting at its default" in unchanged
    assert "```yaml\nevaluation:\n  min_intent: 0.8\n```" in changed


def test_help_says_what_waits_for_this_person_and_this_config(app, hub, repo, issue):
    app.ask(issue, "help")
    app.ask(issue, "help", hub.triager)
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(issue, "help")
    app.configure(repo, "require_approval: true")
    app.ask(issue, "help")
    plain, for_a_triager, one_waits, all_wait = replies(issue)
    assert "With your role" in for_a_triager and "With your role" not in plain
    assert "wait for approval: `close_issue`" in one_waits
    assert "At once" in plain and "At once" not in all_wait


def test_help_leaves_out_what_the_app_has_no_permission_for(app, repo, pull):
    repo.installation.permissions = manifest.permissions(triage_only=True)
    app.ask(pull, "help")
    assert "`label bug`" in replies(pull)[0] and "merge" not in replies(pull)[0]
    assert "change the base" in replies(pull)[0] and "mark as draft" not in replies(pull)[0]


def test_help_offers_to_lift_a_hold(app, hub, repo, pull):
    hub.maintainer.create_label(repo, "hold")
    hub.maintainer.label(pull, "hold")
    app.ask(pull, "help")
    assert "`unhold`" in replies(pull)[0] and "`hold`" not in replies(pull)[0]


def test_a_slash_command_is_not_told_that_there_is_no_model(agent, hub, repo, pull):
    agent.configure(repo, "slash_commands: true")
    hub.maintainer.comment(pull, "/review")
    agent.settle()
    assert "start it with `@countersign`" in replies(pull)[0] and "set up" not in replies(pull)[0]
