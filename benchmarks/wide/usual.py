"""Every command, preset, page and command-line command, at the usual size."""

import json
import time
from contextlib import closing
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.cost.measure import Script
from benchmarks.cost.tasks import ANSWER, tasks
from benchmarks.cost.world import LOG, build
from benchmarks.rows import require
from benchmarks.speed.scene import REPORT
from benchmarks.wide.rig import Rig
from tests.harness import replies
from tests.webapp.visitor import sign_in

OPENINGS = {
    "bug": "It crashes with an error in the",
    "enhancement": "Please add support for a new",
    "question": "How do I use the",
}
_WORDS = "cart invoice coupon tax login export search cache report theme printer upload widget menu".split()  # noqa: SIM905


def made_up(label: str, number: int) -> tuple[str, str]:
    """An issue's title and body."""
    random = Random(number)
    words = []
    for index in range(120):
        word = random.choice(_WORDS)
        is_common = index % 3 == 0
        words.append(word if is_common else f"{word}{random.randrange(500)}")
    return f"{OPENINGS[label]} {' '.join(words[:3])}", f"{OPENINGS[label]} {' '.join(words)}"


def taught(rig: Rig, name: str) -> Any:
    """A repository with 90 labelled issues, which the app has read."""
    with rig.unseen():
        repo = rig.hub.add_repo(name)
        for number, label in enumerate([*OPENINGS] * 30):
            rig.hub.maintainer.label(rig.hub.stranger.open_issue(repo, *made_up(label, number)), label)
    rig.hub.maintainer.comment(repo.issues[-1], "@countersign similar")
    rig.settle()
    return repo


def commands(rig: Rig) -> None:
    repo = build(rig.hub, "acme/shop").repo
    learned = taught(rig, "acme/learned")
    for number in range(rig.rounds):
        _on_an_issue(rig, repo, number)
        _on_a_pull(rig, repo, number)
        _from_history(rig, learned, number)


def _on_an_issue(rig: Rig, repo: Any, number: int) -> None:
    with rig.unseen():
        idle = rig.hub.stranger.open_issue(repo, "It crashes", REPORT)
        issue = rig.hub.stranger.open_issue(repo, "It crashes", REPORT)
    idle.updated_at = time.time() - 100 * 86_400
    steps: list[tuple[str, Any]] = [
        ("label bug", lambda: issue.labels == ["bug"]),
        ("unlabel bug", lambda: not issue.labels),
        ("undo", lambda: issue.labels == ["bug"]),
        ("assign me", lambda: issue.assignees),
        ("unassign me", lambda: not issue.assignees),
        ("add a rocket reaction", lambda: issue.reactions),
        ('comment "Fixed in 2.1."', "Fixed in 2.1."),
        ("ask for a repro", "repro"),
        ("close", lambda: issue.state == "closed"),
        ("reopen", lambda: issue.state == "open"),
        ("help", "label"),
        ("config", "every setting at its default"),
        ("stale", f"Comment on #{idle.number}"),
    ]
    for text, happened in steps:
        rig.ask(f"`{text}`", issue, text, happened)
    rig.approve("Approving `stale`", repo, lambda: replies(idle))
    unsure = "close\n\nOnly if nobody minds."  # so it waits for approval
    rig.ask("An unsure `close`", issue, unsure, "approve")
    rig.ask("`status`", issue, "status", "waits until")
    rig.ask("`cancel`", issue, "cancel", "Cancelled run")
    for verb, state in (("reject", "open"), ("approve", "closed")):
        rig.ask("An unsure `close`", issue, unsure, "approve")
        _decide(rig, issue, verb, state)


def _decide(rig: Rig, issue: Any, verb: str, state: str) -> None:
    check = issue.repo.check_runs[-1]
    text = f"{verb} {check.external_id}"
    rig.ask(f"`{verb} ID`", issue, text, lambda: issue.state == state and "approve" not in check.buttons)


def _on_a_pull(rig: Rig, repo: Any, number: int) -> None:
    with rig.unseen():
        pull = rig.hub.writer.open_pull(repo, "Change", files={f"{number}.txt": "x"})
        run = rig.hub.ci.run(pull, jobs={"test": ("failure", LOG)})
    rig.ask("`request a review`", pull, "request a review from @triager", lambda: pull.requested_reviewers)
    rig.ask("`why is CI failing?`", pull, "why is CI failing?", "reset by the mirror")
    rig.ask("`re-run the failed checks`", pull, "re-run the failed checks", lambda: run.attempt == 2)
    steps: list[tuple[str, str, Any]] = [
        ("merge", "merge", lambda: pull.merged),
        ("delete the branch", "delete the branch", lambda: pull.head not in repo.branches),
        ("release TAG", f"release v2.{number}.0", lambda: f"v2.{number}.0" in repo.tags),
    ]
    for name, text, happened in steps:
        if name == "release TAG":
            rig.ask("`release notes`", pull, "release notes", f"#{pull.number}")
        rig.ask(f"`{name}`", pull, text, "approve")
        rig.approve(f"Approving `{name}`", repo, happened)


