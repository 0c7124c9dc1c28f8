"""One request at a time: how long its sender waits, behind how many calls in series, and all the calls it costs.

Cold: the process has served others, but has never seen this installation, repository or sender. Warm: the same
request again, in a new thread of that repository. Only the repositories of `FIRST_REQUESTS` have a config file.
Connections are on loopback, so opening one costs nothing here.
"""

import re
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from statistics import median, median_high
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.rows import IN_ALL, IN_SERIES, OURS, Row, require
from benchmarks.speed import load, scene
from benchmarks.speed.contenders import Contender, countersign, side_by_side
from benchmarks.speed.timeline import Timeline, in_series
from sandbox import Sandbox
from sandbox.people import Person

LABEL = "Comment to label"
PROPOSAL = "`merge` until its reply"
CLICK = "Click to merge"
STRANGER = "A stranger's mention"


class FirstRequest(NamedTuple):
    text: str
    awaited: str  # matches the write that it asks for
    by_an_outsider: bool = False


# These are timed only cold, and have no peer.
FIRST_REQUESTS = {
    "`close`, cold": FirstRequest("@countersign close", r"PATCH .*/issues/\d+$"),
    "`milestone 2.0`, cold": FirstRequest("@countersign milestone 2.0", r"PATCH .*/issues/\d+$"),
    "`/kind bug`, cold": FirstRequest("/kind bug", "POST .*/labels$"),
    "A maintainer's shortcut, cold": FirstRequest("@countersign confirmed", "POST .*/labels$"),
    "An outsider's shortcut, cold": FirstRequest("@countersign claim", "POST .*/assignees$", by_an_outsider=True),
}
CONFIG = "slash_commands: true\nshortcuts: {confirmed: label bug, claim: {do: assign me, who: anyone}}\n"

LATENCY = 0.1  # seconds in which GitHub answers
SAMPLES = 5
SILENCE = 0.15  # seconds without a call, after which a contender that reports no jobs is taken to be done
ACCOUNTS = [f"account-{number}" for number in range(100)]


@dataclass(frozen=True)
class Place:
    """A repository in an installation of its own, with people who appear nowhere else."""

    repo: Any
    maintainer: Person
    stranger: Person


class Stopwatch:
    """Makes the requests, and keeps what each one cost."""

    def __init__(self, hub: Sandbox) -> None:
        self.hub = hub
        self.timeline = Timeline(hub)
        self.found: dict[tuple[str, str, str], list[float]] = defaultdict(list)
        self._accounts = iter(ACCOUNTS)
        self._file_numbers = count()

    def rows(self) -> list[Row]:
        """Medians. Of a count, it is one that did occur."""
        rows = []
        for (what, who, unit), values in self.found.items():
            value = median(values) if unit == "ms" else median_high(values)
            rows.append(Row(what, who, value, unit))
        return rows

    def new_place(self) -> Place:
        """Made while the contenders run, and with no webhook, so that none of them can have read it ahead."""
        account = next(self._accounts)
        repo = self.hub.add_repo(f"{account}/widgets")
        maintainer = self.hub.person(f"{account}-maintainer")
        self.hub.maintainer.set_role(repo, maintainer.login, "admin")
        return Place(repo, maintainer, self.hub.person(f"{account}-stranger"))

    def label(self, what: str | None, contender: Contender, place: Place) -> None:
        issue = scene.new_issue(self.hub, place.repo)
        began = self._deliver(contender, lambda: place.maintainer.comment(issue, scene.COMMAND), lambda: issue.labels)
        self._note(what, contender, began, awaited="POST .*/labels$")

    def first_request(self, what: str, contender: Contender) -> None:
        text, awaited, by_an_outsider = FIRST_REQUESTS[what]
        place = self.new_place()
        place.repo.milestones.append("2.0")
        self.hub.maintainer.push(place.repo, {".github/countersign.yml": CONFIG})
        issue = scene.new_issue(self.hub, place.repo)
        sender = place.stranger if by_an_outsider else place.maintainer

        def has_changed() -> object:
            return issue.state == "closed" or issue.milestone or issue.labels or issue.assignees

        began = self._deliver(contender, lambda: sender.comment(issue, text), has_changed)
        self._note(what, contender, began, awaited)

    def stranger(self, what: str | None, contender: Contender, place: Place) -> None:
        issue = scene.new_issue(self.hub, place.repo)

        def has_looked() -> bool:
            """A peer does not say when it is done, but its last call asks for the sender's role."""
            return contender.name == OURS or any(call.line.endswith("/permission") for call in self.timeline.calls)

        began = self._deliver(contender, lambda: place.stranger.comment(issue, scene.COMMAND), has_looked)
        require(not issue.labels, f"{contender.name} obeyed a stranger")
        self._note(what, contender, began)

    def propose(self, what: str | None, contender: Contender, place: Place) -> Any:
        """Returns the pull request, which then waits for approval."""
        pull = self.hub.writer.open_pull(place.repo, "Change", files={f"{next(self._file_numbers)}.txt": "x"})
        began = self._deliver(
            contender, lambda: place.maintainer.comment(pull, "@countersign merge"), lambda: pull.comments[1:]
        )
        require("approve" in _check_run(pull).buttons, f"No merge was proposed: {pull.comments[-1].body}")
        self._note(what, contender, began, awaited="POST .*/comments$")
        return pull

    def click(self, what: str | None, contender: Contender, place: Place, pull: Any) -> None:
        began = self._deliver(
            contender, lambda: place.maintainer.click(_check_run(pull), "approve"), lambda: pull.merged
        )
        self._note(what, contender, began, awaited="PUT .*/merge")

    def _deliver(self, contender: Contender, act: Callable[[], object], happened: Callable[[], object]) -> float:
        """Returns when the delivery was sent, once the contender has made its last call for it."""
        request = scene.request_for(self.hub, act)
        self.timeline.calls.clear()
        began = time.perf_counter()
        _, statuses = load.send(contender.port, [request])
        require(statuses.keys() <= {200, 202}, f"{contender.name} answered {statuses}")
        self.hub.wait_for(happened, timeout=60)
        self.timeline.wait_for_silence(began, SILENCE)
        contender.wait_until_idle()
        return began

    def _note(self, what: str | None, contender: Contender, began: float, awaited: str | None = None) -> None:
        """`awaited` matches the write that the sender waits for. With no `what`, the request only set the scene."""
        if what is None:
            return
        calls = self.timeline.calls
        if awaited:
            write = next(call for call in calls if re.match(awaited, call.line))
            self.found[what, contender.name, "ms"].append((write.ended - began) * 1000)
            self.found[what, contender.name, IN_SERIES].append(in_series(calls, write))
        self.found[what, contender.name, IN_ALL].append(len(calls))


