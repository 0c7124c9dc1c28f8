"""A request that its sender has edited or deleted since lends no authority, and is not shown to a model."""

import pytest

from tests.core.workers.scripts import FINISH, LABEL, answer, prompt, rates


def earlier_requests(model):
    return model.evaluations[-1].state.get("earlier_requests")


@pytest.mark.parametrize("new_body", [None, "@countersign would the docs label fit?", "> @countersign would BUG fit?"])
def test_it_ends_the_earlier_words(agent, model, hub, issue, new_body):
    model.script = [answer("Yes."), answer("Yes."), answer("Yes."), [LABEL, FINISH]]
    model.judge = rates("issue-triage")
    agent.ask(issue, "should it be closed?")
    withdrawn = agent.ask(issue, "would BUG fit?")
    agent.ask(issue, "is it a crash?")
    if new_body is None:
        hub.maintainer.delete_comment(withdrawn)
    else:
        hub.maintainer.edit_comment(withdrawn, new_body)
    agent.ask(issue, "yes, do that")
    assert earlier_requests(model) == ["is it a crash?"]
    assert '"request":"(since edited or deleted' in prompt(model.chats[-1])


def test_a_deletion_counts_until_the_write_is_judged(agent, model, hub, issue):
    model.script = [answer("Yes.")]
    model.judge = rates("issue-triage")
    withdrawn = agent.ask(issue, "would the bug label fit?")

    def delete_first(messages, tools):
        hub.maintainer.delete_comment(withdrawn)
        return [LABEL, FINISH]

    model.script = delete_first
    agent.ask(issue, "yes, do that")
    assert earlier_requests(model) is None


def test_a_slash_command_and_an_edit_that_changes_no_word_still_count(agent, model, hub, repo, issue):
    agent.configure(repo, "slash_commands: true")
    model.script = [answer("Yes."), [LABEL, FINISH]]
    model.judge = rates("issue-triage")
    hub.maintainer.comment(issue, "/assign")
    touched = agent.ask(issue, "would the bug label fit?")
    hub.maintainer.edit_comment(touched, f"{touched.body}\n\n<!-- a note -->")
    agent.ask(issue, "yes, do that")
    assert len(earlier_requests(model)) == 2


def test_a_private_run_is_not_passed_over_since_it_may_take_an_order_back(agent, model, issue):
    model.script = [answer("Yes."), answer("A hole."), [LABEL, FINISH]]
    for text, preset in [
        ("would the bug label fit?", "issue-triage"),
        ("forget the label, is this exploitable?", "security-audit"),
        ("yes, do that", "issue-triage"),
    ]:
        model.judge = rates(preset)
        agent.ask(issue, text)
    assert earlier_requests(model) is None


def test_a_line_for_another_bot_is_no_edit(agent, model, hub, repo, issue):
    agent.configure(repo, "slash_commands: true")
    model.script = [answer("Yes."), [LABEL, FINISH]]
    model.judge = rates("issue-triage")
    agent.ask(issue, "would the bug label fit?")
    hub.maintainer.comment(issue, "/ok-to-frobnicate\n/assign")
    agent.ask(issue, "yes, do that")
    assert len(earlier_requests(model)) == 2 and "since edited" not in prompt(model.chats[-1])


def test_a_click_on_undo_has_no_comment_to_lose(agent, model, repo, issue):
    agent.configure(repo, "require_approval: {close_issue: true}")
    agent.ask(issue, "close")
    agent.click(repo.check_runs[0])
    agent.click(repo.check_runs[0], "undo")
    click = agent.story().run
    click.request.at = int(click.request.at)  # as a comment's time is, so that the next one is not taken to be earlier
    agent.sql("UPDATE runs SET request = :request WHERE id = :id", request=click.request.json(), id=click.id)
    model.script = [answer("It was undone.")]
    agent.ask(issue, "why is this open?")
    assert '"request":"undo"' in prompt(model.chats[-1])
