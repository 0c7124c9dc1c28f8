"""A model on one's own server, which is not known to think until it does."""

from tests.core.workers.scripts import FINISH, LABEL, TRIAGE, answer
from tests.fake_model import Failure
from tests.harness import replies


def test_it_is_cut_off_in_one_run_only_and_no_reply_says_so(agent, model, hub, repo):
    agent.configure(repo, "preset: issue-triage")
    model.thinking = 12_000
    for _ in range(2):
        issue = hub.stranger.open_issue(repo, "It crashes")
        model.script = [[LABEL, *answer("It is a bug.")]]
        agent.ask(issue, "what kind of issue is this? Label it to match")
        assert issue.labels == ["bug"] and "cut off" not in "".join(replies(issue))
    assert [chat.max_tokens > 12_000 for chat in model.chats] == [False, True, True]


def test_a_server_that_refuses_the_larger_limit_gets_the_usual_one_again(agent, model, repo, issue):
    agent.configure(repo, "preset: issue-triage")
    model.thinking = 12_000
    model.script = [Failure(400, "max_tokens is too large.")]
    agent.ask(issue, TRIAGE)
    model.thinking = 0
    model.script = [[LABEL, FINISH]]
    agent.ask(issue, TRIAGE)
    assert model.chats[-1].max_tokens == 8192


def test_where_the_budget_left_no_room_the_reply_names_the_budget(agent, model, repo, issue):
    agent.configure(repo, "preset: issue-triage\nbudgets: {dollars: 1}")
    model.thinking = 20_000
    agent.ask(issue, TRIAGE)
    assert "limit of $1.00" in replies(issue)[0] and "budgets.dollars" in replies(issue)[0]
