"""A long audit trail, a long queue and many installations.

Making a million runs through the webhook would take hours. So they are copies of the rows that real requests left,
and this module knows the names of some tables and columns.
"""

import time
from contextlib import closing
from functools import partial
from typing import Any

from benchmarks.rows import require
from benchmarks.speed import load
from benchmarks.speed.contenders import countersign
from benchmarks.speed.scene import COMMAND, REPORT, request_for
from benchmarks.wide.rig import Rig
from benchmarks.wide.usual import made_up, pages, taught
from tests.webapp.visitor import sign_in

ACCOUNTS = [f"account-{number}" for number in range(1000)]
DAY = 24 * 3600
IDLE_SECONDS = 4
_AT_ONCE = 50_000  # rows, so that the server never waits long to write


def _copy(rig: Rig, table: str, where: str, count: int, step: int = 1, **changed: str) -> None:
    """The first row that fits, for each `i` up to the count, with the SQL given for some columns."""
    columns = [row[1] for row in rig.database.execute(f"PRAGMA table_info({table})")]
    require(changed.keys() <= set(columns), f"{table} lacks one of the columns {list(changed)}")
    values = ", ".join(changed.get(name, name) for name in columns)
    rig.database.execute(f"CREATE TEMP TABLE original AS SELECT * FROM {table} WHERE {where} LIMIT 1")
    require(rig.value("SELECT count(*) FROM original"), f"No row of {table} has {where}")
    for first in range(1, count + 1, _AT_ONCE):
        rig.database.execute(
            f"""INSERT INTO {table} WITH RECURSIVE numbers(i) AS
            (SELECT {first} UNION ALL SELECT i + {step} FROM numbers WHERE i + {step} < ?)
            SELECT {values} FROM original CROSS JOIN numbers""",
            (min(first + _AT_ONCE, count + 1),),
        )
        time.sleep(0.1)
    rig.database.execute("DROP TABLE original")


def _requests(rig: Rig, repo: Any, when: str) -> None:
    for _ in range(rig.rounds):
        _request(rig, repo, when)


def _request(rig: Rig, repo: Any, when: str) -> None:
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, "It crashes", "On start.")
    rig.ask(f"{when}: `label`", issue, "label bug", lambda: issue.labels)
    rig.ask(f"{when}: an unsure `close`", issue, "close\n\nOnly if nobody minds.", "approve")
    rig.approve(f"{when}: approving it", repo, lambda: issue.state == "closed")


def stored_runs(rig: Rig) -> None:
    count = rig.size(1_000_000)
    when = f"{count:,} runs"
    repo = taught(rig, "acme/busy")
    with rig.unnoted():
        _request(rig, repo, when)
    _copy_runs(rig, count)

    _requests(rig, repo, when)
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, *made_up("bug", 0))
    rig.ask(f"{when}: `triage`", issue, "triage", lambda: issue.labels == ["bug"])
    rig.ask(f"{when}: `undo`", issue, "undo", lambda: not issue.labels)
    rig.ask(f"{when}: `status`", issue, "status", "Nothing is running")
    rig.ask(f"{when}: `stale`", issue, "stale", "No issue is due")
    pages(rig, f" at {when}")
    rig.shell(f"{when}: `countersign runs`", ["runs"], "stale")
    rig.shell(f"{when}: `countersign runs --person`", ["runs", "--person", "maintainer"], "stale")

    before = rig.app.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    rig.note(f"{when}: an idle second", (rig.app.cpu_seconds() - before) * 1000 / IDLE_SECONDS, "ms of CPU")


def _copy_runs(rig: Rig, count: int) -> None:
    """Over 100 days. Half are one repository's, and one in five had an approval, of which a tenth were rejected.

    The last 8 days' are not pruned.
    """
    run = rig.value("SELECT max(run_id) FROM actions WHERE tool = 'add_labels'")
    recent = count * 8 // 100
    old = count - recent
    first_id = 10_000
    new_id = f"{first_id} + i"
    at = f"{time.time()} - {100 * DAY / count} * ({count} - i)"
    rig.database.executescript("PRAGMA cache_size = -500000; PRAGMA synchronous = OFF")
    rig.database.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = 'jobs'", (first_id + count,))
    run_columns = {
        "id": new_id,
        "repository_id": "iif(i % 2, repository_id, i / 2 % 1000)",
        "number": "1000 + i / 8",
        "created_at": at,
        "answered_at": f"{at} + 0.2",
        "pruned": f"i <= {old}",
    }
    _copy(rig, "runs", f"id = {run}", count, **run_columns)
    _copy(rig, "actions", f"run_id = {run}", count, run_id=new_id)
    approval_columns = {
        "id": "'copy' || i",
        "run_id": new_id,
        "decided_in": new_id,
        "state": "iif(i % 50 = 1, 'rejected', state)",
    }
    _copy(rig, "approvals", "state = 'approved'", count, step=5, **approval_columns)
    _copy(rig, "jobs", f"id = {run}", recent, id=f"{old} + {new_id}", key="'copy' || i")


