"""A long audit trail, a long queue and many installations. Rows are copies of those that real requests left."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.speed import load
from benchmarks.speed.measures import COMMAND, REPORT
from benchmarks.wide.rig import Rig, require
from benchmarks.wide.usual import made_up, pages, taught
from core import services
from core.flows import chores
from core.settings import load_settings
from core.store import approvals, jobs

ACCOUNTS = [f"account-{number}" for number in range(1000)]
_AT_ONCE = 50_000  # rows, so that the server never waits long to write


def _copy(rig: Rig, table: str, where: str, count: int, step: int = 1, **changed: str) -> None:
    """The first row that fits, for each `i` up to the count, with the SQL given for some columns."""
    columns = [row[1] for row in rig.database.execute(f"PRAGMA table_info({table})")]
    rig.database.execute(f"CREATE TEMP TABLE original AS SELECT * FROM {table} WHERE {where} LIMIT 1")
    for first in range(1, count + 1, _AT_ONCE):
        rig.database.execute(
            f"""INSERT INTO {table} WITH RECURSIVE numbers(i) AS
            (SELECT {first} UNION ALL SELECT i + {step} FROM numbers WHERE i + {step} < ?)
            SELECT {", ".join(changed.get(name, name) for name in columns)} FROM original CROSS JOIN numbers""",
            (min(first + _AT_ONCE, count + 1),),
        )
        time.sleep(0.1)
    rig.database.execute("DROP TABLE original")
    require(rig.value(f"SELECT count(*) FROM {table}") >= count // step, f"No row of {table} was copied")


def _requests(rig: Rig, repo: Any, when: str) -> None:
    for _ in range(3):
        _request(rig, repo, when)


def _request(rig: Rig, repo: Any, when: str) -> None:
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, "It crashes", "On start.")
    rig.ask(f"{when}: `label`", issue, "label bug", lambda: issue.labels)
    rig.ask(f"{when}: `close`", issue, "close", "approve")
    rig.approve(f"{when}: approving it", repo, lambda: issue.state == "closed")


def stored_runs(rig: Rig) -> None:
    """Over 100 days. Half are one repository's, one in five had an approval, and the last 8 days' jobs are kept."""
    repo, when, first = taught(rig, "acme/busy"), "1,000,000 runs", 10_000
    _request(rig, repo, "")
    rig.found = {key: values for key, values in rig.found.items() if not key[0].startswith(":")}
    run, at = (
        rig.value("SELECT max(run_id) FROM actions WHERE tool = 'add_labels'"),
        f"{time.time()} - 8.64 * (1e6 - i)",
    )
    rig.database.executescript("PRAGMA cache_size = -500000; PRAGMA synchronous = OFF")
    rig.database.execute("UPDATE sqlite_sequence SET seq = 2000000 WHERE name = 'jobs'")
    new_id, spread = f"{first} + i", "iif(i % 2, repository_id, i / 2 % 1000)"
    times = {"created_at": at, "answered_at": f"{at} + 0.2"}
    _copy(rig, "runs", f"id = {run}", 10**6, id=new_id, repository_id=spread, number="1000 + i / 8", **times)
    _copy(rig, "actions", f"run_id = {run}", 10**6, run_id=new_id)
    _copy(rig, "approvals", "state = 'approved'", 10**6, 5, id="'copy' || i", run_id=new_id, decided_in=new_id)
    _copy(rig, "jobs", f"id = {run}", 80_000, id=f"920000 + {new_id}", key="'copy' || i")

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

    ours = services.start(load_settings(rig.env))
    steps: dict[str, Callable[[], object]] = {
        "the sweep, every 2 s": partial(ours.database.write, jobs.sweep),
        "the look for overdue approvals, every minute": partial(ours.database.read, approvals.overdue),
        "tidying, every 10 minutes": partial(chores.on_tidy, ours, ours.database.read(jobs.get, run)),
    }
    for name, step in steps.items():
        rig.timed(f"{when}: {name}", step, lambda: rig.value("SELECT count(*) FROM jobs") > 80_000)
    ours.database.close()


def _flood(rig: Rig, repo: Any, count: int) -> None:
    """Mentions by 20 strangers, each in an issue of its own."""
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, "It crashes", REPORT)
    rig.hub.person("flooder").comment(issue, COMMAND)
    rig.settle()
    for number in range(20):
        rig.hub.person(f"flooder-{number}")
    rig.hub.calls.clear()
    _copy(
        rig, "jobs", f"kind = 'mention' AND installation = {repo.installation.id}", count,
        id="NULL", key="key || ':' || i", thread="key || ':' || i", state="'pending'", due_at="0", lease="0",
        payload="replace(payload, 'flooder', 'flooder-' || (i % 20))",
    )  # fmt: skip


def backlog(rig: Rig) -> None:
    flooded, calm = rig.hub.add_repo(f"{ACCOUNTS[0]}/flooded"), rig.hub.add_repo("acme/calm")
    left = partial(rig.value, "SELECT count(*) FROM jobs WHERE state = 'pending'")
    _flood(rig, flooded, 100_000)
    rig.busy = flooded.installation.id
    _requests(rig, calm, "Another installation's backlog of 100,000")
    require(left() > 50_000, "The backlog was gone too soon")
    rig.database.execute("DELETE FROM jobs WHERE state = 'pending' AND installation = ?", (rig.busy,))
    rig.busy = -1
    rig.settle()


def flood(rig: Rig) -> None:
    repo, what = rig.hub.add_repo(f"{ACCOUNTS[1]}/flooded"), "5,000 mentions by strangers"
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, "It crashes", REPORT)
    _flood(rig, repo, 5000)
    began = time.perf_counter()
    rig.hub.maintainer.comment(issue, COMMAND)
    rig.hub.wait_for(lambda: issue.labels, 300)
    rig.note(f"{what}: a maintainer's `label` behind them", (time.perf_counter() - began) * 1000, "ms")
    rig.settle()
    rig.note(what, sum("flooder" in call.path for call in rig.hub.calls), "GitHub calls")


def installations(rig: Rig) -> None:
    hub, when = rig.hub, "1,000 installations"
    with rig.unseen():
        repos = [hub.add_repo(f"{account}/widgets") for account in ACCOUNTS]

    def costed(what: str, act: Callable[[], object], happened: Callable[[], object]) -> None:
        before = rig.app.cpu_seconds()
        rig.timed(what, act, happened)
        rig.note(what, (rig.app.cpu_seconds() - before) * 1000, "ms of CPU")
        rig.note(what, sum(call.path.endswith("/access_tokens") for call in hub.calls), "tokens minted")

    def command_in_each(what: str) -> None:
        with rig.unseen():
            issues = [hub.stranger.open_issue(repo, "It crashes", REPORT) for repo in repos]
        hub.delivery_mode = "hold"
        for issue in issues:
            hub.maintainer.comment(issue, COMMAND)
        requests = [load.signed(hub.app.webhook_secret, each.event, each.body) for each in hub.held]
        hub.held.clear()
        hub.delivery_mode = "send"
        with rig.unseen():
            costed(what, partial(load.send, rig.app.port, requests), lambda: all(each.labels for each in issues))

    def survey() -> None:
        rig.database.execute("DELETE FROM facts WHERE name = 'surveyed'")
        _copy(rig, "jobs", "kind = 'clock'", 1, id="NULL", key="'again'", state="'pending'", due_at="0")

    command_in_each(f"{when}: a first `label` in each")
    command_in_each(f"{when}: a second `label` in each")
    costed(f"{when}: the daily survey", survey, lambda: rig.value("SELECT count(*) FROM watches") >= len(repos))
