"""Commands in a repository with its own milestones, shortcuts and comment rules. `scale` multiplies their number."""

import json
from pathlib import Path
from typing import Any

from benchmarks.speed.scene import REPORT
from benchmarks.wide.rig import Rig


def _config(shortcuts: int, rules: int) -> str:
    named: dict[str, Any] = {"confirmed": "label bug", "claim": {"do": "assign me", "who": "anyone"}}
    for number in range(len(named), shortcuts):
        named[f"reply-{number}"] = f'label question and comment "Please read answer {number}."'
    automations = [
        {"event": "issue_comment.created", "if": {"label": f"waiting-{number}", "by": "author"}, "request": "label bug"}
        for number in range(rules)
    ]
    return json.dumps({"slash_commands": True, "shortcuts": named, "automations": automations})


def housekeeping(rig: Rig, scale: int) -> None:
    milestones = 20 * scale
    with rig.unseen():
        repo = rig.hub.add_repo("acme/housekeeping")
    repo.milestones += [f"{number}.0" for number in range(1, milestones + 1)]
    for _ in range(rig.rounds):
        _keep_house(rig, repo)


def _keep_house(rig: Rig, repo: Any) -> None:
    last = len(repo.milestones)
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, "It crashes", REPORT)
        pull = rig.hub.writer.open_pull(repo, "Change", files={"a.txt": "x"})
    rig.ask(f"{last} milestones: `milestone`", issue, f"milestone {last}.0", lambda: issue.milestone == last)
    steps: list[tuple[str, Any, Any]] = [
        ('retitle "A crash on start"', issue, lambda: issue.title == "A crash on start"),
        ("set type Bug", issue, lambda: issue.type == "Bug"),
        ("pin", issue, lambda: issue.pinned),
        ("unpin", issue, lambda: not issue.pinned),
        ("lock", issue, lambda: issue.locked),
        ("draft", pull, lambda: pull.draft),
    ]
    for text, thread, happened in steps:
        rig.ask(f"`{text}`", thread, text, happened)


def shortcuts_and_rules(rig: Rig, scale: int) -> None:
    shortcuts = 20 * scale
    rules = 3 * scale
    config = _config(shortcuts, rules)
    repo = rig.configured("acme/shortcuts", config)
    with rig.unseen():
        rig.hub.maintainer.create_label(repo, "waiting-0")
    when = f"{shortcuts} shortcuts and {rules} comment rules"
    for _ in range(rig.rounds):
        _use_the_config(rig, repo, when)

    path = Path(rig.env["COUNTERSIGN_HOME"], "shortcuts.yml")
    path.write_text(config)
    rig.shell(f"{when}: `countersign config check`", ["config", "check", path], "confirmed")


def _use_the_config(rig: Rig, repo: Any, when: str) -> None:
    hub = rig.hub
    with rig.unseen():
        plain, slashed, waiting = (hub.stranger.open_issue(repo, "It crashes", REPORT) for _ in range(3))
        hub.maintainer.label(waiting, "waiting-0")
    rig.ask(f"{when}: a maintainer's shortcut", plain, "confirmed", lambda: plain.labels == ["bug"])
    rig.timed(
        f"{when}: an outsider's shortcut",
        lambda: hub.stranger.comment(plain, "@countersign claim"),
        lambda: plain.assignees == [hub.stranger.login],
    )
    rig.timed(
        f"{when}: `/kind bug`", lambda: hub.maintainer.comment(slashed, "/kind bug"), lambda: slashed.labels == ["bug"]
    )
    rig.timed(
        f"{when}: a rule on the author's reply",
        lambda: hub.stranger.comment(waiting, "Here is the log."),
        lambda: "bug" in waiting.labels,
    )
    rig.ask(f"{when}: `help`", plain, "help", "label")
    with rig.unnoted():
        rig.ask("An unsure `close`", plain, "close\n\nOnly if nobody minds.", "approve")
    rig.ask(f"{when}: `approve`", plain, "approve", lambda: plain.state == "closed")


def refusal(rig: Rig, scale: int) -> None:
    """It needs a server with no model, which would be given such words."""
    shortcuts = 20 * scale
    repo = rig.configured("acme/refusal", _config(shortcuts, rules=0))
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, "It crashes", REPORT)
    words = " ".join(["frobnicate the widget and its gadget."] * scale)
    with rig.unnoted():
        rig.ask("A first refusal", issue, words, "did not understand")
    for _ in range(rig.rounds):
        rig.ask(f"{shortcuts} shortcuts: refusing {len(words.split())} words", issue, words, "did not understand")
