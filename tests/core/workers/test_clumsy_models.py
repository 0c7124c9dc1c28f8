"""Slips that a model makes, and what it or the thread is told of them."""

from tests.core.workers.scripts import FINISH, answer, published, rates
from tests.core.workers.test_reviewing import review, script


def test_an_answer_given_as_a_comment_and_as_closing_words_is_posted_once(agent, model, hub, issue):
    words = "Set `debug` to true."
    model.script, model.judge = [[("add_issue_comment", {"body": words}), *answer(words)]], rates("issue-triage")
    agent.ask(issue, "answer their question")
    assert published(hub).count(words) == 1


def test_a_second_review_does_not_repeat_a_finding_that_has_no_thread(agent, model, hub, repo, pull):
    outside = {"path": "README.md", "line": 1, "body": "This no longer describes the fix."}
    for edits in ({"src/fix.py": "fixed = 2\n"}, {"README.md": "Changed.\n"}):
        hub.writer.push(pull, edits)
        script(model, [review(outside), FINISH])
        agent.ask(pull, "review this")
    assert len(pull.reviews) == 2 and published(hub).count(outside["body"]) == 1


def test_a_search_for_several_lines_says_why_it_cannot_match(agent, model, issue):
    model.script, model.judge = [[("search_code", {"query": "def\nreturn"})], [FINISH]], rates("repo-explorer")
    agent.ask(issue, "where is the widget defined?")
    assert "within one line" in model.chats[-1].messages[-1]["content"]