def _check_run(pull: Any) -> Any:
    [check_run] = [each for each in pull.repo.check_runs if each.head_sha == pull.head_sha]
    return check_run


def measure(quick: bool) -> list[Row]:
    samples = 1 if quick else SAMPLES
    with scene.github() as hub:
        watch = Stopwatch(hub)
        _beside_the_peers(watch, samples)
        _merges(watch, samples)
        _first_requests(watch, samples)
        return watch.rows()


def _beside_the_peers(watch: Stopwatch, samples: int) -> None:
    with side_by_side(watch.hub, ACCOUNTS) as contenders:
        for contender in contenders:
            watch.label(None, contender, watch.new_place())  # what a first request loads is not timed
        watch.hub.latency = LATENCY
        for what, ask in ((LABEL, watch.label), (STRANGER, watch.stranger)):
            for _ in range(samples):
                for contender in contenders:
                    place = watch.new_place()
                    ask(f"{what}, cold", contender, place)
                    ask(f"{what}, warm", contender, place)


def _merges(watch: Stopwatch, samples: int) -> None:
    """The peers have no approvals. A click is cold when it reaches another process than its proposal did."""
    hub = watch.hub
    with TemporaryDirectory() as home:
        env = {"COUNTERSIGN_HOME": home}
        hub.latency = 0
        with countersign(hub, ACCOUNTS, env) as app:
            first = watch.new_place()
            first_pull = watch.propose(None, app, first)
            hub.latency = LATENCY
            waiting = []
            for _ in range(samples):
                place = watch.new_place()
                cold_pull = watch.propose(f"{PROPOSAL}, cold", app, place)
                watch.propose(f"{PROPOSAL}, warm", app, place)
                waiting.append((place, cold_pull))

        hub.latency = 0
        with countersign(hub, ACCOUNTS, env) as app:
            watch.click(None, app, first, first_pull)
            for place, cold_pull in waiting:
                hub.latency = LATENCY
                watch.click(f"{CLICK}, cold", app, place, cold_pull)
                hub.latency = 0
                warm_pull = watch.propose(None, app, place)
                hub.latency = LATENCY
                watch.click(f"{CLICK}, warm", app, place, warm_pull)


def _first_requests(watch: Stopwatch, samples: int) -> None:
    with countersign(watch.hub, ACCOUNTS, {}) as app:
        watch.label(None, app, watch.new_place())
        watch.hub.latency = LATENCY
        for what in [*FIRST_REQUESTS] * samples:
            watch.first_request(what, app)


def own_time(quick: bool) -> list[Row]:
    """A warm label with GitHub answering at once, which leaves the contender's time and the stand-in's."""
    with scene.github() as hub, side_by_side(hub, ACCOUNTS) as contenders:
        watch = Stopwatch(hub)
        place = watch.new_place()
        for contender in contenders:
            watch.label(None, contender, place)
        for _ in range(1 if quick else 15):
            for contender in contenders:
                watch.label(f"{LABEL}, warm, GitHub answering at once", contender, place)
        return [row for row in watch.rows() if row.unit == "ms"]
