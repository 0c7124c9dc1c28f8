"""Putting a pull request in its merge queue. GitHub accepts the request first, and checks its rules afterwards."""

import time
from contextlib import suppress
from typing import Any

from core.errors import Problem, RetryLater, Unavailable
from core.github.client import Client
from core.github.refusals import Refusal
from core.text.outbound import code

PAUSES = (0.2, 0.5, 1, 1, 2, 2, 3, 5, 5, 5, 5)  # seconds before each look at a pending request

_NOTES = {
    "merged": "",
    "enqueued": "Not merged yet: it is in the merge queue.",
    "pending": "Not merged yet, and GitHub has not said whether it joins the merge queue. Look at the pull request.",
}
_ENQUEUE = """mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }"""


def enqueue(api: Client, number: int, node_id: str, head: str) -> str:
    """Returns a note on where the pull request stands. Empty if it is merged."""
    try:
        request = api.send("PUT", "pulls/{}/merge-async", number, sha=head, merge_action="merge_queue")
    except Refusal as refusal:
        if refusal.status == 404:  # an older Enterprise Server
            api.graphql(_ENQUEUE, id=node_id, head=head)
            return _NOTES["enqueued"]
        # A 400 holds a request that failed at once, and a 409 the one that is pending already.
        if refusal.status not in (400, 409) or "details" not in refusal.answer:
            raise
        request = refusal.answer
    request = _followed(api, number, request)
    if request["status"] == "failed":
        cause = f"GitHub did not queue #{number}: {code(request['details']['message'].rstrip('.'))}."
        raise Problem("NOT_ALLOWED", cause, "Resolve that on GitHub, then ask again.")
    return _NOTES.get(request["status"], _NOTES["pending"])


def _followed(api: Client, number: int, request: Any) -> Any:
    for pause in PAUSES:
        if request["status"] != "pending":
            break
        time.sleep(pause)
        with suppress(Refusal, RetryLater, Unavailable):  # a look that fails says nothing of the request
            request = api.get("pulls/{}/merge-async/{}", number, request["details"]["uuid"])
    return request
