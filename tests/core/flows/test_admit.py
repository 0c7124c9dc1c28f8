from tests.harness import replies


def test_a_stranger_s_backlog_costs_one_look_and_a_new_role_counts_at_once(app, hub, repo, issue):
    app.restart(working=False)
    for _ in range(10):
        hub.stranger.comment(issue, "@countersign label question")
    hub.maintainer.comment(issue, "@countersign label bug")
    app.restart()
    app.settle()
    assert (issue.labels, replies(issue)) == (["bug"], [])
    assert sum(call.path.endswith("/stranger/permission") for call in hub.calls) == 1

    hub.maintainer.set_role(repo, "stranger", "triage")
    app.ask(issue, "label question", hub.stranger)
    assert issue.labels == ["bug", "question"]
