"""The whole visible comment counts: a command stands only beside plain remarks."""

import time

import pytest

from tests.fake_model import Failure
from tests.harness import reactions, replies

UNSURE = {
    "    Assuming nobody objects,\n@countersign label wontfix": "lead in to the command",
    "Assuming nobody objects by Friday,\n@countersign label wontfix": "lead in to the command",
    "The syntax is:\r\n@countersign label wontfix": "lead in to the command",
    "## Example\n@countersign label wontfix": "lead in to the command",
    "Falls niemand widerspricht:\n@countersign label wontfix": "lead in to the command",
    "Regarding #66:\n@countersign label wontfix": "lead in to the command",
    "Which do you prefer?\n1. @countersign label wontfix\n2. @countersign label bug": "lead in to the command",
    "Do not run this yet.\n@countersign label wontfix": "may say no",
    "#66 is out of scope. @countersign label wontfix": "another thread",
    "@countersign label wontfix\n--\nassuming the reporter agrees": "a condition",
    "@countersign label wontfix. Actually no.": "take the command back",
    "@countersign label wontfix\n\nThanks,\nNot Yet": "another time",
    "@countersign label wontfix\n\nVi tar det sen.": "not clearly a plain remark",
    "> [!WARNING]\n> Do not run this.\n\n@countersign label wontfix": "lead in to the command",
}


def say(app, thread, text):
    comment = app.hub.maintainer.comment(thread, text)
    app.settle()
    return comment


@pytest.mark.parametrize(("text", "why"), UNSURE.items())
def test_an_unsure_command_waits_and_the_reply_says_why(app, repo, issue, text, why):
    say(app, issue, text)
    assert issue.labels == []
    assert why in replies(issue)[0]
    app.click(repo.check_runs[0])
    assert "wontfix" in issue.labels


@pytest.mark.parametrize("text", ["label bug if it happens again", "label bug?", "label bug, and explain the crash"])
def test_with_no_model_a_command_that_goes_on_is_offered(app, repo, issue, text):
    app.ask(issue, text)
    assert issue.labels == [] and repo.check_runs[0].buttons == ["approve", "reject"]


def test_the_check_run_shows_the_end_of_a_long_comment(app, repo, issue):
    app.ask(issue, f"label bug\n\n{'The parser drops the final byte. ' * 40}Only do it after the release.")
    assert "Only do it after the release." in repo.check_runs[0].summary


def test_a_command_that_only_reads_is_answered_and_says_what_it_left(app, issue):
    app.ask(issue, "status. Explain the crash.")
    assert "Nothing is running" in replies(issue)[0] and "Only the command was followed" in replies(issue)[0]


def test_the_config_cannot_let_an_unsure_command_run(agent, repo, issue):
    agent.configure(repo, "require_approval: {add_labels: false}")
    say(agent, issue, "The syntax is:\n@countersign label bug")
    assert issue.labels == [] and len(repo.check_runs) == 1


@pytest.mark.parametrize(
    "text",
    [
        "@countersign label bug\n\nThanks for the report, I can reproduce this.",
        "I can reproduce this on main (@countersign label bug).",
        "The flag never reaches the worker.\n\n@countersign label bug\n\ncc @octocat https://example.org/log",
        "@countersign label bug - nice catch!",
    ],
)
def test_a_command_stands_beside_plain_remarks_and_costs_no_model_call(agent, model, issue, text):
    comment = say(agent, issue, text)
    assert (issue.labels, reactions(comment), replies(issue)) == (["bug"], ["+1"], [])
    assert model.requests == []


def test_dictated_text_is_never_cut_short_at_a_remark(app, repo, issue):
    app.ask(issue, "comment: Fixed in 2.1.\n\nThe parser is faster too.")
    assert "did not understand" in replies(issue)[0] and len(replies(issue)) == 1


