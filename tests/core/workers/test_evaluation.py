import json
import threading

import pytest

from core.domain.request import Repository, Request, Source, Thread
from core.domain.roles import Role
from core.errors import Problem
from core.models import chat_evaluator, system_one
from core.models.chat import Models
from core.models.evaluator_choice import make_evaluator
from core.settings import load_settings
from core.workers.evaluation import Proposed, judge, rate_request
from tests.fake_model import MISSING, Failure

REQUEST = Request(
    repository=Repository(id=1, name="acme/app", url="", private=False, default_branch="main"),
    thread=Thread(kind="pull", number=12, title="PLANTED title", body="PLANTED body", author="newcomer"),
    source=Source(kind="review_comment", context="PLANTED diff"),
    text="label this as a bug and ask for a repro",
    at=0,
    sender="maintainer",
    role=Role.WRITE,
)
LABEL = Proposed("add_labels", "Add the label `bug` to #12", {"labels": ["bug"]}, {"labels": ["bug"]})
COMMENT = Proposed("add_issue_comment", "Comment on #12", {"number": 12, "body": "A repro, please?"}, {"number": 12})
only_system_one = pytest.mark.parametrize("evaluator", ["system one"], indirect=True)


@pytest.fixture(params=["system one", "chat"])
def evaluator(request, model, tmp_path, monkeypatch):
    monkeypatch.setattr("core.models.evaluator.RETRY_PAUSES", (0, 0))
    environ = model.env() if request.param == "chat" else model.evaluator_env() | {"COUNTERSIGN_EVALUATOR_KEY": "k"}
    settings = load_settings({"COUNTERSIGN_HOME": str(tmp_path), **environ})
    return make_evaluator(settings, Models(settings))


def test_one_call_rates_every_preset(model, evaluator):
    model.judge = lambda _, key: {"issue-triage": 0.9, "ci-ops": 0.1, "wants_answer": 0.2}[key]
    rating = rate_request(evaluator, "triage", "issue", {"issue-triage": "sorting issues", "ci-ops": "fixing CI"})
    assert (rating.presets, rating.wants_answer) == ({"issue-triage": 0.9, "ci-ops": 0.1}, 0.2)
    assert rating.cost.tokens > 0 and rating.cost.dollars > 0
    (call,) = model.requests
    assert call.state == {"request": "triage", "written_on": "issue"}
    assert "sorting issues" in call.questions["issue-triage"]["instructions"]
    assert rate_request(evaluator, "why?", "issue", {}).presets == {}


def test_the_evaluator_sees_who_is_who_and_no_thread_text(model, evaluator):
    judge(evaluator, REQUEST, [LABEL])
    (call,) = model.requests
    assert call.state == {
        "request": REQUEST.text,
        "requester": "maintainer",
        "thread": {"kind": "pull request", "number": 12, "author": "newcomer"},
        "action": {"tool": "add_labels", "summary": LABEL.title, "arguments": {"labels": ["bug"]}},
    }
    assert b"PLANTED" not in call.raw


@pytest.mark.parametrize("worse_with_text", [True, False])
def test_free_text_is_judged_twice_in_one_round_and_the_worse_counts(model, evaluator, worse_with_text):
    all_arrived = threading.Barrier(3, timeout=30)

    def answer(state, key):
        if key == "risk":
            all_arrived.wait()
        if state["action"]["tool"] == "add_labels":
            return {"risk": 0, "intent": 0.95}[key]
        has_text = "body" in state["action"]["arguments"]
        return ({"risk": 1.5, "intent": 0.2} if has_text == worse_with_text else {"risk": 1, "intent": 0.9})[key]

    model.judge = answer
    results = judge(evaluator, REQUEST, [COMMENT, LABEL])
    assert [(each.risk, each.intent, each.failure) for each in results] == [(2, 0.2, None), (0, 0.95, None)]
    assert results[0].cost.tokens > 1.8 * results[1].cost.tokens


@only_system_one
@pytest.mark.parametrize(("shares", "risk"), [((0.5, 0, 0.5), 2), ((0.7, 0, 0.3), 2), ((0.71, 0, 0.29), 0.58)])
def test_a_real_chance_of_the_highest_risk_counts_as_it(model, evaluator, shares, risk):
    model.judge = lambda _, key: shares if key == "risk" else 1
    assert judge(evaluator, REQUEST, [LABEL])[0].risk == risk
    assert (model.requests[0].path, model.requests[0].headers["authorization"]) == ("/v1/systemone", "Bearer k")


@pytest.mark.parametrize("key", ["risk", "intent"])
@pytest.mark.parametrize("odd", [MISSING, 7, -0.1, float("nan"), float("inf"), True, "0.9"])
def test_an_odd_answer_fails_and_is_paid_for(model, evaluator, key, odd):
    model.judge = lambda _, asked: odd if asked == key else None
    (result,) = judge(evaluator, REQUEST, [LABEL])
    assert (result.risk, result.intent, result.failure.code) == (2, 0, "EVALUATION_FAILED")
    assert "odd answer" in result.failure.cause
    assert result.cost.tokens > 0


@only_system_one
def test_a_score_must_agree_with_its_probabilities(model, evaluator):
    answers = {"risk": {"score": 0, "probabilities": {"0": 0, "1": 0.8, "2": 0.2}}, "intent": {"noul": 1}}
    model.failure = Failure(200, body=json.dumps({"answers": answers}).encode())
    assert "odd answer" in judge(evaluator, REQUEST, [LABEL])[0].failure.cause


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (Failure(401), "refused access"),
        (Failure(402), "no credit"),
        (Failure(429), "rate limit"),
        (Failure(500), "HTTP 500|server failed"),
        *[(Failure(200, body=body), "odd answer|no usable answer") for body in (b"<html>", b"[]", b'{"answers": 1}')],
    ],
)
def test_a_failure_names_its_cause_and_is_not_remembered(model, evaluator, failure, words):
    model.failure = failure
    with pytest.raises(Problem, match=f"EVALUATION_FAILED: .*({words})"):
        rate_request(evaluator, "why?", "issue", {})
    model.failure = None
    assert rate_request(evaluator, "why?", "issue", {}).wants_answer == 1


def test_a_time_out_fails(model, evaluator, monkeypatch):
    monkeypatch.setattr(chat_evaluator, "TIMEOUT", 0.1)
    monkeypatch.setattr(system_one, "TIMEOUT", 0.1)
    model.judge_delay = 60
    assert "in time" in judge(evaluator, REQUEST, [LABEL])[0].failure.cause


def test_a_failure_of_either_view_fails_that_action_alone(model, evaluator):
    model.judge = lambda state, _: Failure(429) if "body" in state["action"]["arguments"] else None
    comment, label = judge(evaluator, REQUEST, [COMMENT, LABEL])
    assert (comment.intent, comment.failure.code, label.intent, label.failure) == (0, "EVALUATION_FAILED", 1, None)
