"""A project's own commands, as a maintainer uses them."""

import pytest

from core.commands import shortcuts
from core.commands.grammar import Scene, parse
from core.config.parse import effective_config
from core.domain.call import Call
from core.domain.config import Policy
from core.domain.shortcut import Shortcut
from core.errors import Problem
from tests.harness import reactions, replies

CONFIG = """
shortcuts:
  needs-repro: 'label needs-repro and comment "Thanks, {author}. Please read https://example.org/repro."'
  close: close as not planned and label wontfix
  ship: squash and merge
  escalate: '@countersign comment "Over to @octocat."'
  broken: frobnicate the widget
"""


@pytest.fixture
def repo(hub, repo):
    for label in ("needs-repro", "wontfix"):
        if not repo.find_label(label):
            hub.maintainer.create_label(repo, label)
    hub.maintainer.push(repo, {".github/countersign.yml": CONFIG})
    return repo


def config(text):
    return effective_config(text.encode(), Policy())


def test_a_saved_reply(app, issue):
    comment = app.ask(issue, "needs-repro")
    [reply] = replies(issue)
    assert reply.startswith("Thanks, @stranger. Please read https://example.org/repro.")
    assert issue.labels == ["needs-repro"] and reactions(comment) == ["+1"]


def test_a_mention_that_stands_in_the_config_notifies(app, hub, issue):
    app.ask(issue, "escalate", hub.triager)
    assert replies(issue)[0].startswith("Over to @octocat.")


def test_it_outranks_the_built_in_command_and_can_use_it(app, issue):
    app.ask(issue, "please close this")
    assert (issue.state, issue.state_reason, issue.labels) == ("closed", "not_planned", ["wontfix"])


def test_what_is_risky_still_waits_and_so_does_what_is_unsure(app, repo, issue, pull):
    app.ask(pull, "ship")
    app.ask(issue, "needs-repro if nobody objects")
    assert not pull.merged and issue.labels == [] and len(repo.check_runs) == 2


def test_a_sentence_that_is_no_command_is_named_and_never_goes_to_the_model(agent, model, issue):
    agent.ask(issue, "broken")
    assert "The shortcut `broken` is not made of commands" in replies(issue)[0] and not model.requests


def test_help_lists_them_and_config_names_the_broken_one(app, issue):
    app.ask(issue, "help")
    app.ask(issue, "config")
    helped, configured = replies(issue)
    assert "- `ship`: `squash and merge`" in helped
    assert "The shortcut `broken`" in configured and "The shortcut `ship`" not in configured


def test_an_automation_can_use_one(app, hub, repo):
    entry = "automations: [{event: issues.opened, request: needs-repro, allow: [add_labels, add_issue_comment]}]"
    app.configure(repo, CONFIG + entry)
    issue = hub.stranger.open_issue(repo, "It crashes")
    app.settle()
    assert issue.labels == ["needs-repro"] and replies(issue)[0].startswith("Thanks, @stranger.")


SCENE = Scene(
    1, False, "ann", "bob", lambda: ["bug", "needs-repro"], shortcuts={"needs-repro": Shortcut(do="label needs-repro")}
)
SHORTCUT = Call("shortcut", {"name": "needs-repro"})


@pytest.mark.parametrize(
    "words",
    ["Needs Repro", "/needs-repro", "`needs-repro` please", "needs_repro!", "reply with the needs-repro saved reply"],
)
def test_the_name_as_people_type_it(words):
    assert parse(words, SCENE) == [SHORTCUT]


def test_beside_other_commands():
    assert parse("assign me and needs-repro", SCENE)[1:] == [SHORTCUT]
    assert parse("label bug and needs-repro", SCENE) == [
        Call("add_labels", {"number": 1, "labels": ["bug", "needs-repro"]})
    ]
    assert parse("needs-repro?", SCENE) is None
    assert parse("assign #2 to me and needs-repro", SCENE) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{Approve: label bug}", "controls the app"),
        ("{/cancel: label bug}", "controls the app"),
        ("{a-b: close, /a-b: reopen}", "same"),
        ("{'what?': close}", "cannot be the name"),
        ("{claim: {do: assign me, who: everyone}}", "is not a choice for `who`"),
        ("{claim: {who: anyone}}", "is missing"),
    ],
)
def test_a_mistake_in_the_file_is_named(text, cause):
    with pytest.raises(Problem, match=cause):
        config(f"shortcuts: {text}")


@pytest.mark.parametrize(
    ("shortcut", "cause"),
    [
        ("label good first issue and help wanted", None),
        ("mark as needs more info and assign {author}", None),
        ("squash and merge the PR", None),
        ("{do: re-run failed checks, who: author}", None),
        ("explain the crash", "not made of commands"),
        ("approve", "controls the app"),
        ("{do: merge, who: author}", "covers only what happens at once"),
        ("{do: 'close #2', who: anyone}", "covers only what happens at once"),
    ],
)
def test_each_sentence_is_checked_without_a_repository(shortcut, cause):
    causes = [problem.cause for problem in shortcuts.mistakes(config(f"shortcuts:\n  name: {shortcut}"))]
    assert causes == [] if cause is None else cause in causes[0]
