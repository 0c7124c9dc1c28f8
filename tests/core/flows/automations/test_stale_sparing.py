"""Drafts, assigned threads and milestones, which `stale` can be told to spare."""

import pytest

from tests.core.flows.automations import test_schedules
from tests.core.flows.automations.test_stale_settings import age_pull, sweep
from tests.harness import replies

idle = test_schedules.idle
later = test_schedules.later


@pytest.mark.parametrize(
    ("settings", "warned"),
    [
        ("exempt_drafts: true, exempt_assignees: true", [0, 0, 0, 0]),
        ("exempt_assignees: ['@Writer'], exempt_milestones: 'v2.*'", [0, 1, 0, 1]),
        ("exempt_assignees: [maintainer], exempt_milestones: false", [1, 1, 1, 1]),
    ],
)
def test_what_the_settings_spare(idle, app, hub, repo, settings, warned):
    repo.milestones += ["v1.9", "v2.0"]
    idle[0].assignees = ["writer"]
    idle[1].milestone = 1
    idle[2].milestone = 2
    draft = hub.writer.open_pull(repo, "Half done", draft=True)
    age_pull(draft, 40)
    sweep(app, repo, f"pull_requests: true, {settings}")
    assert [len(replies(thread)) for thread in (*idle, draft)] == warned


def test_one_that_is_assigned_while_its_closing_waits_stays_open(idle, app, hub, repo, later):
    sweep(app, repo, "exempt_assignees: true", "request: stale 30, allow: [add_issue_comment]")
    later(8)
    hub.maintainer.assign(idle[1], "writer")
    app.click(repo.check_runs[0])
    assert [issue.state for issue in idle] == ["closed", "open", "closed"]


def test_a_standing_order_keeps_its_own_time(idle, app, repo, later):
    app.ask(idle[0], "close in 200 days unless the author replies")
    app.ask(idle[1], "remind me in 6 months")
    later(40)
    sweep(app, repo, "")
    later(8)
    assert [issue.state for issue in idle] == ["open", "open", "closed"]


def test_a_query_keeps_a_thread_open_unless_the_approval_is_there(idle, app, repo, later):
    sweep(app, repo, "label: bug", "request: stale 30, allow: [add_issue_comment, add_labels, remove_label]")
    later(8)
    app.ask(idle[1], "status")
    app.ask(idle[0], f"approve {repo.check_runs[0].external_id}")
    assert [issue.state for issue in idle] == ["closed", "open", "closed"]
