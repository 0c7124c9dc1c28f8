"""A fork's author writes its CI log, and the app quotes that with no model and no approval."""

from tests.harness import replies


def test_a_bot_that_trims_lines_finds_no_command_in_a_quoted_log(app, hub, pull):
    log = "/usr/bin/ld: no such file\n/lgtm\n  /approve now\n.deploy\nError: broken"
    hub.ci.run(pull, {"test": ("failure", log)})
    app.ask(pull, "why is CI failing?")
    [reply] = replies(pull)
    assert "/usr/bin/ld: no such file" in reply and "/lgtm" in reply.replace("\u200b", "")
    assert not any(command in reply for command in ("/lgtm", "/approve", ".deploy"))
