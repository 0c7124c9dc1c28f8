"""The configs of docs/replacing-your-bots.md load, and do what the page says with no model."""

import re
from pathlib import Path

import pytest

from core.commands.grammar import Scene, parse
from core.config.parse import effective_config
from core.domain.config import Policy
from tests.core.flows.automations.test_schedules import age
from tests.harness import replies

PAGE = (Path(__file__).parents[1] / "docs/replacing-your-bots.md").read_text(encoding="utf-8")
CONFIGS = dict(re.findall(r"^## (.*?)\n.*?^```yaml\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
LABELS = ["waiting-on-author", "waiting-on-review"]


@pytest.mark.parametrize("bot", ["A merger", "A backporter", "A labeler", "A stale bot", "Prow and triagebot"])
def test_each_config_loads_and_its_requests_are_commands(bot):
    automations = effective_config(CONFIGS[bot].encode(), Policy()).automations
    scene = Scene(number=1, is_pull=True, sender="app", author="octocat", labels=lambda: LABELS, has_model=False)
    assert automations
    assert all(parse(automation.request, scene) for automation in automations)


def test_the_mergers_label_asks_for_one_approval(app, hub, repo, pull):
    app.configure(repo, CONFIGS["A merger"])
    hub.maintainer.label(pull, "automerge")
    app.settle()
    app.click(repo.check_runs[0])
    assert len(app.rows("SELECT id FROM orders")) == 1
    assert not pull.merged


def test_one_entry_backports_to_each_labelled_branch(app, hub, repo, pull):
    for branch in ("1.x", "2.x"):
        hub.maintainer.push(repo, {"version": branch}, branch)
    app.configure(repo, CONFIGS["A backporter"])
    other = hub.writer.open_pull(repo, "Not for backporting")
    hub.maintainer.label(pull, "backport 1.x", "backport 2.x")
    hub.maintainer.merge(pull, "squash")
    hub.maintainer.merge(other, "squash")
    app.settle()
    [check] = repo.check_runs
    app.click(check)
    assert sorted(each.base for each in repo.pulls if each.state == "open") == ["1.x", "2.x"]
    assert replies(other) == []


def test_a_label_after_the_merge_proposes_the_backport_and_a_comment_does_so_again(app, hub, repo, pull):
    hub.maintainer.push(repo, {"version": "1"}, "1.x")
    app.configure(repo, CONFIGS["A backporter"])
    hub.maintainer.merge(pull, "squash")
    app.settle()
    hub.maintainer.label(pull, "backport 1.x")
    app.settle()
    app.click(repo.check_runs[0], "reject")
    app.ask(pull, "backport")
    app.click(repo.check_runs[1])
    assert [each.base for each in repo.pulls if each.state == "open"] == ["1.x"]


def test_the_stale_bot_gives_pull_requests_fewer_days(app, hub, repo, issue, pull):
    hub.maintainer.create_label(repo, "stale")
    older = hub.stranger.open_issue(repo, "Older")
    for thread, days in ((issue, 40), (pull, 40), (older, 70)):
        age(thread, days)
    app.configure(repo, CONFIGS["A stale bot"])
    app.settle()
    assert [thread.labels for thread in (issue, pull, older)] == [[], ["stale"], ["stale"]]
    assert "14 more days" in replies(pull)[0]
    assert replies(older)[0].startswith("Is this still a problem?")


def test_a_label_sends_a_question_to_the_forum(app, hub, repo, issue):
    app.configure(repo, CONFIGS["Acting on a label"])
    hub.maintainer.label(issue, "support")
    app.settle()
    [reply] = replies(issue)
    assert reply.startswith("@stranger, please ask this in the forum.")
    assert (issue.state_reason, issue.locked) == ("not_planned", True)
