"""Strangers can set off automations, so those must not use up the writes that people need."""


def test_automations_leave_half_of_the_burst_to_people(launch, hub, repo, issue):
    app = launch(policy="pace: {per_second: 0.001, burst: 6}")
    app.configure(repo, "automations: [{event: issues.opened, request: label bug}]")
    app.settle()
    flood = [hub.stranger.open_issue(repo, f"Spam {number}") for number in range(7)]
    # Each has had its try: it is done, or put off until the pace allows it.
    tried = "SELECT id FROM jobs WHERE kind = 'automation' AND lease > 0 AND state IN ('done', 'pending')"
    hub.wait_for(lambda: len(app.rows(tried)) == len(flood), 30)
    assert sum(each.labels == ["bug"] for each in flood) == 3

    hub.maintainer.comment(issue, "@countersign label question and assign me")
    hub.wait_for(lambda: "question" in issue.labels and issue.assignees, 30)
    assert sum(each.labels == ["bug"] for each in flood) == 3
