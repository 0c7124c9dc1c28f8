import time

import httpx
import pytest


def post(api, **options):
    return api.post("/issues/1/comments", json={"body": "Hello"}, **options)


@pytest.mark.parametrize(("kind", "applied"), [("error", 0), ("error_after", 1)])
def test_an_error_comes_before_or_after_the_write(hub, issue, api, kind, applied):
    hub.inject(kind, "POST", "*/comments", status=503)
    assert api.get("/issues/1/comments").status_code == 200
    assert post(api).status_code == 503
    assert len(issue.comments) == len(hub.writes) == applied
    assert post(api).status_code == 201
    assert [(call.method, call.status) for call in hub.calls] == [("GET", 200), ("POST", 503), ("POST", 201)]


@pytest.mark.parametrize(("kind", "applied"), [("hang", 0), ("hang_after", 1)])
def test_a_hang_holds_up_no_other_call(hub, issue, api, kind, applied):
    fault = hub.inject(kind, "POST")
    with pytest.raises(httpx.ReadTimeout):
        post(api, timeout=httpx.Timeout(5, read=0.05))
    hub.wait_for(lambda: fault.hits and len(issue.comments) == applied)
    assert len(api.get("/issues/1/comments").json()) == applied


def test_injected_rate_limits(hub, issue, api):
    hub.inject("primary_limit", seconds=100)
    hub.inject("secondary_limit", seconds=7)
    hub.inject("secondary_limit", seconds=0)
    before = time.time()
    primary, secondary, bare = post(api), post(api), post(api)
    assert {primary.status_code, secondary.status_code, bare.status_code} == {403}
    assert primary.headers["X-RateLimit-Remaining"] == "0"
    assert int(primary.headers["X-RateLimit-Reset"]) >= before + 99
    assert (secondary.headers["Retry-After"], bare.headers.get("Retry-After")) == ("7", None)
    assert bare.headers["X-RateLimit-Remaining"] == "5000"
    assert issue.comments == []


def test_real_rate_limits(hub, issue, api):
    hub.rate_limit, hub.writes_per_minute = 3, 1
    answers = [post(api), post(api), api.get("/labels"), api.get("/labels")]
    assert [answer.status_code for answer in answers] == [201, 403, 200, 403]
    assert [answer.headers["X-RateLimit-Remaining"] for answer in answers] == ["2", "1", "0", "0"]


def test_the_same_seed_fails_the_same_calls(hub, api):
    def statuses():
        hub.faults.clear()
        hub.inject("error", probability=0.5, seed=3)
        return [api.get("/labels").status_code for _ in range(12)]

    first = statuses()
    assert (first, set(first)) == (statuses(), {200, 502})


def test_calls_share_one_connection(hub, api):
    ports = {api.get("/labels").extensions["network_stream"].get_extra_info("client_addr") for _ in range(5)}
    assert len(ports) == 1
