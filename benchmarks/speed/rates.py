"""Deliveries dropped, deliveries stored and commands completed, in a second."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from statistics import median

from benchmarks.rows import OURS, RATE, RATIO, Row, require
from benchmarks.speed import load, scene
from benchmarks.speed.contenders import Contender, side_by_side
from benchmarks.speed.replay import Replay, replaying
from sandbox import Sandbox

UNHANDLED = "Dropped: an event that nothing handles"
NO_MENTION = "Dropped: a comment with no mention"
BESIDE_AN_ORDER = f"{NO_MENTION}, while another repository has a standing order"
STORED = "Requests durably acknowledged"
COMPLETED = "Commands completed"

ROUNDS = 11
PEERS_WARM_UP = 14  # rounds. Node's compiler needs about 5,000 commands to reach its speed.
OUR_WARM_UP = 1  # Python has only caches to fill
PATIENCE = 120  # seconds for a round


def ignored(quick: bool) -> list[Row]:
    size = 100 if quick else 3000
    rows = []
    with scene.github(1) as hub, side_by_side(hub, hub.installations) as [ours, _, plain]:
        issue = scene.new_issue(hub, hub.repos[0])
        event, chatter = scene.held(hub, lambda: hub.stranger.comment(issue, "Same here."))
        requests = {
            UNHANDLED: scene.request(hub, "check_suite", chatter | {"action": "requested"}),
            NO_MENTION: scene.request(hub, event, chatter),
        }
        for what, request in requests.items():
            one_round = partial(_acknowledge, requests=[request] * size, our_status=200)
            rows += _in_turns(what, [ours, plain], one_round, quick)
        _give_an_order(hub, ours)
        one_round = partial(_acknowledge, requests=[requests[NO_MENTION]] * size, our_status=200)
        return rows + _in_turns(BESIDE_AN_ORDER, [ours, plain], one_round, quick)


def _give_an_order(hub: Sandbox, ours: Contender) -> None:
    """From then on, each delivery is also asked which repository it is about."""
    issue = scene.new_issue(hub, hub.add_repo(f"{hub.repos[0].owner}/gadgets"))
    load.send(
        ours.port, [scene.request_for(hub, lambda: hub.maintainer.comment(issue, "@countersign close in 3 days"))]
    )
    hub.wait_for(lambda: "Standing order" in issue.comments[-1].body, PATIENCE)
    ours.wait_until_idle()


def stored(quick: bool) -> list[Row]:
    """Neither side works on what it stores: the peer has no worker, and GitHub tells Countersign to wait."""
    size = 50 if quick else 1000
    with scene.github(1) as hub, side_by_side(hub, hub.installations, STORE_ONLY="1") as [ours, durable, _]:
        hub.inject("primary_limit", path="/repos/*", times=None, seconds=3000)
        comment_ids = count(10**10)

        def one_round(contender: Contender) -> float:
            issue = scene.new_issue(hub, hub.repos[0])
            event, payload = scene.held(hub, lambda: hub.maintainer.comment(issue, scene.COMMAND))
            requests = []
            for _ in range(size):
                payload["comment"]["id"] = next(comment_ids)
                requests.append(scene.request(hub, event, payload))
            return _acknowledge(contender, requests, our_status=202)

        rows = _in_turns(STORED, [ours, durable], one_round, quick)
        require(len(hub.calls) < size, "Countersign did not wait, so more than storing was timed")
        return rows


def commands(quick: bool) -> list[Row]:
    """From the first delivery to the last thumbs-up, with two commands in each of 200 installations."""
    with (
        scene.github(10 if quick else 200) as hub,
        replaying(hub) as replay,
        side_by_side(hub, hub.installations, GITHUB_API_URL=replay.url) as contenders,
    ):
        return _in_turns(COMPLETED, contenders, partial(_complete_commands, replay), quick)


def _in_turns(
    what: str, contenders: Sequence[Contender], one_round: Callable[[Contender], float], quick: bool
) -> list[Row]:
    """`one_round` gives a rate. A shared machine's speed drifts, so each ratio is taken within one round."""
    for contender in contenders:
        warm_up = OUR_WARM_UP if quick or contender.name == OURS else PEERS_WARM_UP
        for _ in range(warm_up):
            one_round(contender)

    rates: dict[str, list[float]] = {contender.name: [] for contender in contenders}
    order = list(contenders)
    for _ in range(1 if quick else ROUNDS):
        for contender in order:
            rates[contender.name].append(one_round(contender))
        order.reverse()

    rows = [Row(what, name, median(found), RATE) for name, found in rates.items()]
    our_rates = rates.pop(OURS)
    for peer, its_rates in rates.items():
        ratios = [ours / its for ours, its in zip(our_rates, its_rates, strict=True)]
        rows.append(Row(what, peer, median(ratios), RATIO))
    return rows


def _acknowledge(contender: Contender, requests: Sequence[bytes], our_status: int) -> float:
    seconds, statuses = load.send(contender.port, requests)
    expected = our_status if contender.name == OURS else 200
    require(statuses == {expected: len(requests)}, f"{contender.name} answered {statuses}")
    return len(requests) / seconds


def _complete_commands(replay: Replay, contender: Contender) -> float:
    """The comments are written just before they are sent, since Countersign reads a late one again."""
    hub = replay.hub
    issues = [scene.new_issue(hub, repo) for repo in hub.repos * 2]
    requests = [scene.request_for(hub, partial(hub.maintainer.comment, issue, scene.COMMAND)) for issue in issues]
    replay.writes.clear()
    hub.calls.clear()

    began = time.perf_counter()
    load.send(contender.port, requests)
    while len(replay.writes) < 2 * len(issues):
        require(time.perf_counter() < began + PATIENCE, f"{contender.name} did not finish")
        time.sleep(0.05)
    seconds = replay.last_write_at - began
    contender.wait_until_idle()

    expected = {}
    for issue in issues:
        below = f"/repos/{issue.repo.full_name}/issues"
        expected[f"{below}/{issue.number}/labels"] = {"labels": ["bug"]}
        expected[f"{below}/comments/{issue.comments[0].id}/reactions"] = {"content": "+1"}
    written = {path: json.loads(body) for path, body in replay.writes}
    require(written == expected and len(replay.writes) == len(expected), f"{contender.name} made other writes")
    was_late = any(call.method == "GET" and "/issues/comments/" in call.path for call in hub.calls)
    require(not was_late, "A command arrived late, and was read again")
    return len(issues) / seconds