def _from_history(rig: Rig, repo: Any, number: int) -> None:
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, *made_up("bug", 3 * number))
    rig.ask("`similar`", issue, "similar", f"- #{3 * number + 1} ")
    rig.ask("`triage`", issue, "triage", lambda: issue.labels == ["bug"] and not rig.model.requests)


def presets(rig: Rig) -> None:
    """The first task of each, in a repository that the app has not met, with its approval if it needs one."""
    listed = [task.preset for task in tasks(build(rig.hub, "acme/count"))]
    firsts = sorted({listed.index(preset) for preset in listed})
    for number, index in enumerate(firsts * rig.rounds):
        _play(rig, f"acme/shop-{number}", index)


def _play(rig: Rig, name: str, index: int) -> None:
    with rig.unseen():
        world = build(rig.hub, name)
    task = tasks(world)[index]
    script = Script(task, "ours", finishes_early=True)
    rig.model.script = script
    rig.model.judge = lambda state, key: {task.preset: 0.9, "wants_answer": float(task.answers)}.get(key)

    def play() -> None:
        rig.hub.maintainer.comment(task.thread, f"@countersign {task.request}")
        rig.settle()
        for check in world.repo.check_runs:
            rig.hub.maintainer.click(check, "approve")

    def happened() -> object:
        return script.ended and task.writes.landed() and (not task.answers or ANSWER in replies(task.thread)[-1])

    rig.timed(f'{task.preset}: "{task.request}"', play, happened)


def pages(rig: Rig, when: str = "") -> None:
    run = rig.value("SELECT max(id) FROM runs")
    signs = {"/runs": f"/runs/{run}", "/runs?state=done&person=maintainer": f"/runs/{run}", "/runs/ID": "maintainer"}
    rejected = rig.value("SELECT max(run_id) FROM approvals WHERE state = 'rejected'")
    signs["/runs?state=rejected"] = f"/runs/{rejected}"
    signs |= {"/overview": "<svg", "/metrics": "countersign_decisions_total"}
    if not when:
        signs |= {"/login": "GitHub", "/healthz": "ok", "/readyz": "ok"}
    with closing(sign_in(rig.app.url, "maintainer")) as client:
        for path, sign in signs.items():
            rig.page(f"`{path}`{when}", client, path.replace("ID", str(run)), sign)


def command_line(rig: Rig) -> None:
    home = Path(rig.env["COUNTERSIGN_HOME"])
    run = rig.value("SELECT max(id) FROM runs")
    (home / "config.yml").write_text("dry_run: true\n")
    (home / "rows.jsonl").write_text(json.dumps({"message": "review this", "accept": ["code-review"]}))
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(rig.hub.repos[0], "It crashes", REPORT)
    where = ["--repo", rig.hub.repos[0].full_name, "--number", issue.number]
    for name, arguments, sign in [
        ("route", ["review this"], "presets"),
        ("tools", [], "add_labels"),
        ("config check", [home / "config.yml"], "dry_run: true"),
        ("config schema", [], "properties"),
        ("eval", ["routing", home / "rows.jsonl"], "rows"),
        ("runs", [], str(run)),
        ("runs show", [run], "maintainer"),
        ("runs export", [], f'"id": {run},'),
        ("backup", [home / "backup.db"], "Saved"),
        ("doctor", [], "countersign"),
    ]:
        rig.shell(f"`countersign {name}`", [*name.split(), *arguments], sign)
    rig.shell("`countersign restore`", ["restore", home / "backup.db"], "", COUNTERSIGN_HOME=str(home / "restored"))
    require((home / "restored/countersign.db").exists(), "Nothing was restored")
    rig.shell("`countersign ask`", ["ask", "label bug", *where], "", GITHUB_TOKEN=rig.hub.personal_token("maintainer"))
    require(issue.labels == ["bug"], "The terminal's request added no label")
    rig.shell("`countersign demo --once`", ["demo", "--once"], "")
