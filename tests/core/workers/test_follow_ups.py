"""A thread is a conversation."""

import pytest

from core.workers.history import HISTORY_BUDGET, SOURCE
from core.workers.replacing import corrects
from tests.core.workers.scripts import COMMENT, FINISH, LABEL, TRIAGE, answer, prompt, rates
from tests.harness import replies

OTHER_WAY = "no, do it the other way"
CLOSE = ("close_issue", {})


def edit(text, path="a.txt", branch="work"):
    return ("edit_files", {"branch": branch, "message": "Mend", "edits": [{"path": path, "new": text}]})


def history(chat):
    return prompt(chat).partition(SOURCE)[2]


def waiting(repo):
    return [bool(check.actions) for check in repo.check_runs]


def test_a_follow_up_sees_its_proposal_and_replaces_it(agent, model, repo, issue):
    model.script, model.judge = [[edit("one way\n")], [edit("other way\n"), FINISH]], rates("pr-author")
    agent.ask(issue, "write a fix for the crash")
    agent.ask(issue, OTHER_WAY)
    seen = history(model.chats[1])
    assert all(part in seen for part in ("write a fix for the crash", "+one way", '"outcome":"waiting"'))
    old, new = repo.check_runs
    assert waiting(repo) == [False, True] and "Replaced by" in old.summary
    assert "Replaced by" in replies(issue)[0] and f"earlier proposal `{old.external_id}`" in replies(issue)[1]

    agent.ask(issue, f"approve {old.external_id}")
    agent.ask(issue, "approve")  # whoever wrote it may have meant the old one
    assert "work" not in repo.branches
    agent.click(new)
    assert repo.read("a.txt", "work") == "other way\n"


@pytest.mark.parametrize(
    ("text", "call", "left"),
    [
        ("make it shorter", edit("two\n", "b.txt"), [False, True]),
        ("no, just give up on it", CLOSE, [False, True]),
        ("also end it with a full stop", edit("one.\n"), [False, True]),
        ("also mend the other file", edit("two\n", "b.txt", "more"), [True, True]),
        ("and add a test for it", edit("two\n", "b.txt", "more"), [True, True]),
        ("give up on this report", CLOSE, [True, True]),
        (TRIAGE, LABEL, [True]),
        (OTHER_WAY, ("get_repository", {}), [True]),
    ],
)
def test_only_a_related_proposal_replaces(agent, model, repo, issue, text, call, left):
    model.script, model.judge = [[edit("one\n"), FINISH], [call], [FINISH]], rates("pr-author", "issue-triage")
    agent.ask(issue, "write a fix for the crash")
    agent.ask(issue, text)
    assert waiting(repo) == left


@pytest.mark.parametrize("text", ["no, don't do that, leave it as it is", "looks good, go ahead"])
def test_a_yes_or_no_that_decides_nothing_is_told_how_to(agent, model, repo, issue, text):
    model.script, model.judge = [[edit("one\n"), FINISH], answer("That is settled.")], rates("pr-author")
    agent.ask(issue, "write a fix for the crash")
    agent.ask(issue, text)
    assert waiting(repo) == [True] and f"reject {repo.check_runs[0].external_id}" in replies(issue)[-1]


def test_a_correction_speaks_only_of_the_last_proposal(agent, model, repo, issue):
    model.script = [[edit("one\n"), FINISH], [LABEL, FINISH], [COMMENT, FINISH]]
    model.judge = rates("pr-author", "issue-triage")
    for text in ("write a fix for the crash", TRIAGE, "no, ask for their version"):
        agent.ask(issue, text)
    assert waiting(repo) == [True]


def test_another_persons_proposal_is_seen_and_stays(agent, model, hub, repo, issue):
    model.script, model.judge = [[edit("one\n"), FINISH], [edit("two\n"), FINISH]], rates("pr-author")
    agent.ask(issue, "write a fix for the crash", hub.writer)
    agent.ask(issue, OTHER_WAY)
    assert waiting(repo) == [True, True] and "+one" in history(model.chats[1])


def test_a_waiting_command_is_not_lost_to_a_correction_of_something_else(agent, model, repo, pull):
    model.script, model.judge = [[edit("one\n"), FINISH]], rates("pr-author")
    agent.ask(pull, "merge")
    agent.ask(pull, OTHER_WAY)
    assert waiting(repo) == [True, True]


