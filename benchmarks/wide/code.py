"""A worker's searches, the likeliest files, and a review. `scale` multiplies the usual size of each input."""

import io
import json
import tarfile
from pathlib import Path
from typing import Any

from benchmarks.cost.tasks import ANSWER
from benchmarks.rows import require
from benchmarks.wide.rig import Rig

FAULTY = "src/tax/rounding.py"
TITLE = "Tax rounding loses a cent"
REPORT = "`round_tax` truncates fractions, so an invoice is a cent short."


def _module(number: int) -> str:
    return "".join(
        f'def total_{number}_{part}(cart):\n    """Part {part}."""\n    return sum(cart.lines) * {part}\n\n\n'
        for part in range(40)
    )


def _project(count: int) -> dict[str, str]:
    files = {f"src/part{number // 20}/file{number}.py": _module(number) for number in range(1, count)}
    return files | {FAULTY: "def round_tax(cents):\n    return int(cents)  # needle\n"}


def searches(rig: Rig, scale: int) -> None:
    """The first search downloads the snapshot, and the first ranking indexes it."""
    count = rig.size(500) * scale
    when = f"{count:,} source files"
    files = _project(count)
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(rig.hub.add_repo("acme/code", files=files), TITLE, REPORT)

    def search(messages: list[dict[str, Any]], offered: list[str]) -> Any:
        if messages[-1]["role"] != "tool":
            return [("search_code", {"query": "needle"})]
        return ANSWER if FAULTY in messages[-1]["content"] else "I found nothing."

    rig.model.script = search
    rig.model.judge = lambda state, key: {"repo-explorer": 0.9}.get(key)
    for which in ("first", *["later"] * rig.rounds):
        # A request about the tracker is given no likeliest files, so only the search is timed.
        rig.ask(f"{when}: a run with a {which} `search_code`", issue, "do other issues mention a needle?", ANSWER)
    for which in ("first", *["later"] * rig.rounds):
        what = f"{when}: a {which} run with the likeliest files"
        rig.question(what, issue, "where in the code is this bug?", "repo-explorer", FAULTY)
    _eval_locate(rig, files, f"{when}: `countersign eval locate`")


def _eval_locate(rig: Rig, files: dict[str, str], what: str) -> None:
    home = Path(rig.env["COUNTERSIGN_HOME"])
    with tarfile.open(home / "code.tar.gz", "w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"code/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    row = {"title": TITLE, "body": REPORT, "archive": "code.tar.gz", "files": [FAULTY]}
    (home / "locate.jsonl").write_text(json.dumps(row))
    rig.shell(what, ["eval", "locate", home / "locate.jsonl", "--predictions", home / "located.jsonl"], "rows")
    require(json.loads((home / "located.jsonl").read_text())["files"][0] == FAULTY, f"{what} missed the file")


def review(rig: Rig, scale: int) -> None:
    """Each finding is checked by a model request of its own."""
    files = _project(10 * scale)
    changed = {path: f"{text}LIMIT = 0\n" for path, text in files.items()}
    findings = [
        {"path": path, "line": changed[path].count("\n"), "body": f"A limit of 0 lets nothing through in {path}."}
        for path in list(changed)[: 3 * scale]
    ]
    with rig.unseen():
        pull = rig.hub.writer.open_pull(rig.hub.add_repo("acme/review", files=files), "Set limits", files=changed)

    def script(messages: list[dict[str, Any]], offered: list[str]) -> Any:
        if offered == ["verdict"]:
            return [("verdict", {"reason": "The code does that.", "verdict": "holds"})]
        return [("create_pull_request_review", {"body": "Some faults.", "comments": findings}), ("finish", {})]

    rig.model.script = script
    rig.model.judge = lambda state, key: {"code-review": 0.9, "wants_answer": 0.0}.get(key)
    what = f"{len(files)} files and {len(findings)} findings: `review this`"
    rig.ask(what, pull, "review this", lambda: len(pull.review_comments) == len(findings))
