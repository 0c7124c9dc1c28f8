"""The reads of conditions, labelers and `stale`, held to GitHub's OpenAPI description."""

from tests.core import test_against_the_spec
from tests.core.flows.automations.test_stale_settings import age_pull

witnessed = test_against_the_spec.witnessed


def test_a_newcomers_pull_request_is_labelled_and_goes_stale(witnessed, hub, repo, issue):
    hub.maintainer.create_label(repo, "size/XS")
    rule = "event: pull_request.opened, request: label by paths and size, if: {first_time_contributor: true}"
    hub.maintainer.push(repo, {".github/labeler.yml": "bug: [{base-branch: main}]"})
    witnessed.configure(repo, f"automations: [{{{rule}}}]")
    pull = hub.stranger.open_pull(repo, "Fix", fork=True)
    witnessed.settle()
    for days in (70, 8):
        age_pull(pull, days)
        witnessed.ask(issue, "stale pull requests")
        witnessed.click(repo.check_runs[-1])
    assert (pull.labels, pull.state) == (["bug", "size/XS"], "closed")
