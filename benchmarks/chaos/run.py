"""Sends the requests, and meanwhile kills processes, restarts the database, wipes the broker and injects faults."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from werkzeug import Response

from benchmarks import metrics
from benchmarks.chaos import workload
from sandbox import Sandbox
from tests.fake_model import FakeModel
from tests.processes import Process
from tests.servers import Postgres, RabbitMQ, Redis

PATIENCE = 420  # seconds for the backlog, once the faults have ended. The periodic catch-up falls within it.


class Post:
    """Delivers what people do twice, one time in five after a delay, each time to any of the web processes."""

    def __init__(self, hub: Sandbox, webs: list[Process], requests: list[workload.Request], seed: int) -> None:
        self.hub = hub
        self.webs = webs
        self.dice = random.Random(seed)
        self.clickable = [request for request in requests if request.kind in workload.CLICKS]
        self.sending: list[Any] = []
        self.stopped = threading.Event()

    def run(self) -> None:
        with ThreadPoolExecutor(32) as pool:
            while not self.stopped.wait(0.1):
                for request in self.clickable:
                    request.click(self.hub)
                    if request.kind in workload.ORDERS:
                        request.finish_ci(self.hub)
                while self.hub.held:
                    delivery = self.hub.held.pop(0)
                    self._post(pool, delivery, new_guid=False)
                    if delivery.by_person:
                        self._post(pool, delivery, new_guid=self.dice.random() < 0.5)
                self.sending = [each for each in self.sending if not each.done()]

    def _post(self, pool: ThreadPoolExecutor, delivery: Any, new_guid: bool) -> None:
        delay = self.dice.uniform(0, 2) if self.dice.random() < 0.2 else 0
        web = self.dice.choice(self.webs)
        self.sending.append(pool.submit(self.send, delivery, new_guid, delay, web))

    def send(self, delivery: Any, new_guid: bool, delay: float, web: Process) -> None:
        """A failed delivery is never tried again from here: the app has to fetch it."""
        time.sleep(delay)
        self.hub.webhook_url = f"{web.url}/webhook"
        self.hub.redeliver(delivery, new_guid)


def inject_faults(hub: Sandbox, seed: int) -> list[Any]:
    """A hang outlasts the app's time-out."""
    faults = [("error", "*", 0.02, 0), ("hang", "*", 0.001, 16), ("primary_limit", "*", 0.002, 3)]
    faults += [("secondary_limit", "*", 0.002, 2)]
    for method in ("POST", "PUT", "PATCH"):
        faults += [("error_after", method, 0.05, 0), ("hang_after", method, 0.003, 16)]
    return [
        hub.inject(kind, method, probability=probability, seconds=seconds, seed=seed * 100 + index)
        for index, (kind, method, probability, seconds) in enumerate(faults)
    ]


def hide_comments(hub: Sandbox) -> None:
    """Every list of comments comes back empty, so a read-back cannot find the comment that it looks for."""
    respond = hub.server.respond

    def respond_blindly(environ: dict[str, Any]) -> Response:
        if environ["REQUEST_METHOD"] == "GET" and environ["PATH_INFO"].endswith("/comments"):
            return Response("[]", content_type="application/json")
        return respond(environ)

    hub.server.respond = respond_blindly


def chaos(
    shape: str, folder: Path, count: int, kills: int, seed: int, blind: bool = False
) -> tuple[dict[str, list[workload.Request]], dict[str, Any]]:
    """What broke the promise, and the run's figures."""
    dice = random.Random(seed)
    with ExitStack() as stack:
        hub = stack.enter_context(Sandbox())
        model = FakeModel(workload.model_turn, lambda _, key: {"issue-triage": 0.9}.get(key), delay=0.2)
        stack.enter_context(model)
        requests = workload.plan(hub, count, dice)
        hub.rate_limit = 1_000_000
        hub.latency = 0.02
        hub.delivery_mode = "hold"
        if blind:
            hide_comments(hub)
        (folder / "policy.yml").write_text(f"accounts: {list(hub.installations)}")
        env = hub.env() | model.env() | model.evaluator_env()
        env |= {"COUNTERSIGN_HOME": str(folder / "home"), "COUNTERSIGN_POLICY": str(folder / "policy.yml")}
        commands = ["serve"]
        upsets = {}
        if shape != "embedded":
            postgres = stack.enter_context(Postgres())
            broker = stack.enter_context(Redis() if shape == "redis" else RabbitMQ())
            env |= {"DATABASE_URL": postgres.new_database(), "BROKER_URL": broker.url}
            commands = ["serve", "serve", "worker", "worker"]
            upsets = {kills // 3: lambda: _restart(postgres), kills * 2 // 3: broker.wipe}
        fleet = [stack.enter_context(Process(command, env, folder)) for command in commands]
        for process in fleet:
            process.wait_until_ready()
        post = Post(hub, [process for process in fleet if process.command == "serve"], requests, seed)
        threading.Thread(target=post.run).start()
        stack.callback(post.stopped.set)

        faults = inject_faults(hub, seed)
        started = time.monotonic()
        _request_and_kill(hub, requests, fleet, kills, upsets, dice)
        hub.faults.clear()
        calm = time.monotonic()
        _wait_for_the_backlog(hub, requests, post)

        injected: Counter[str] = Counter()
        for fault in faults:
            injected[fault.kind] += fault.hits
        sent = [delivery for delivery in hub.deliveries if delivery.by_person]
        return workload.judge(hub, requests), {
            "requests": Counter(request.kind for request in requests),
            "deliveries": len(sent),
            "failed_deliveries": sum(delivery.status not in (200, 202) for delivery in sent),
            "kills": kills,
            "faults": injected,
            "api_calls": len(hub.calls),
            "writes": len(hub.writes),
            "seconds_of_chaos": round(calm - started),
            "seconds_to_settle": round(time.monotonic() - calm),
        }


def _restart(postgres: Postgres) -> None:
    postgres.stop()
    postgres.start()


def _request_and_kill(
    hub: Sandbox,
    requests: list[workload.Request],
    fleet: list[Process],
    kills: int,
    upsets: Mapping[int, Callable[[], None]],
    dice: random.Random,
) -> None:
    """Each turn makes its share of the requests, and kills one process late among them. `upsets` are by turn."""
    for turn in range(kills):
        batch = requests[turn * len(requests) // kills : (turn + 1) * len(requests) // kills]
        victim = dice.choice(fleet)
        pause = dice.uniform(1, 6) / len(batch)
        fatal = dice.randrange(len(batch) * 3 // 4, len(batch))
        for index, request in enumerate(batch):
            request.make(hub)
            time.sleep(pause)
            if index == fatal // 2 and turn in upsets:
                upsets[turn]()
            if index == fatal:
                victim.kill()
                victim.start()
        victim.wait_until_ready()


def _wait_for_the_backlog(hub: Sandbox, requests: list[workload.Request], post: Post) -> None:
    """The app's own count of jobs only says when to stop waiting: one that is left could still repeat a write."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        verdict = workload.judge(hub, requests)
        is_decided = verdict["repeated"] or not (verdict["lost"] or verdict["unanswered"])
        if is_decided and not (hub.held or post.sending) and _is_idle(post.webs[0]):
            return
        time.sleep(0.5)


def _is_idle(web: Process) -> bool:
    try:
        return metrics.unfinished_jobs(web.url) == 0
    except OSError:  # its connections to the database may still be broken
        return False
