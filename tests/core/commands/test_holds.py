"""A hold, on a pull request that GitHub would merge by itself."""

import pytest

from tests.harness import reactions, replies


@pytest.fixture
def automatic(hub, pull):
    enabled_by = hub.shapes.user("writer")
    pull.auto_merge = {"enabled_by": enabled_by, "merge_method": "merge", "commit_title": "", "commit_message": ""}
    return pull


@pytest.fixture(autouse=True)
def hold_label(hub, repo):
    if not repo.find_label("hold"):
        hub.maintainer.create_label(repo, "hold")


def test_it_turns_auto_merge_off(app, automatic):
    app.ask(automatic, "hold")
    assert automatic.labels == ["hold"] and not automatic.auto_merge
    assert "**Done:** Turn off auto-merge" in replies(automatic)[-1] and "still merge" not in replies(automatic)[-1]


def test_it_leaves_the_queue_from_another_thread(app, issue, pull):
    pull.queued = True
    app.ask(issue, f"add the label hold to #{pull.number}")
    assert pull.labels == ["hold"] and not pull.queued


def test_a_triager_is_told_that_it_will_still_merge(app, hub, automatic):
    app.ask(automatic, "hold", hub.triager)
    assert automatic.labels == ["hold"] and automatic.auto_merge
    assert f"GitHub will still merge #{automatic.number}" in replies(automatic)[-1]


def test_it_says_so_where_the_config_excludes_the_stop(app, repo, pull):
    app.configure(repo, "exclude: [dequeue_pull_request]")
    pull.queued = True
    app.ask(pull, "hold")
    assert pull.labels == ["hold"] and "it is in the merge queue" in replies(pull)[-1]


def test_a_rule_says_so_too(app, hub, repo, pull):
    app.configure(repo, "automations: [{event: pull_request.labeled, request: hold, allow: [add_labels]}]")
    pull.queued = True
    hub.maintainer.label(pull, "bug")
    app.settle()
    assert "hold" in pull.labels and "will still merge" in replies(pull)[-1]


def test_with_no_merge_pending_it_needs_no_reply(app, pull):
    assert reactions(app.ask(pull, "hold")) == ["+1"] and not replies(pull)


def test_unhold_names_a_block_that_stays(app, hub, repo, pull):
    for label in ("hold", "blocked"):
        if not repo.find_label(label):
            hub.maintainer.create_label(repo, label)
    hub.maintainer.label(pull, "blocked")
    app.ask(pull, "unhold")
    assert '`unlabel "blocked"` lifts that' in replies(pull)[0]
