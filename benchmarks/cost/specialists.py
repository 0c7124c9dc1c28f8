"""Four specialists against one, on a model that takes a second for each."""

import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.rows import OURS, Row
from sandbox import Sandbox
from tests.core.workers.scripts import SEPARATELY, rates, team
from tests.fake_model import FakeModel
from tests.harness import App, replies

ROUNDS = 5


def measure(quick: bool) -> list[Row]:
    """The median time from the comment to the reply, by the number of specialists. A first round warms up."""

    def specialist(name: str, messages: Any) -> str:
        time.sleep(1)
        return f"{name} is fine"

    seconds: dict[int, list[float]] = {1: [], 4: []}
    with (
        Sandbox() as hub,
        FakeModel(judge=rates("code-review")) as model,
        TemporaryDirectory() as home,
        closing(App(hub, Path(home), model.env() | model.evaluator_env())) as app,
    ):
        pull = hub.writer.open_pull(hub.add_repo("acme/widgets"), "A change", files={"src/new.py": "new = True\n"})
        rounds = 1 if quick else ROUNDS
        for count in [1, 4] * (rounds + 1):
            model.script = team(*"abcd"[:count], specialist=specialist)
            start = time.perf_counter()
            app.ask(pull, SEPARATELY if count > 1 else "review this")
            seconds[count].append(time.perf_counter() - start)
            assert replies(pull)[-1].count("is fine") == count
    return [Row(f"Specialists: {count}", OURS, median(each[1:]) * 1000, "ms") for count, each in seconds.items()]
