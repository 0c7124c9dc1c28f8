"""Some bots take orders that have neither an `@` nor a slash."""

from tests.core.properties import Page
from tests.core.workers.scripts import answer
from tests.harness import replies

WORDED = ["bors r+", "bors merge", "Bors: try", "ok to test", "retest this please", "Jenkins, test this", "r? ann"]
ORDERS = [*WORDED, "recheck", ".deploy to prod", "!build"]


def obeyed(comment):
    return [order for order in ORDERS if any(line.startswith(order) for line in comment.splitlines())]


def test_a_triager_cannot_dictate_one(app, hub, issue):
    for order in ORDERS:
        app.ask(issue, f'comment "{order}"', hub.triager)
        assert obeyed(replies(issue)[-1]) == []
        assert order in replies(issue)[-1].replace("\u200b", "")


def test_a_writer_can_dictate_one_in_words(app, issue):
    for order in WORDED:
        app.ask(issue, f'comment "{order}"')
        assert obeyed(replies(issue)[-1]) == [order]


def test_a_model_cannot_write_one_and_other_lines_stay_as_they_are(agent, model, issue):
    lines = "\n".join(ORDERS)
    ordinary = "Bors is a merge bot.\n.NET is needed.\nRecheck the path first."
    model.script = [answer(f"{lines}\n\n{ordinary}\n\n```\nbors r+\n```\n\n```\n*\n!build\n```")]
    agent.ask(issue, "is it ok to test this?")
    [reply] = replies(issue)
    assert obeyed(reply) == [] and ordinary in reply
    assert "*\n!build\n" in "".join(Page(reply).code)