class TestWithAnEvaluator:
    TEXT = "Assuming nobody objects by Friday,\n@countersign label wontfix\n\nThanks."

    @pytest.mark.parametrize(("intent", "labels"), [(0.1, []), (0.9, ["wontfix"]), (Failure(400), [])])
    def test_it_judges_the_whole_comment(self, agent, model, repo, issue, intent, labels):
        model.judge = lambda state, key: intent if key == "intent" else None
        say(agent, issue, self.TEXT)
        assert issue.labels == labels and len(repo.check_runs) == (not labels)
        assert model.chats == []
        assert model.evaluations[0].state["request"] == self.TEXT.replace("@countersign ", "")

    def test_its_cost_is_charged_to_the_run(self, agent, issue):
        say(agent, issue, self.TEXT)
        assert agent.story().run.tokens > 0

    def test_a_run_that_is_cut_short_while_it_is_judged_is_not_lost(self, agent, model, issue):
        model.judge_delay = 30
        agent.hub.maintainer.comment(issue, self.TEXT)
        deadline = time.monotonic() + 30
        while not model.evaluations:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        model.judge_delay = 0
        agent.restart()
        agent.settle()
        assert issue.labels == ["wontfix"]

    def test_a_models_request_is_the_whole_comment(self, agent, model, issue):
        model.script = ["It is about a crash."]
        say(agent, issue, "Keep it to one line.\n\n@countersign summarize this")
        assert "Keep it to one line.\n\nsummarize this" in model.chats[0].messages[-1]["content"]
        assert model.evaluations[0].state["request"].startswith("Keep it to one line.")

    @pytest.mark.parametrize(
        "text",
        ["label bug. Explain the crash.", "label bug\nIf it is known, find the cause.", "status. Not the old ones."],
    )
    def test_a_further_request_goes_to_the_model(self, agent, model, issue, text):
        model.script = ["It crashes on start."]
        agent.ask(issue, text)
        assert text in model.chats[0].messages[-1]["content"]


SWEDISH_HEADERS = (
    "________________________________\nFrån: stranger ***@***.***>\nSkickat: den 4 januari 2027 10:02\n"
    "Till: acme/widgets ***@***.***>\nÄmne: Re: [acme/widgets] Fix the crash (PR #1)\n"
)


class TestApprove:
    @pytest.fixture
    def command(self, agent, repo, pull):
        agent.ask(pull, "merge")
        return f"@countersign approve {repo.check_runs[0].external_id}"

    @pytest.mark.parametrize("own_words", ["Do NOT merge this", "Thanks", ""])
    def test_a_copy_of_a_strangers_comment_approves_nothing(self, agent, pull, command, own_words):
        say(agent, pull, f"{own_words}\n\n{SWEDISH_HEADERS}\n{command}")
        assert not pull.merged and len(replies(pull)) == 1

    @pytest.mark.parametrize(
        "text",
        [
            "@octocat when you have reviewed it, reply with this:\n{}",
            "I can reproduce the crash on main.\n\n{}",
            "{}\n\nThe parser is much faster.",
            "{} and label bug",
            "{}\n\n> only after CI is green",
            "{}\n\n    but only after the release",
            "```\nafter Friday\n```\n{}",
            "Nej.\n\nAvsändare stranger ***@***.***\n\n{}",
        ],
    )
    def test_it_counts_only_as_the_whole_comment(self, agent, repo, pull, command, text):
        say(agent, pull, text.format(command))
        assert not pull.merged and pull.labels == [] and "approve" in repo.check_runs[0].buttons
        assert "Nothing was approved" in replies(pull)[1] and f"`{command}`" in replies(pull)[1]

    @pytest.mark.parametrize(
        "text",
        [
            "LGTM, thanks @writer!\n\n{}",
            "{}\n\nSkickat från min iPhone",
            "{}\n\nOn 4 Jan 2027 at 10:02, Octocat wrote:\n> Waiting",
            "{}\n\n> On 4 Jan 2027, at 10:02, Octocat wrote:\n>\n> Waiting",
            "{}\n\nMvh\nOctocat\n\n" + SWEDISH_HEADERS,
        ],
    )
    def test_courtesy_and_a_mail_tail_may_stand_beside_it(self, agent, pull, command, text):
        say(agent, pull, text.format(command))
        assert pull.merged

    @pytest.mark.parametrize(
        "text", ["{}\n\nThis is not ready yet.", "Do not merge this. {}", "@countersign cancel, I changed my mind"]
    )
    def test_a_rejection_may_give_its_reason(self, agent, repo, pull, command, text):
        say(agent, pull, text.format(command.replace("approve", "reject")))
        assert repo.check_runs[0].buttons == [] and not pull.merged

    def test_an_unsure_reject_rejects_nothing(self, agent, repo, pull, command):
        say(agent, pull, f"If you disagree, write:\n{command.replace('approve', 'reject')}")
        assert "Nothing was rejected" in replies(pull)[1] and "approve" in repo.check_runs[0].buttons


@pytest.mark.parametrize("label", ["won't fix: security", "needs review: security", "not-security", "blocked/security"])
def test_only_a_grouping_prefix_may_be_left_out(app, hub, repo, issue, label):
    hub.maintainer.create_label(repo, label)
    app.ask(issue, "label security")
    assert issue.labels == [] and f"Nearest: `{label}`" in replies(issue)[0]
