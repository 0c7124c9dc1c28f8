"""What `POST /webhook` answers, also to every example payload that GitHub publishes."""

import copy
import hmac
import json
from uuid import uuid4

import httpx
import pytest

from tests import specs
from tests.harness import replies


@pytest.fixture
def send(app, hub):
    with httpx.Client() as client:

        def send(event, payload, **changed):
            body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
            digest = hmac.new(hub.env()["GITHUB_WEBHOOK_SECRET"].encode(), body, "sha256").hexdigest()
            headers = {
                "Content-Type": "application/json",
                "X-GitHub-Event": event,
                "X-GitHub-Delivery": str(uuid4()),
                "X-Hub-Signature-256": f"sha256={digest}",
            } | {name.replace("_", "-"): value for name, value in changed.items()}
            given = {name: value for name, value in headers.items() if value is not None}
            return client.post(hub.webhook_url, content=body, headers=given).status_code

        yield send


@pytest.fixture
def mention(app, hub, issue):
    hub.delivery_mode = "hold"
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.delivery_mode = "send"
    return hub.held.pop().payload


def test_stored_then_seen(app, send, mention, issue):
    assert [send("issue_comment", mention), send("issue_comment", mention), send("ping", {"zen": ""})] == [
        202,
        200,
        200,
    ]
    app.settle()
    assert issue.labels == ["bug"]


@pytest.mark.parametrize("signature", [None, "", "sha256=00", "sha1=" + "0" * 40, "sha256=é".encode()])
def test_a_bad_signature(app, send, mention, signature):
    assert send("issue_comment", mention, X_Hub_Signature_256=signature) == 401
    assert app.rows("SELECT id FROM jobs WHERE kind = 'mention'") == []


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"null", b"\xff", b'{"action": "created", "issue": 3}', b'{"a":' * 100_000]
)
def test_malformed(send, body):
    assert send("issue_comment", body) == 400


@pytest.mark.parametrize("fault", [b'"\xff"', b'"\\ud800"', b"7", b"[" * 100_000])
def test_a_mention_with_a_malformed_field(send, mention, fault):
    mention["issue"]["title"] = "FAULT"
    assert send("issue_comment", json.dumps(mention).encode().replace(b'"FAULT"', fault)) == 400


def test_a_mention_written_with_json_escapes_is_one(app, send, mention):
    assert send("issue_comment", json.dumps(mention).encode().replace(b"@", b"\\u0040")) == 202


def test_other_refusals(app, send, mention):
    assert send("issue_comment", mention, Content_Type="application/x-www-form-urlencoded") == 415
    assert send("issue_comment", mention, X_GitHub_Delivery=None) == 400
    assert app.flask.test_client().post("/webhook", data=b" " * (25 * 2**20 + 1)).status_code == 413
    assert send("issue_comment", mention, Content_Type="Application/JSON; charset=utf-8") == 202


def test_nulls_and_novelties_are_normal(app, send, mention, issue):
    mention["issue"] |= {"user": None, "body": None, "labels": None, "assignees": [None], "state": "snoozed", "new": {}}
    mention["comment"]["body"] += "\0"
    assert send("issue_comment", mention | {"action": "pinned"}) == 200
    assert send("issue_comment", mention) == 202
    app.settle()
    assert issue.labels == ["bug"] or replies(issue)


@pytest.mark.parametrize("as_ours", [False, True], ids=["as published", "as if from a stranger in our repository"])
def test_every_published_example(app, hub, send, mention, as_ours):
    statuses = []
    for event in json.loads(specs.read("webhooks-examples/api.github.com/index.json")):
        for payload in copy.deepcopy(event["examples"]):
            if as_ours:
                payload |= {key: mention[key] for key in ("repository", "installation")}
                for key in ("comment", "review", "issue", "pull_request", "discussion"):
                    if isinstance(payload.get(key), dict):
                        payload[key]["body"] = "@countersign label bug"
            statuses.append(send(event["name"], payload))
    app.settle()
    assert len(statuses) > 300 and set(statuses) == {200, 202}
    assert [call.path for call in hub.writes if "access_tokens" not in call.path] == []
