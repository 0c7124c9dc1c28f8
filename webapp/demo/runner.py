"""The demo's CI. It runs no code: each new commit passes, and so does each re-run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sandbox import Sandbox
from sandbox.state import Pull, Repo

ROUND_SECONDS = 1.5
_LOG = "The sandbox runs no code. This job passes by script.\n"
PASSING_JOBS = {"tests": ("success", _LOG), "lint": ("success", _LOG)}


@contextmanager
def running_ci(hub: Sandbox, repo: Repo) -> Iterator[None]:
    stopped = threading.Event()

    def work() -> None:
        while not stopped.wait(ROUND_SECONDS):
            _do_what_is_due(hub, repo)

    threading.Thread(target=work, name="demo-ci", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def _do_what_is_due(hub: Sandbox, repo: Repo) -> None:
    with hub.lock:
        queued = [run for run in repo.runs if run.status == "queued"]
        tested = {run.head_sha for run in repo.runs}
        heads: dict[str, Repo | Pull] = {pull.head_sha: pull for pull in repo.pulls if pull.state == "open"}
        heads[repo.branches[repo.default_branch]] = repo
    for run in queued:
        hub.ci.finish(run, _LOG)
    for sha, target in heads.items():
        if sha not in tested:
            hub.ci.run(target, PASSING_JOBS)
