"""Servers spell the end of an answer in many ways. Only an answer that is known to be whole is used."""

import json

from tests.core.workers.scripts import FINISH, LABEL, TRIAGE, published
from tests.fake_model import Failure
from tests.harness import replies


def ending_in(reason):
    call = {"id": "c", "type": "function", "function": {"name": "add_labels", "arguments": '{"labels": ["bug"]}'}}
    message = {"role": "assistant", "content": "The cause is tha", "tool_calls": [call]}
    choice = {"index": 0, "finish_reason": reason, "message": message}
    completion = {"id": "x", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    return Failure(200, body=json.dumps(completion).encode())


def test_a_turn_with_a_bad_or_unknown_ending_is_not_used(agent, model, hub, repo):
    agent.configure(repo, "preset: issue-triage")
    broken = dict.fromkeys(["error", "abort", "insufficient_system_resource", "unheard_of"], "broke off")
    others = {"model_length": "cut off", "MAX_TOKENS": "cut off", "SAFETY": "content filter"}
    for reason, words in (broken | others).items():
        issue = hub.stranger.open_issue(repo, reason)
        model.script = [ending_in(reason), ending_in(reason)]
        agent.ask(issue, TRIAGE)
        assert issue.labels == [] and words in replies(issue)[-1], reason
    assert "The cause is tha" not in published(hub)


def test_a_good_ending_counts_in_any_spelling(agent, model, hub, repo):
    agent.configure(repo, "preset: issue-triage")
    for reason in (None, "eos", "eos_token", "end_turn", "STOP", "stop_sequence", "tool_use", "TOOL_CALL", "COMPLETE"):
        issue = hub.stranger.open_issue(repo, "It crashes")
        model.script = [ending_in(reason), [FINISH]]
        agent.ask(issue, TRIAGE)
        assert issue.labels == ["bug"], reason


def test_the_evaluator_may_tag_its_code_block_in_any_way(launch, model, hub, repo):
    app = launch(env=model.env())
    app.configure(repo, "preset: issue-triage")
    for form in ("```JSON\n%s\n```\n", "``` Json5\n%s\n```", "```json%s```", "```\n%s\n```"):
        issue = hub.stranger.open_issue(repo, "It crashes")
        model.judge_text = form
        model.script = [[LABEL, FINISH]]
        app.ask(issue, TRIAGE)
        assert issue.labels == ["bug"], form
