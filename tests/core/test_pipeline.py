"""Commands, from a signed webhook to the repository's end state."""

from tests.harness import reactions, replies


def test_routine_commands_run_at_once_and_get_a_thumbs_up(app, issue):
    comment = app.ask(issue, "label this as a bug and ask for a repro")
    assert issue.labels == ["bug"]
    [asked] = replies(issue)
    assert "@stranger" in asked and "reproduction" in asked
    assert reactions(comment) == ["+1"]


def test_a_merge_waits_for_the_button(app, repo, pull):
    app.ask(pull, "squash and merge")
    [check] = repo.check_runs
    assert not pull.merged
    assert (check.head_sha, check.status, check.conclusion) == (pull.head_sha, "completed", "neutral")
    assert check.buttons == ["approve", "reject"]
    print(check.name, check.summary, replies(pull))
    app.click(check)
    assert (pull.merged, pull.merge_method) == (True, "squash")
    print(check.name, check.summary, replies(pull))


def test_model(agent, model, issue):
    model.script = [[("add_labels", {"labels": ["bug"]})], "Done."]
    model.judge = lambda state, key: {"issue-triage": 0.9}.get(key)
    agent.ask(issue, "this looks like a real defect to me, sort it")
    print(replies(issue), model.chats[0].messages)
    assert issue.labels == ["bug"]
