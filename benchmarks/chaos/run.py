"""Sends the requests, and meanwhile kills processes, restarts the database, wipes the broker and injects faults."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.chaos import workload
from core.settings import load_settings
from core.store.database import Database
from sandbox import Sandbox
from tests.fake_model import FakeModel
from tests.processes import Process
from tests.servers import Postgres, RabbitMQ, Redis

PATIENCE = 420  # seconds for the backlog, once the faults have ended. The periodic catch-up falls within it.


class Post:
    """Delivers what people do twice, one time in five after a delay, each time to any of the web processes."""

    def __init__(self, hub: Sandbox, webs: list[Process], requests: list[workload.Request], seed: int) -> None:
        self.hub, self.webs, self.dice = hub, webs, random.Random(seed)
        self.clickable = [request for request in requests if request.kind in workload.CLICKS]
        self.sending: list[Any] = []
        self.stopped = threading.Event()

    def run(self) -> None:
        with ThreadPoolExecutor(32) as pool:
            while not self.stopped.wait(0.1):
                for request in self.clickable:
                    request.click(self.hub)
                while self.hub.held:
                    delivery = self.hub.held.pop(0)
                    for copy in range(1 + delivery.by_person):
                        delay = self.dice.uniform(0, 2) * (self.dice.random() < 0.2)
                        new_guid, web = bool(copy) and self.dice.random() < 0.5, self.dice.choice(self.webs)
                        self.sending.append(pool.submit(self.send, delivery, new_guid, delay, web))
                self.sending = [each for each in self.sending if not each.done()]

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
        hub.rate_limit, hub.latency, hub.delivery_mode = 1_000_000, 0.02, "hold"
        (folder / "policy.yml").write_text(f"accounts: {list(hub.installations)}")
        env = hub.env() | model.env() | model.evaluator_env()
        env |= {"COUNTERSIGN_HOME": str(folder / "home"), "COUNTERSIGN_POLICY": str(folder / "policy.yml")}
        commands, upsets = ["serve"], {}
        if shape != "embedded":
            postgres = stack.enter_context(Postgres())
            broker = stack.enter_context(Redis() if shape == "redis" else RabbitMQ())
            env |= {"DATABASE_URL": postgres.new_database(), "BROKER_URL": broker.url}
            commands = ["serve", "serve", "worker", "worker"]
            upsets = {kills // 3: lambda: (postgres.stop(), postgres.start()), kills * 2 // 3: broker.wipe}
        module = "benchmarks.chaos.blind" if blind else "webapp"
        fleet = [stack.enter_context(Process(command, env, folder, module)) for command in commands]
        for process in fleet:
            process.wait_until_ready()
        post = Post(hub, [process for process in fleet if process.command == "serve"], requests, seed)
        threading.Thread(target=post.run).start()
        stack.callback(post.stopped.set)

        faults, started = inject_faults(hub, seed), time.monotonic()
        for turn in range(kills):
            batch, victim = requests[turn * count // kills : (turn + 1) * count // kills], dice.choice(fleet)
            pause, fatal = dice.uniform(1, 6) / len(batch), dice.randrange(len(batch) * 3 // 4, len(batch))
            for index, request in enumerate(batch):
                request.make(hub)
                time.sleep(pause)
                if index == fatal // 2 and turn in upsets:
                    upsets[turn]()
                if index == fatal:
                    victim.kill()
                    victim.start()
            victim.wait_until_ready()
        hub.faults.clear()

        calm = time.monotonic()
        database = Database(load_settings(env).database)
        stack.callback(database.close)
        while time.monotonic() < calm + PATIENCE:
            verdict = workload.judge(hub, requests)
            settled = verdict["repeated"] or not (verdict["lost"] or verdict["unanswered"])
            # The inbox only says when to stop waiting: a job that is left could still repeat a write.
            left = database.read(lambda tx: tx.value("SELECT count(*) FROM jobs WHERE state NOT IN ('done', 'failed')"))
            if settled and not (left or hub.held or post.sending):
                break
            time.sleep(0.5)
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
