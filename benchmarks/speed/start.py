"""The time to start, and the memory held while idle."""

import subprocess
import sys
import time
from collections import defaultdict
from statistics import median

from benchmarks.rows import OURS, Row
from benchmarks.speed import scene
from benchmarks.speed.contenders import ROOT, side_by_side

IDLE_SECONDS = 4  # whatever a contender loads in the background meanwhile counts


def measure(quick: bool) -> list[Row]:
    ready = defaultdict(list)
    memory = defaultdict(list)
    with scene.github() as hub:
        for _ in range(1 if quick else 3):
            with side_by_side(hub, []) as contenders:
                time.sleep(IDLE_SECONDS)
                for contender in contenders:
                    ready[contender.name].append(contender.ready_after * 1000)
                    memory[contender.name].append(contender.megabytes())

    rows = [Row("First start to ready", name, median(found), "ms") for name, found in ready.items()]
    rows += [Row("Idle memory", name, median(found), "MB") for name, found in memory.items()]
    helps = [_show_help() for _ in range(1 if quick else 9)]
    return [*rows, Row("`countersign --help`", OURS, median(helps), "ms")]


def _show_help() -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "webapp", "--help"], cwd=ROOT, check=True, capture_output=True)
    return (time.perf_counter() - began) * 1000
