"""The work of a merger, a backporter, a labeler and a stale bot. `scale` multiplies the usual size of each input."""

import json
import time
from typing import Any

from benchmarks.speed.scene import REPORT
from benchmarks.wide.rig import Rig
from sandbox.state import Rules
from tests.harness import replies

DAY = 24 * 3600


def _source(number: int, edited_line: int | None = None) -> str:
    return "".join(f"value_{number}_{line} = {'None' if line == edited_line else line}\n" for line in range(200))


def _tree(count: int, edited_line: int | None = None) -> dict[str, str]:
    return {f"src/part{number // 20}/file{number}.py": _source(number, edited_line) for number in range(count)}


def merge_when_green(rig: Rig, scale: int) -> None:
    with rig.unseen():
        repo = rig.hub.add_repo("acme/orders")
    repo.protected["main"] = Rules(checks=["last"])  # with none required, an order waits half a minute for more checks
    for number in range(rig.rounds):
        _order_a_merge(rig, repo, f"{number}.txt", checks=10 * scale)


def _order_a_merge(rig: Rig, repo: Any, path: str, checks: int) -> None:
    hub = rig.hub
    when = f"{checks} checks"
    with rig.unseen():
        pull = hub.writer.open_pull(repo, "Change", files={path: "x"})
        for number in range(1, checks):
            hub.ci.check(pull, f"test {number}")
    rig.ask(f"{when}: `merge when green`", pull, "merge when green", "approve")
    rig.approve(f"{when}: approving it", repo, lambda: "Standing order" in replies(pull)[-1] and not pull.merged)

    def pass_the_last_check() -> None:
        hub.ci.check(pull, "last")
        hub.wait_for(lambda: pull.merged, 60)

    rig.timed(f"{when}: from the last of them to the merge", pass_the_last_check, lambda: pull.merged)


def backport_and_revert(rig: Rig, scale: int) -> None:
    """The older branch has edited each of the pull request's files too, so that all are merged line by line."""
    hub = rig.hub
    changed = 5 * scale
    files = 200 * scale
    when = f"{changed} of {files:,} files changed"
    with rig.unseen():
        repo = hub.add_repo("acme/backports", files=_tree(files))
        hub.maintainer.move_branch(repo, "1.x", repo.branches["main"])
        hub.maintainer.push(repo, _tree(changed, edited_line=10), branch="1.x")
        pull = hub.writer.open_pull(repo, "Fix the values", files=_tree(changed, edited_line=100))
        hub.maintainer.merge(pull, "squash")
    rig.ask(f"{when}: `backport to 1.x`", pull, "backport to 1.x", "approve")
    rig.approve(f"{when}: approving the backport", repo, lambda: _has_pull(repo, f"backport-{pull.number}-to-1.x"))
    rig.ask(f"{when}: `revert this`", pull, "revert this", "approve")
    rig.approve(f"{when}: approving the revert", repo, lambda: _has_pull(repo, f"revert-{pull.number}"))


def _has_pull(repo: Any, branch: str) -> bool:
    return any(pull.head == branch for pull in repo.pulls)


def labelers(rig: Rig, scale: int) -> None:
    files = 30 * scale
    areas = [f"part{number}" for number in range(30 * scale)]
    rules = {
        area: [{"changed-files": [{"any-glob-to-any-file": [f"src/{area}/**", f"**/{area}.md"]}]}] for area in areas
    }
    with rig.unseen():
        repo = rig.hub.add_repo("acme/labelers", files={".github/labeler.yml": json.dumps(rules)})
        for name in (*areas, "size/S", "size/M", "size/XXL"):
            rig.hub.maintainer.create_label(repo, name)
    for _ in range(rig.rounds):
        _label_a_pull(rig, repo, files, f"{files} files and {len(areas)} labels")


def _label_a_pull(rig: Rig, repo: Any, files: int, when: str) -> None:
    tree = _tree(files)
    areas = {path.split("/")[1] for path in tree}
    with rig.unseen():
        pull = rig.hub.writer.open_pull(repo, "Add the parts", files=tree)
    rig.ask(f"{when}: `label by paths`", pull, "label by paths", lambda: set(pull.labels) == areas)
    rig.ask(f"{when}: `label by size`", pull, "label by size", lambda: "size/XXL" in pull.labels)


def stale(rig: Rig, scale: int) -> None:
    """One issue in a hundred is idle."""
    count = rig.size(300) * scale
    with rig.unseen():
        repo = rig.hub.add_repo("acme/stale")
        issues = [rig.hub.stranger.open_issue(repo, "It crashes", REPORT) for _ in range(count)]
    idle = issues[:-1:100]
    for issue in idle:
        issue.updated_at = time.time() - 100 * DAY
    when = f"{count:,} open issues, {len(idle)} idle"
    rig.ask(f"{when}: `stale`", issues[-1], "stale", "approve")
    rig.approve(f"{when}: approving it", repo, lambda: all(replies(issue) for issue in idle))
