import threading

import pytest

from tests.core.workers.scripts import FINISH, LABEL, SEPARATELY, TRIAGE, answer, brief, rates, speakers, team
from tests.fake_model import Failure
from tests.harness import replies

READ = [("get_repository", {})]


@pytest.fixture(autouse=True)
def triage(model):
    model.judge = rates("issue-triage")


@pytest.mark.parametrize(
    ("budget", "named"),
    [
        ("turns: 3", "3 model turns"),
        ("tokens: 9000", "9,000 tokens"),
        ("dollars: 0.15", "$0.15"),
        ("dollars_per_day: 0.15", "this repository's limit of $0.15 a day"),
    ],
)
def test_a_looping_model_stops_at_a_limit_and_the_reply_lists_what_was_done(agent, model, repo, issue, budget, named):
    agent.configure(repo, f"budgets: {{{budget}}}")
    model.script = lambda messages, _: [LABEL] if len(messages) == 2 else READ
    agent.ask(issue, TRIAGE)
    [reply], run = replies(issue), agent.story().run
    assert named in reply and "**Done:** Add the label `bug`" in reply
    assert run.turns == len(model.chats) <= 6 and 0 < run.dollars <= 0.15 and f"{run.tokens:,} tokens" in reply


@pytest.mark.parametrize(
    ("ceiling", "fix"), [(2, "or raise `budgets.turns` in the config"), (1, "operator raise `ceilings.budgets.turns`")]
)
def test_the_fix_names_who_can_raise_the_limit(launch, model, repo, issue, ceiling, fix):
    app = launch(env=model.env() | model.evaluator_env(), policy=f"ceilings: {{budgets: {{turns: {ceiling}}}}}")
    app.configure(repo, "budgets: {turns: 1}")
    model.script = lambda *_: READ
    app.ask(issue, TRIAGE)
    assert fix in replies(issue)[0]


def test_the_deployments_day_binds_and_commands_still_work(launch, model, issue):
    app = launch(env=model.env() | model.evaluator_env(), policy="ceilings: {dollars_per_day: 0.01}")
    app.ask(issue, TRIAGE)
    app.ask(issue, "label bug")
    assert model.chats == [] and "this deployment's limit" in replies(issue)[0] and issue.labels == ["bug"]


def test_requests_an_hour_are_counted_for_each_person(agent, model, hub, repo, issue):
    agent.configure(repo, "budgets: {requests_per_hour: 1}")
    model.script = lambda *_: [FINISH]
    for person in (hub.maintainer, hub.maintainer, hub.writer):
        agent.ask(issue, TRIAGE, person)
    assert ["1 an hour" in reply for reply in replies(issue)] == [False, True, False]
    assert len(model.chats) == 2


def test_turns_are_counted_across_a_resume_and_waiting_takes_no_time(agent, model, repo, issue):
    agent.configure(repo, "budgets: {turns: 2}\nrequire_approval: true")
    model.script = lambda messages, _: [LABEL] if len(messages) == 2 else READ
    agent.ask(issue, TRIAGE)
    agent.sql("UPDATE runs SET deadline = deadline - 7200")
    agent.sql("UPDATE approvals SET created_at = created_at - 7200")
    agent.click(repo.check_runs[0])
    assert len(model.chats) == 2 and "2 model turns" in replies(issue)[-1]


def test_specialists_share_the_budget_and_finished_reports_are_given(agent, model, repo, pull):
    agent.configure(repo, "budgets: {turns: 5}")
    model.judge = rates("code-review")
    model.script = team(
        "api", brief("ui", depends_on=["api"]), specialist=lambda n, _: "No fault." if n == "api" else READ
    )
    agent.ask(pull, SEPARATELY)
    assert len(model.chats) == 5 and "5 model turns" in replies(pull)[0] and "No fault." in replies(pull)[0]


def test_default_budgets_allow_four_specialists_on_a_model_with_no_known_price(agent, model, hub, repo):
    line = "    total = total + weight(item) * 2  # of {}\n"
    pull = hub.writer.open_pull(repo, "Weights", files={f"src/{n}.py": line.format(n) * 125 for n in range(4)})
    together = threading.Barrier(4, timeout=20)

    def specialist(name, messages):
        together.wait()
        read = [("get_file_content", {"path": f"src/{len(messages) // 2}.py", "ref": pull.head_sha})]
        return read if len(messages) < 6 else "A finding. " * 150

    model.script, model.judge = team(*"abcd", specialist=specialist), rates("code-review")
    agent.ask(pull, SEPARATELY)
    assert len(model.chats) == 14 and agent.story().run.state == "done" and "completed" in replies(pull)[0]


@pytest.mark.parametrize("ending", ["", [FINISH]])
def test_an_empty_result_is_said(agent, model, issue, ending):
    model.script = [ending]
    agent.ask(issue, TRIAGE)
    assert "Nothing was done: the model ended without a result" in replies(issue)[0]


def test_a_model_that_refuses_is_asked_once_and_one_that_was_down_again(agent, model, issue):
    model.script = [Failure(401, "Bad key sk-123"), Failure(503), answer("Back.")]
    agent.ask(issue, "what is this?")
    agent.ask(issue, "what is this?")
    refused, answered = replies(issue)
    assert "MODEL_FAILED" in refused and "sk-123" not in refused and "Back." in answered
    assert agent.story().run.turns == 1


def test_the_deadline_closes_a_run_whose_worker_died(agent, model, hub, issue):
    model.script, model.delay = lambda *_: READ, 60
    hub.maintainer.comment(issue, f"@countersign {TRIAGE}")
    hub.wait_for(lambda: model.chats, 30)
    agent.restart(working=False)
    agent.sql("UPDATE runs SET deadline = 1")
    agent.restart()
    agent.settle()
    assert len(model.chats) == 1 and "600 seconds" in replies(issue)[0]


def test_cancel_hangs_up_on_a_model_call(agent, model, hub, issue):
    def script(messages, _):
        model.delay = 300
        return [LABEL] if len(messages) == 2 else [("close_issue", {})]

    model.script = script
    hub.maintainer.comment(issue, f"@countersign {TRIAGE}")
    hub.wait_for(lambda: len(model.chats) == 2, 30)
    agent.ask(issue, "cancel")
    [reply] = replies(issue)
    assert "Cancelled run" in reply and "Add the label `bug`" in reply
    assert (issue.state, len(model.chats)) == ("open", 2)


def test_cancel_stops_specialists(agent, model, hub, pull):
    lead = team("api", brief("ui", depends_on=["api"]))

    def script(messages, tools):
        model.delay = 300
        return lead(messages, tools)

    model.script, model.judge = script, rates("code-review")
    hub.maintainer.comment(pull, f"@countersign {SEPARATELY}")
    hub.wait_for(lambda: len(model.chats) == 2, 30)
    agent.ask(pull, "cancel")
    assert speakers(model) == ["lead", "api"] and len(replies(pull)) == 1