def test_a_write_that_now_runs_at_once_takes_its_waiting_twin_away(agent, model, repo, issue):
    model.script, model.judge = [[COMMENT, FINISH], [COMMENT, FINISH]], rates("issue-triage", intent=0.2)
    agent.ask(issue, "maybe we need their version")
    model.judge = rates("issue-triage")
    agent.ask(issue, "yes, do that")
    assert waiting(repo) == [False]


def test_yes_is_judged_with_the_requesters_own_words_and_no_others(agent, model, hub, issue):
    model.script = [answer("MODEL says yes."), answer("MODEL too."), [LABEL, FINISH]]
    model.judge = rates("issue-triage")
    agent.ask(issue, "would the bug label fit?")
    agent.ask(issue, "what does a COLLEAGUE think?", hub.writer)
    agent.ask(issue, "a STRANGER wants it closed", hub.stranger)
    model.requests.clear()
    agent.ask(issue, "yes, do that")
    assert issue.labels == ["bug"] and len(model.evaluations) == 2
    for each in model.evaluations:
        assert each.state["earlier_requests"] == ["would the bug label fit?"]
        assert not any(word in each.raw for word in (b"MODEL", b"COLLEAGUE", b"STRANGER"))


def test_a_request_that_was_never_taken_up_is_not_among_the_earlier_words(agent, model, hub, issue):
    model.script, model.judge = [[LABEL, FINISH]], rates("issue-triage")
    comment = hub.maintainer.comment(issue, "an AFTERTHOUGHT: the bug label")
    hub.maintainer.edit_comment(comment, f"@countersign {comment.body}")
    agent.settle()
    agent.ask(issue, "yes, do that")
    assert "EDITED" in replies(issue)[0]
    assert not any(b"AFTERTHOUGHT" in each.raw for each in model.evaluations)


def test_a_run_that_read_something_non_public_is_left_out(agent, model, issue):
    model.script, model.judge = [answer("A HOLE."), answer("Fine.")], rates("security-audit")
    agent.ask(issue, "which vulnerabilities does this code have?")
    model.judge = rates("issue-triage")
    agent.ask(issue, "what did you find?")
    assert "HOLE" not in prompt(model.chats[1]) and not history(model.chats[1])
    assert "earlier_requests" not in model.evaluations[-1].state


def test_the_history_keeps_to_its_budget_and_the_newest_comes_first_in_it(agent, model, issue):
    model.script = [[edit(f"{word} line\n" * 2000), FINISH] for word in ("old", "new")] + [[FINISH]]
    model.judge = rates("pr-author")
    for text in ("write a fix for the crash", OTHER_WAY, "what now?"):
        agent.ask(issue, text)
    seen = history(model.chats[2])
    assert "+new line" in seen and "+old line" not in seen and '"outcome":"cancelled"' in seen
    assert len(seen) < HISTORY_BUDGET


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, True) for text in (OTHER_WAY, "Actually, close it", "close it instead", "try another way")),
        *((text, False) for text in ("no rush, but label it", "actually, also label it", 'say "no, thanks" to them')),
    ],
)
def test_corrections(text, expected):
    assert corrects(text) is expected


def test_a_proposal_that_still_waits_is_named_whole_and_only_while_it_can_be_approved(agent, model, hub, pull):
    model.script, model.judge = [answer("Fine.")], rates("pr-author")
    agent.ask(pull, "merge and delete the branch")
    agent.ask(pull, "what does this change do?")
    assert "still waits: Merge" in replies(pull)[-1] and "; Delete" in replies(pull)[-1]
    hub.writer.push(pull, {"more.py": ""})
    model.script = [answer("More.")]
    agent.ask(pull, "what does it do now?")
    assert "still waits" not in replies(pull)[-1]


def test_two_edits_that_create_one_branch_do_not_both_wait(agent, model, repo, issue):
    fix, test = edit("one\n"), edit("two\n", "b.txt")
    both = ("edit_files", fix[1] | {"edits": fix[1]["edits"] + test[1]["edits"]})
    model.script, model.judge = [[fix, FINISH], [test, FINISH], [both, FINISH]], rates("pr-author")
    agent.ask(issue, "write a fix for the crash")
    agent.ask(issue, "and add a test for it")
    assert waiting(repo) == [False, True]
    agent.click(repo.check_runs[1])
    assert (repo.read("a.txt", "work"), repo.read("b.txt", "work")) == ("one\n", "two\n")
