"""Whether a request wants an answer is asked only where that decides what happens to the model's words."""

import pytest

from tests.core.workers.scripts import TRIAGE, answer
from tests.harness import replies
from tests.webapp.cli.shell import run

WORDS = "It is a crash on start."


@pytest.mark.parametrize(("allow", "speaks"), [("add_labels", False), ("add_issue_comment", True)])
def test_an_automation_is_asked_about_only_if_it_may_comment(agent, model, hub, repo, allow, speaks):
    entry = f"event: issues.opened, request: {TRIAGE}, preset: issue-triage, allow: {allow}"
    agent.configure(repo, f"automations: [{{{entry}}}]")
    model.script = [answer(WORDS)]
    issue = hub.stranger.open_issue(repo, "It crashes")
    agent.settle()
    assert [list(each.questions) for each in model.evaluations] == [["wants_answer"]] * speaks
    assert (len(model.chats), WORDS in "".join(replies(issue))) == (1, speaks)


def test_the_terminal_shows_the_words_without_asking(model, hub, repo, issue, tmp_path):
    hub.maintainer.push(repo, {".github/countersign.yml": "preset: issue-triage"})
    model.script = [answer(WORDS)]
    env = {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": hub.personal_token("maintainer")} | model.env()
    result = run(tmp_path, "ask", TRIAGE, "--repo", repo.full_name, "--number", issue.number, env=env)
    assert WORDS in result.stdout and model.evaluations == []
