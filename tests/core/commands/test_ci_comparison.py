"""A CI diagnosis says how a job does on the base branch and on re-runs, and sees the change."""

import pytest

from core.tools.ci_comparison import named_in
from tests.harness import replies

RED = {"test": ("failure", 'File "/home/runner/work/widgets/src/fix.py", line 1\nError: boom\n')}
GREEN = {"test": ("success", "Fine.\n")}


@pytest.mark.parametrize(("jobs", "sentence"), [(RED, "It also fails on `main`."), (GREEN, "It passes on `main`.")])
def test_a_failure_is_compared_with_the_base_branch(app, hub, repo, pull, jobs, sentence):
    hub.ci.run(repo, jobs)
    hub.maintainer.push(repo, {"later.txt": "x\n"})
    hub.ci.run(repo, {"test": (None, "")})  # the latest commit's is still running
    hub.ci.run(pull, RED)
    app.ask(pull, "why is CI failing?")
    [reply] = replies(pull)
    assert sentence in reply and "this pull request changes: `src/fix.py`." in reply


@pytest.mark.parametrize(
    ("tries", "sentence"),
    [
        ([RED, GREEN], "passed on a re-run, so perhaps flaky: `test`."),
        ([GREEN, RED], "It passed on this same commit before"),
        ([RED, RED], "It has failed 2 times on this commit."),
    ],
)
def test_other_tries_on_the_same_commit_are_told(app, hub, pull, tries, sentence):
    for jobs in tries:
        hub.ci.run(pull, jobs)
    app.ask(pull, "why is CI failing?")
    assert sentence in replies(pull)[0] and "`main`" not in replies(pull)[0]


def test_the_default_branch_is_not_compared_with_itself(app, hub, repo, issue):
    hub.ci.run(repo, RED)
    app.ask(issue, "why is CI failing?")
    assert "boom" in replies(issue)[0] and "also fails" not in replies(issue)[0]


def test_a_log_names_a_path_only_whole():
    log = [r"D:\a\w\src\a.py(3): error", "in src/data.py.", "at xsrc/b.py:1"]
    assert named_in(log, ["src/a.py", "src/b.py", "src/data.py", "a.p"]) == ["src/a.py", "src/data.py"]