def waiting(rig: Rig, scale: int) -> None:
    """Copies of one run whose approval waits, and of one that gave a standing order."""
    count = 50 * scale
    when = f"{count} waiting approvals and as many orders"
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(rig.hub.add_repo("acme/waiting"), "It crashes", REPORT)
    with rig.unnoted():
        rig.ask("An order", issue, "remind me in 2 weeks", "Standing order")
        rig.ask("An unsure `close`", issue, "close\n\nOnly if nobody minds.", "approve")
    for first_id, table in ((100_000, "approvals"), (200_000, "orders")):
        run = rig.value(f"SELECT max(run_id) FROM {table}")
        new_id = f"{first_id} + i"
        _copy(rig, "runs", f"id = {run}", count, id=new_id, number="1000 + i")
        _copy(rig, table, f"run_id = {run}", count, id="'copy' || i", run_id=new_id)
        approval_id = "iif(approval_id IS NULL, NULL, 'copy' || i)"
        _copy(rig, "actions", f"run_id = {run}", count, run_id=new_id, approval_id=approval_id)
    with closing(sign_in(rig.app.url, "maintainer")) as client:
        rig.page(f"{when}: `/runs`", client, "/runs", "Standing orders")
        rig.page(f"{when}: `/runs?state=waiting`", client, "/runs?state=waiting", "/runs/100001")


def _flood(rig: Rig, repo: Any, count: int) -> None:
    """Mentions by 20 strangers, each in a thread of its own."""
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, "It crashes", REPORT)
    rig.hub.person("flooder").comment(issue, COMMAND)
    delivery = rig.hub.last_delivery("issue_comment")
    rig.settle()
    for number in range(20):
        rig.hub.person(f"flooder-{number}")
    rig.hub.calls.clear()
    columns = {
        "id": "NULL",
        "key": "key || ':' || i",
        "thread": "key || ':' || i",
        "state": "'pending'",
        "due_at": "0",
        "lease": "0",
        "payload": "replace(payload, 'flooder', 'flooder-' || (i % 20))",
    }
    _copy(rig, "jobs", f"delivery = '{delivery.guid}'", count, **columns)


def backlog(rig: Rig) -> None:
    count = 20_000 if rig.quick else 100_000  # a much shorter one would be gone too soon
    flooded = rig.hub.add_repo(f"{ACCOUNTS[0]}/flooded")
    calm = rig.hub.add_repo("acme/calm")
    _flood(rig, flooded, count)
    with rig.beside_a_backlog():
        _requests(rig, calm, f"Another installation's backlog of {count:,}")
    dropped = rig.database.execute(
        "DELETE FROM jobs WHERE state = 'pending' AND installation = ?", (flooded.installation.id,)
    )
    require(dropped.rowcount > count / 2, "The backlog was gone too soon")
    rig.app.wait_until_idle()


def flood(rig: Rig) -> None:
    count = rig.size(5000)
    what = f"{count:,} mentions by strangers"
    repo = rig.hub.add_repo(f"{ACCOUNTS[1]}/flooded")
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, "It crashes", REPORT)
    _flood(rig, repo, count)
    began = time.perf_counter()
    rig.hub.maintainer.comment(issue, COMMAND)
    rig.hub.wait_for(lambda: issue.labels, 300)
    rig.note(f"{what}: a maintainer's `label` behind them", (time.perf_counter() - began) * 1000, "ms")
    rig.app.wait_until_idle()
    rig.note(what, sum("flooder" in call.path for call in rig.hub.calls), "GitHub calls")


def installations(rig: Rig) -> None:
    accounts = ACCOUNTS[: rig.size(len(ACCOUNTS))]
    when = f"{len(accounts):,} installations"
    with rig.unseen():
        repos = [rig.hub.add_repo(f"{account}/widgets") for account in accounts]
        _label_in_each(rig, repos, f"{when}: a first `label` in each")
        _label_in_each(rig, repos, f"{when}: a second `label` in each")
    _survey(rig, accounts, f"{when}: a first start, with the daily survey")


def _label_in_each(rig: Rig, repos: list[Any], what: str) -> None:
    hub = rig.hub
    issues = [hub.stranger.open_issue(repo, "It crashes", REPORT) for repo in repos]
    requests = [request_for(hub, partial(hub.maintainer.comment, issue, COMMAND)) for issue in issues]
    rig.timed(what, lambda: load.send(rig.app.port, requests), lambda: all(issue.labels for issue in issues))
    rig.note(what, _count_calls(rig, "/access_tokens"), "tokens minted")


def _survey(rig: Rig, accounts: list[str], what: str) -> None:
    """A server with a new database surveys every installation as it starts."""
    rig.hub.calls.clear()
    began = time.perf_counter()
    with countersign(rig.hub, accounts, {}) as app:
        rig.hub.wait_for(lambda: _count_calls(rig, "/installation/repositories") >= len(accounts), 300)
        app.wait_until_idle()
        rig.note(what, (time.perf_counter() - began) * 1000, "ms")
        rig.note(what, app.cpu_seconds() * 1000, "ms of CPU")
    rig.note(what, rig.calls_against_quota(), "GitHub calls")
    rig.note(what, _count_calls(rig, "/access_tokens"), "tokens minted")


def _count_calls(rig: Rig, path_end: str) -> int:
    return sum(call.path.endswith(path_end) for call in rig.hub.calls)
