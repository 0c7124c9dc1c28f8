"""The chaos run, short."""

import random

import pytest

from benchmarks.chaos import workload
from benchmarks.chaos.run import chaos


@pytest.mark.parametrize("shape", ["embedded", "redis"])
def test_nothing_is_lost_or_repeated(shape, tmp_path):
    faults, figures = chaos(shape, tmp_path, count=60, kills=2, seed=1)
    assert faults == {"lost": [], "repeated": [], "unapproved": [], "unanswered": []}
    assert figures["faults"]["error_after"] > 0


def test_the_judge_sees_each_kind_of_fault(hub):
    requests = workload.plan(hub, len(workload.KINDS), random.Random(1))
    by_kind = {request.kind: request for request in requests}
    for request in requests:
        request.make(hub)
    for _ in range(2):
        hub.bot.comment(by_kind["comment"].thread, by_kind["comment"].text)
    hub.bot.merge(by_kind["unapproved"].thread)
    found = {name: {request.kind for request in broken} for name, broken in workload.judge(hub, requests).items()}
    asked = set(workload.KINDS) - {"stranger"}
    assert found == {
        "lost": asked - {"comment"},
        "repeated": {"comment"},
        "unapproved": {"unapproved"},
        "unanswered": asked,
    }
