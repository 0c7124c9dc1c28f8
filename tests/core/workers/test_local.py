import numpy as np
import pytest

from core.workers.routing import train
from core.workers.routing.local import PRESETS, THREADS, WEIGHTS, rate


@pytest.mark.parametrize(
    ("text", "on", "presets"),
    [
        ("hello", "pull", {"repo-explorer"}),
        ("Which file sets up the HTTP client?", "issue", {"repo-explorer"}),
        ("Would you review my changes?", "pull", {"code-review"}),
        ("Sorry to bother you, but could you label this as a regression?", "issue", {"issue-triage"}),
        ("why did the unit test job fail", "pull", {"ci-ops"}),
        ("busca vulnerabilidades de seguridad", "issue", {"security-audit"}),
        ("draft release notes for 8.1", "issue", {"release-manager"}),
        ("please answer their question", "discussion", {"discussion-moderator"}),
        ("mark my notifications read", "issue", {"notification-inbox"}),
        ("open a PR to fix the footer", "issue", {"pr-author"}),
        ("rerun the workflow and add the bug label", "pull", {"ci-ops", "issue-triage"}),
        ("Don't rerun the CI jobs, just label this as a bug", "pull", {"issue-triage"}),
        ("> is there a security hole?\r\n\r\nassign it to me", "issue", {"issue-triage"}),
        ("Merge it. Then publish a release.", "pull", {"code-review", "release-manager"}),
    ],
)
def test_needed_presets_reach_the_threshold(text, on, presets):
    probabilities = rate(text, on).probabilities
    assert {preset for preset in PRESETS if probabilities[preset] >= 0.7} == presets


def test_only_a_clear_request_is_sure():
    assert rate("rerun the failed CI jobs", "pull").sure
    assert not rate("deal with the thing from before", "pull").sure


def test_case_spacing_and_names_change_nothing():
    assert rate(" Assign\u00a0 @release-security\r\n", "issue") == rate("assign @kim", "issue")


@pytest.mark.parametrize("text", ["", "...", "\ud800", "a, " * 30_000], ids=["empty", "dots", "surrogate", "long"])
def test_any_text_is_rated(text):
    assert all(0 <= rate(text, "issue").probabilities[preset] <= 1 for preset in PRESETS)


def test_the_weights_were_built_from_todays_data():
    with np.load(WEIGHTS) as stored:
        assert stored["digest"] == train.digest(), "run: python -m core.workers.routing.train"


def test_requests_are_distinct_and_well_labelled():
    requests = train.read_requests()
    assert len({request[:2] for request in requests}) == len(requests)
    assert {preset for request in requests for preset in request.presets} == set(PRESETS)
    assert {request.on for request in requests} == {*THREADS, "any"}


def test_training_learns_what_it_is_shown():
    model = train.fit([train.Request(f"{preset} please", "any", [preset]) for preset in PRESETS])
    for preset in PRESETS:
        assert model.rate(f"{preset} please", "pull").probabilities[preset] > 0.7
