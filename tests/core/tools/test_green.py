import pytest

from core.tools.green import judge


def check(conclusion, suite=1):
    return {"id": suite, "name": "test", "conclusion": conclusion, "check_suite": {"id": suite}}


def workflow(status, conclusion, suite=1):
    about = {"name": "CI", "workflow_id": 5, "event": "pull_request"}
    return {"id": suite, "check_suite_id": suite, "status": status, "conclusion": conclusion, **about}


@pytest.mark.parametrize("status", ["queued", "waiting", "pending", "requested", "in_progress", "action_required"])
def test_a_workflow_without_jobs_is_unfinished(status):
    assert judge([check("success")], [], [workflow(status, None, suite=2)], set()).unfinished == ["CI"]


def test_a_workflow_that_could_not_start_has_failed():
    assert judge([], [], [workflow("completed", "startup_failure")], set()).failed == ["CI"]


def test_a_required_check_that_never_reported_is_unfinished():
    assert judge([check("success")], [], [], {"test", "lint"}).unfinished == ["lint"]


def test_only_the_latest_run_of_a_workflow_counts():
    workflows = [workflow("completed", "success", suite=2), workflow("completed", "cancelled")]
    checks = judge([check("cancelled"), check("success", suite=2)], [], workflows, set())
    assert (checks.failed, checks.unfinished, checks.has_success) == ([], [], True)


@pytest.mark.parametrize("new_run", ["skipped", "success"])
def test_a_later_run_that_skips_a_job_hides_neither_its_failure_nor_that_it_still_runs(new_run):
    again = workflow("completed", new_run, suite=2)
    failed = judge([check("failure"), check("skipped", suite=2)], [], [workflow("completed", "failure"), again], set())
    running = judge([check(None), check("skipped", suite=2)], [], [workflow("in_progress", None), again], set())
    assert failed.failed == ["test"] and "test" in running.unfinished
