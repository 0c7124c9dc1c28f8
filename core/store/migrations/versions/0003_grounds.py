"""Give each action that has yet to be sent the grounds that its pins stood for."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Json = dict[str, Any]

_UNSENT = """SELECT actions.run_id, position, document, request,
    (SELECT min(text) FROM trace
     WHERE trace.run_id = actions.run_id AND trace.kind = 'carrier' AND worker = approval_id) AS carrier
FROM actions JOIN runs ON runs.id = actions.run_id
WHERE actions.state IN ('waiting', 'ready', 'sending') AND approval_id IS NOT NULL"""
_REWRITE = "UPDATE actions SET document = :document WHERE run_id = :run_id AND position = :position"


def upgrade() -> None:
    connection = op.get_bind()
    for row in connection.execute(sa.text(_UNSENT)).all():
        document = json.loads(row.document)
        document["plan"] = with_grounds(document["plan"], json.loads(row.request)["thread"] or {}, row.carrier)
        values = {"document": json.dumps(document), "run_id": row.run_id, "position": row.position}
        connection.execute(sa.text(_REWRITE), values)


def with_grounds(plan: Json, thread: Json, carrier: str | None) -> Json:
    """`thread` is the one in which it was asked for, and `carrier` the commit that has its check run."""
    if thread.get("number") != plan["target"]:
        thread = {}
    if "idle_since" in plan["pins"]:
        plan["pins"]["idle"] = True
    return plan | {"grounds": [*_of_pull_request(plan, thread, carrier), *_of_thread(plan, thread), *_of_others(plan)]}


def _fact(name: str, value: Any, text: str) -> Json:
    return {"name": name, "value": value, "text": text}


def _accepted(name: str, text: str = "") -> Json:
    """An objection that the approver knew of."""
    return {"name": name, "text": text, "against": True}


def _of_pull_request(plan: Json, thread: Json, carrier: str | None) -> Iterator[Json]:
    """Where no head was pinned, the commit that carries the check run was the head."""
    pins, number = plan["pins"], plan["target"]
    if head := pins.get("head") or (carrier if thread.get("kind") == "pull" else None):
        yield _fact("head", head, f"The head of #{number} is {head}.")
    if "base" in pins:
        yield _fact("base", pins["base"], f"The base of #{number} is as it was when this was proposed.")
    if plan["tool"] in ("merge_pull_request", "enable_pull_request_auto_merge"):
        for name, state in pins["checks"].items():
            if state != "passed":
                yield _accepted(f"not passed: {name}", "Not all checks have passed.")
            if state == "failed":
                yield _accepted(f"failed: {name}", "Not all checks have passed.")


def _of_thread(plan: Json, thread: Json) -> Iterator[Json]:
    pins, number = plan["pins"], plan["target"]
    if plan["tool"] == "update_issue" and "title" in plan["arguments"]:
        title = sha256(pins["title"].encode()).hexdigest()
        yield _fact("title", title, f"Nobody has edited the title of #{number} since this was proposed.")
    if "close_issue" in (plan["tool"], *plan["also"]):
        yield _fact("state", "open", f"#{number} is open.")
        if pins.get("idle"):
            yield _fact("milestone", 0, f"#{number} has no milestone.")
        else:
            yield from (_accepted(f"label {label}") for label in thread.get("labels", ()))


def _of_others(plan: Json) -> Iterator[Json]:
    pins, tool = plan["pins"], plan["tool"]
    if tool.endswith("_comment") and "digest" in pins:
        yield _fact("comment", pins["digest"], "Nobody has edited the comment since this was proposed.")
    elif tool in ("update_release", "delete_release"):
        yield _fact("release", pins["state"], "Nobody has edited the release since this was proposed.")
    elif tool == "create_release":
        yield _fact("tag", pins["sha"], f"The tag is, or will be, on {pins['sha']}.")
    elif tool == "trigger_workflow":
        yield _fact("commit", pins["sha"], f"The branch or tag is at {pins['sha']}.")
    elif tool in ("rerun_workflow_run", "cancel_workflow_run"):
        yield _fact("attempt", pins["attempt"], f"The run is at attempt {pins['attempt']}.")
    elif tool == "delete_branch":
        yield _fact("branch", pins["sha"], f"The branch is at {pins['sha']}.")
        yield from (_accepted(f"pull {number}") for number in re.findall(r"#(\d+)", plan["preview"]))
    elif tool in ("edit_files", "create_or_update_file"):
        yield _fact("branch exists", not pins["new"], "The branch is new." if pins["new"] else "The branch exists.")
        for path, blob in pins["blobs"].items():
            yield _fact(f"file {path}", blob or "absent", "Nobody has changed the files since this was proposed.")
