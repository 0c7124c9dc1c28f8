"""The main jobs, from webhook to end state."""

from tests.core.workers.scripts import FINISH, answer, prompt, rates
from tests.harness import BOT, replies


def test_a_fix_becomes_a_pull_request_after_one_approval(agent, model, hub):
    repo = hub.add_repo("acme/sums", files={"src/sums.py": "def add(a, b):\n    return a - b\n"})
    issue = hub.stranger.open_issue(repo, "Wrong sums", "See src/sums.py.")
    edit = {"path": "src/sums.py", "old": "a - b", "new": "a + b"}
    change = {"branch": "sums", "message": "Add", "edits": [edit], "pull_request": {"title": "Fix", "body": "Fixes #1"}}
    model.script, model.judge = [[("edit_files", change), FINISH]], rates("pr-author")
    agent.ask(issue, "fix this and open a pull request")
    assert "return a - b" in prompt(model.chats[0])
    assert "+    return a + b" in repo.check_runs[0].summary and "sums" not in repo.branches
    agent.click(repo.check_runs[0])
    [pull] = repo.pulls
    assert (pull.author, pull.head, pull.base) == (BOT, "sums", "main")
    assert "a + b" in repo.read("src/sums.py", "sums") and "a - b" in repo.read("src/sums.py")


def test_a_ci_failure_is_explained_and_run_again(agent, model, hub, pull):
    run = hub.ci.run(pull, jobs={"test": ("failure", "collecting\n" * 500 + "Error: the registry timed out\n")})
    model.script = [[("rerun_workflow_run", {"run_id": run.id}), *answer("The registry was down.")]]
    model.judge = rates("ci-ops")
    agent.ask(pull, "why is CI red? If it is only flaky, run it again")
    assert "the registry timed out" in prompt(model.chats[0]) and str(run.id) in prompt(model.chats[0])
    assert "The registry was down." in replies(pull)[0] and run.attempt == 2


def test_a_release_is_cut_after_approval(agent, model, hub, repo, issue, pull):
    hub.maintainer.release(repo, "v1.0.0")
    hub.maintainer.merge(pull)
    model.script = [[("create_release", {"tag": "v1.0.1", "body": f"Fix the crash (#{pull.number})"}), FINISH]]
    model.judge = rates("release-manager")
    agent.ask(issue, "cut the next patch release")
    assert "v1.0.0" in prompt(model.chats[0]) and "Fix the crash" in prompt(model.chats[0])
    assert len(repo.releases) == 1
    agent.click(repo.check_runs[0])
    assert repo.tags["v1.0.1"] == repo.branches["main"] and "Fix the crash" in repo.releases[-1].body
