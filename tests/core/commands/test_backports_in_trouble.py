"""A backport whose step dies, is refused halfway, or has too much to do."""

import pytest

from core.flows.snapshot_upkeep import SnapshotUpkeep
from core.github.client import Client
from core.tools.cherry_pick import histogram, objects
from sandbox import git
from tests.core.commands import test_backports
from tests.core.commands.test_backports import BRANCH, OLD, TEXT, approve, fixed, head
from tests.harness import replies

repo = test_backports.repo
pull = test_backports.pull
merged = test_backports.merged


@pytest.mark.parametrize("write", ["git/trees", "git/commits", "git/refs", "pulls"])
def test_a_step_that_dies_after_any_write_ends_with_one_of_everything(app, hub, repo, merged, monkeypatch, write):
    send = Client.send
    deaths = []

    def send_and_die(api, method, path, *arguments, **body):
        answer = send(api, method, path, *arguments, **body)
        if path == write and not deaths:
            deaths.append(path)
            hub.maintainer.push(repo, {"meanwhile.txt": "moved\n"}, "1.x")
            raise RuntimeError("The process is gone")
        return answer

    monkeypatch.setattr(Client, "send", send_and_die)
    approve(app, merged, "backport to 1.x and 2.x")
    [reply] = replies(merged)
    assert deaths and [each.base for each in repo.pulls[1:]] == ["1.x", "2.x"]
    for opened in repo.pulls[1:]:
        assert len(git.history(repo, opened.head_sha, repo.branches[opened.base])) == 1
        assert repo.read("app.txt", opened.head) == fixed(OLD) and f"It is #{opened.number}." in reply
    assert reply.count("**Done:**") == 2


def test_a_refused_pull_request_names_the_branch_that_is_left_and_holds_up_no_other(app, hub, repo, merged):
    hub.inject("error", "POST", "*/pulls", status=422)
    approve(app, merged, "backport to 1.x and 2.x")
    assert BRANCH in repo.branches and [each.base for each in repo.pulls[1:]] == ["2.x"]
    assert f"The branch `{BRANCH}` was made, but not its pull request" in replies(merged)[-1]


def test_a_backport_of_a_backport_has_one_prefix(app, hub, repo, merged):
    first = approve(app, merged, "backport to 2.x")
    hub.maintainer.merge(first, "squash")
    second = approve(app, first, "backport to 1.x")
    assert second.title == "[Backport 1.x] Mend line ten"
    assert head(repo, second.head).message.startswith("Mend line ten")


def test_the_limit_on_merging_is_for_all_files_together(app, hub, repo, monkeypatch):
    paths = [f"file{number}.txt" for number in range(10)]
    hub.maintainer.push(repo, dict.fromkeys(paths, TEXT))
    hub.maintainer.push(repo, dict.fromkeys(paths, OLD), "1.x")
    pull = hub.writer.open_pull(repo, "Mend all", files=dict.fromkeys(paths, fixed(TEXT)))
    hub.maintainer.merge(pull)
    monkeypatch.setattr(histogram, "MOST_STEPS", 700)
    app.ask(pull, "backport to 1.x")
    [reply] = replies(pull)
    assert "- `file9.txt`: both sides changed it, and there is too much" in reply and "`file0.txt`" not in reply


def test_the_files_that_were_read_are_forgotten_when_the_app_is_removed(app, hub, repo, merged):
    app.ask(merged, "backport to 1.x")
    assert objects._blobs
    hub.maintainer.uninstall(repo)
    app.settle()
    SnapshotUpkeep(app.services).sweep()
    assert not objects._blobs
