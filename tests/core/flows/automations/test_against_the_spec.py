"""The reads of conditions, labelers and `stale`, held to GitHub's OpenAPI description."""

from core.config.parse import CONFIG_PATH
from core.repository import RepositoryCache
from tests.core import test_against_the_spec
from tests.core.flows.automations.test_stale_settings import age_pull

witnessed = test_against_the_spec.witnessed


def test_a_newcomers_pull_request_is_labelled_and_goes_stale(witnessed, hub, repo, issue, monkeypatch):
    hub.maintainer.create_label(repo, "size/XS")
    rule = "event: pull_request.opened, request: label by paths and size, if: {first_time_contributor: true}"
    files = {".github/labeler.yml": b"bug: [{base-branch: main}]", CONFIG_PATH: f"automations: [{{{rule}}}]".encode()}
    # The witness relays only JSON, and these files are read raw.
    monkeypatch.setattr(RepositoryCache, "read_file", lambda cache, repository, path, ref=None: files.get(path))
    witnessed.configure(repo, files[CONFIG_PATH].decode())
    pull = hub.stranger.open_pull(repo, "Fix", fork=True)
    witnessed.settle()
    for days in (70, 8):
        age_pull(pull, days)
        witnessed.ask(issue, "stale pull requests")
        witnessed.click(repo.check_runs[-1])
    assert (pull.labels, pull.state) == (["bug", "size/XS"], "closed")
