"""Lists of many pages are read whole, and not again without need."""

import pytest

from core.github.client import Client
from core.github.pages import whole
from tests.harness import replies


def add_labels(hub, repo, count):
    hub.webhook_url, url = None, hub.webhook_url
    for number in range(count - len(repo.labels)):
        hub.maintainer.create_label(repo, f"area: part {number}")
    hub.webhook_url = url


def listed(hub, ending):
    return sum(call.method == "GET" and call.path.endswith(ending) for call in hub.calls)


@pytest.mark.parametrize(("count", "pages"), [(20, 1), (100, 1), (101, 2), (1100, 11), (1250, 13)])
def test_every_page_is_read_once_and_in_order(hub, repo, count, pages):
    add_labels(hub, repo, count)
    token = hub.installation_token(repo)
    api = Client(hub.url, lambda _: token, repo.full_name)
    found = whole(api, "labels")
    assert (len(found), listed(hub, "/labels")) == (count, pages)
    assert found == list(api.every("labels"))


def test_a_long_list_of_labels_is_kept_and_yet_a_deleted_label_is_not_created(app, hub, repo, issue):
    add_labels(hub, repo, 400)
    app.ask(issue, "label part 7")
    app.services.repository_cache._labels.expire(app.services.repository_cache._labels.timer() + 600)
    app.ask(issue, "label part 8")
    assert listed(hub, "/labels") == 4
    del repo.labels["area: part 9"]  # with no webhook
    app.ask(issue, "label part 9")
    assert issue.labels == ["area: part 7", "area: part 8"]
    assert "area: part 9" not in repo.labels
    assert "UNKNOWN_LABEL" in replies(issue)[-1]
