"""Each step of a request is a Celery task of its own."""

import pytest

from tasks.step import Step


@pytest.fixture
def steps(monkeypatch):
    """The names of the tasks that work on jobs from now on."""
    work_on, names = Step.work_on, []

    def noted(task, job_id, flow):
        names.append(task.name.removeprefix("countersign."))
        work_on(task, job_id, flow)

    monkeypatch.setattr(Step, "work_on", noted)
    return names


UPKEEP = {"fetch_missed_deliveries", "tidy", "offer_schedules", "survey_installation", "start_schedules", "route_event"}


@pytest.mark.parametrize(
    ("text", "way"),
    [
        ("label bug", ["route_mention", "carry_out"]),
        ("release notes", ["route_mention", "propose_slow_commands", "carry_out"]),
        ("cancel", ["route_mention", "decide_by_comment", "carry_out"]),
        ("what is this about?", ["route_mention", "acknowledge", "run_lead"]),
    ],
)
def test_the_way_of_a_request(agent, model, issue, steps, text, way):
    model.script = ["A crash."]
    agent.ask(issue, text)
    assert [name for name in steps if name not in UPKEEP] == way


def test_no_decision_rests_on_the_audit_log(app, repo, issue, pull):
    app.ask(issue, "label bug")
    app.ask(issue, "undo")
    app.ask(pull, "merge")
    app.sql("DELETE FROM trace")
    app.ask(issue, "undo")
    app.click(repo.check_runs[0])
    assert issue.labels == [] and pull.merged and len(repo.check_runs) == 1
