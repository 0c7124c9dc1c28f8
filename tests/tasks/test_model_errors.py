"""A provider's error may quote the prompt, and with it a private repository's text. A real process shows its log."""

import json

import pytest

from tests.fake_model import Failure
from tests.harness import replies

PRIVATE = "The merger closes on Tuesday"
REFUSALS = [
    (Failure(400, f"Flagged: {PRIVATE}", "invalid_prompt"), {"status": 400, "type": "invalid_prompt"}),
    (Failure(400, "Flagged.", PRIVATE), {"status": 400}),
    (Failure(422, body=f"Cannot read {PRIVATE}".encode()), {"status": 422}),
    (Failure(200, body=json.dumps({"choices": [{"message": PRIVATE}], "content": PRIVATE}).encode()), {}),
]


@pytest.mark.parametrize("provider", ["own", "anthropic"])
def test_the_log_has_the_errors_status_and_type_and_none_of_its_words(spawn, hub, repo, model, provider):
    hosted = {"COUNTERSIGN_MODEL": "anthropic:name", "ANTHROPIC_API_KEY": "the-key", "ANTHROPIC_BASE_URL": model.url}
    server = spawn("serve", (model.env() if provider == "own" else hosted) | model.evaluator_env())
    for failure, _ in REFUSALS:
        model.script, issue = [failure], hub.stranger.open_issue(repo, "Plans", PRIVATE)
        hub.maintainer.comment(issue, "@countersign what is this about?")
        hub.wait_for(lambda issue=issue: replies(issue), 90)
        assert "MODEL_FAILED" in replies(issue)[0] and "merger" not in replies(issue)[0]
    log = server.log.read_text()
    assert "merger" not in log
    noted = [json.loads(line) for line in log.splitlines() if '"model_failed"' in line]
    assert [{key: each[key] for key in ("status", "type") if key in each} for each in noted] == [
        kept for _, kept in REFUSALS
    ]
