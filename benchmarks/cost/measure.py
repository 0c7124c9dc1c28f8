"""Play every task on both sides, with one scripted model. That measures bytes and turns, and not quality."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import node
from benchmarks.cost.tasks import ANSWER, Task, tasks
from benchmarks.cost.world import World, build
from benchmarks.rows import OURS
from sandbox import Sandbox
from tests.fake_model import FakeModel
from tests.harness import App

HERE = Path(__file__).parent
PEER = "@github-tools/sdk"
CHAT = "with a chat evaluator"
UNHURRIED = "with a closing turn"


@dataclass(frozen=True)
class Spent:
    request: str
    turns: int
    sent: int  # bytes
    evaluations: int
    sent_to_evaluator: int
    before_writing: list[str]  # the rounds of requests, in series, up to the first write


class Script:
    """Fetches only what its prompt lacks, and in one turn all that it can. Then it writes, and answers."""

    def __init__(self, task: Task, side: str, finishes_early: bool = False) -> None:
        self.task = task
        self.side = side
        self.finishes_early = finishes_early
        self.writes = list(getattr(task.writes, side))
        self.fetched: list[Any] = []
        self.ended = False

    def __call__(self, messages: list[dict[str, Any]], offered: list[str]) -> Any:
        if offered == ["verdict"]:  # the check of a review's finding, which counts like any other call
            return [("verdict", {"reason": "The code does that.", "verdict": "holds"})]
        seen = "\n".join(message["content"] for message in messages)
        lacking = [fact for fact in self.task.facts if fact.sign not in seen]
        wanted = [getattr(fact, self.side) for fact in lacking if not any(each in lacking for each in fact.after)]
        calls = [call for index, call in enumerate(wanted) if call not in wanted[:index]]
        if any(call in self.fetched for call in calls):
            return f"{calls} did not give what it should: {messages[-1]['content']}"
        self.fetched += calls
        if not calls and self.writes:
            calls = self.writes.pop(0)
            if self.finishes_early and not self.writes:
                self.ended = True
                return [*calls, ("finish", {})]
        if calls:
            return calls
        self.ended = True
        return ANSWER if self.task.answers else "Done."


def compare(quick: bool) -> str:
    """What each task cost, for the peer and for three set-ups of ours. A quick run plays every fifth."""
    node.install(HERE)
    step = 5 if quick else 1
    spent = {
        PEER: peer(step),
        OURS: ours(step),
        CHAT: ours(step, system_one=False),
        UNHURRIED: ours(step, finishes_early=False),
    }
    return report(spent)


def ours(step: int, system_one: bool = True, finishes_early: bool = True) -> list[Spent]:
    with Sandbox() as hub, FakeModel() as model, TemporaryDirectory() as home:
        env = model.env() | (model.evaluator_env() if system_one else {})
        with closing(App(hub, Path(home), env)) as app:

            def play(world: World, task: Task) -> None:
                model.judge = lambda state, key: {task.preset: 0.9, "wants_answer": float(task.answers)}.get(key)
                hub.maintainer.comment(task.thread, f"@countersign {task.request}")
                app.settle(timeout=300)  # the first request loads the local router, and may download it
                for check in world.repo.check_runs:
                    app.click(check)
                assert not task.answers or ANSWER in task.thread.comments[-1].body, task.request

            return list(_each(hub, model, play, step, "ours", finishes_early))


def peer(step: int) -> list[Spent]:
    with Sandbox() as hub, FakeModel() as model:
        command = ["node", str(HERE / "peer.js"), hub.url, f"{model.url}/v1"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as agent:

            def play(world: World, task: Task) -> None:
                owner, name = world.repo.full_name.split("/")
                context: dict[str, Any] = {"owner": owner, "repo": name}
                prompt = task.request
                number = task.thread.number
                if task.thread is world.discussion:
                    prompt += f" (discussion #{number})"
                elif task.thread is world.issue:
                    context["issueNumber"] = number
                else:
                    context |= {"pullNumber": number, "ref": "coupons"}
                calls = [*(fact.peer for fact in task.facts), *(call for turn in task.writes.peer for call in turn)]
                job = {"prompt": prompt, "context": context, "needed": [name for name, _ in calls]}
                print(json.dumps(job | {"token": hub.installation_token(world.repo)}), file=agent.stdin, flush=True)
                assert agent.stdout and agent.stdout.readline(), "The peer stopped."

            return list(_each(hub, model, play, step, "peer"))


def _each(
    hub: Sandbox,
    model: FakeModel,
    play: Callable[[World, Task], None],
    step: int,
    side: str,
    finishes_early: bool = False,
) -> Iterator[Spent]:
    count = len(tasks(build(hub, "acme/count")))
    for index in range(0, count, step):
        world = build(hub, f"acme/shop{index:02}")
        task = tasks(world)[index]
        model.requests.clear()
        script = Script(task, side, finishes_early)
        model.script = script
        play(world, task)
        last = model.chats[-1].messages[-1]["content"][:600] if model.chats else "no turn"
        assert script.ended and task.writes.landed(), f"{side} did not finish {task.request!r}: {last}"
        chats = [len(each.raw) for each in model.chats]
        judged = [len(each.raw) for each in model.evaluations]
        kinds = [_kind(request) for request in model.requests]
        rounds = kinds[: kinds.index("judge") + 1] if "judge" in kinds else []
        yield Spent(task.request, len(chats), sum(chats), len(judged), sum(judged), rounds)


def _kind(request: Any) -> str:
    if request.questions is None:
        return "turn"
    return "judge" if "risk" in request.questions else "route"


def report(spent: dict[str, list[Spent]]) -> str:
    def row(*cells: object) -> str:
        return "| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells) + " |"

    def total(side: str, *fields: str) -> int:
        return sum(getattr(each, name) for each in spent[side] for name in fields)

    def summary(title: str, side: str, calls: tuple[str, ...] = ("turns",), size: tuple[str, ...] = ("sent",)) -> str:
        count = total(side, *calls)
        sent = total(side, *size)
        return row(title, count, f"{count / total(PEER, 'turns'):.2f}", sent, f"{sent / total(PEER, 'sent'):.2f}")

    rule = "|---|--:|--:|--:|--:|"
    lines = [row("Request", "Peer's turns", "Ours", "Peer's bytes", "Ours"), rule]
    for its, our in zip(spent[PEER], spent[OURS], strict=True):
        lines.append(row(its.request, its.turns, our.turns, its.sent, our.sent))
    lines += ["", row(f"{len(spent[PEER])} requests", "Calls", "Of the peer's", "Bytes", "Of the peer's"), rule]
    lines += [
        summary(PEER, PEER),
        summary("Ours: the chat model", OURS),
        summary("Ours: System One, besides", OURS, ("evaluations",), ("sent_to_evaluator",)),
        summary(
            "Ours: a chat model that also evaluates", CHAT, ("turns", "evaluations"), ("sent", "sent_to_evaluator")
        ),
        summary("Ours: a chat model that never calls finish with its writes", UNHURRIED),
        "",
    ]
    for side in (OURS, CHAT):
        lines.append(
            f"In series before the write of {spent[side][0].request!r}, {side}: {spent[side][0].before_writing}"
        )
    return "\n".join(lines)
