"""Which links stay live in what the app posts."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.text.cmark import rendered
from core.text.inert import inert, links_in
from tests.core.workers.scripts import FINISH
from tests.harness import replies

GUIDE = "https://example.org/repro"
REPOSITORY = "https://github.com/acme/widgets"


def live(markdown):
    return {html.unescape(href) for href in re.findall(r'<a href="([^"]*)"', rendered(markdown))}


@pytest.mark.parametrize(
    ("typed", "link"),
    [
        (f'comment "Read {GUIDE}.", then close', GUIDE),
        (f"comment “Read {GUIDE}”", GUIDE),
        (f"see [the guide]({GUIDE})", GUIDE),
        (f"see <{GUIDE}> (or {GUIDE})", GUIDE),
        ("see https://example.org/a_(b)?c=1&d=2#e", "https://example.org/a_(b)?c=1&d=2#e"),
        ("see https://example.org/@ann/post", "https://example.org/@ann/post"),
        ("see www.example.org", "www.example.org"),
        ("write to security@example.org.", "security@example.org"),
        ("tracked in acme/gadgets#12", "acme/gadgets#12"),
    ],
)
def test_what_was_typed_stays(typed, link):
    assert links_in(typed) == {link}
    assert inert(f"See {link}.", repo_url=REPOSITORY, links={link}) == f"See {link}."


def test_code_and_images_are_no_links():
    assert links_in(f"what is `{GUIDE}`? [x](javascript:alert(1))") == set()
    assert "<img" not in rendered(inert(f"![x]({GUIDE})", repo_url=REPOSITORY, links={GUIDE}))


PIECES = [GUIDE, GUIDE, "?q=1", "/more", "#part", "x", ".", "@evil.test", " ", "\n", "[a](", ")", "<", ">", "`", "*"]


@given(st.lists(st.sampled_from([*PIECES, "&amp;", "\\", "]", "[", "_", '"', ";", "<b>", "</b>"]), max_size=8))
def test_nothing_can_be_added_to_a_trusted_link(pieces):
    assert live(inert("".join(pieces), repo_url=REPOSITORY, links={GUIDE})) <= {GUIDE}


@pytest.mark.parametrize("quotes", ['""', "``"])
def test_a_dictated_link(app, issue, quotes):
    app.ask(issue, f"comment {quotes[0]}Please read {GUIDE}.{quotes[1]}")
    assert live(replies(issue)[0]) == {GUIDE}


def test_a_link_in_a_shortcut_that_a_stranger_uses(app, hub, repo, issue):
    app.configure(repo, f"shortcuts: {{guide: {{do: 'comment \"Read {GUIDE}.\"', who: anyone}}}}")
    app.ask(issue, "guide", hub.stranger)
    assert live(replies(issue)[0]) == {GUIDE}


def test_a_model_may_repeat_only_trusted_links_and_only_exactly(agent, model, hub, repo):
    agent.configure(repo, "instructions: Point people to `https://example.org/faq`.")
    issue = hub.stranger.open_issue(repo, "It crashes", "See https://stranger.test/a")
    others = f"{GUIDE}?secret=1 [b]({GUIDE}/secret) https://stranger.test/a https://quoted.test/b"
    model.judge = lambda state, key: {"issue-triage": 0.9}.get(key)
    model.script = [[("add_issue_comment", {"body": f"[Guide]({GUIDE}), https://example.org/faq, {others}"}), FINISH]]
    hub.maintainer.comment(issue, f"> https://quoted.test/b\n\n@countersign tell them kindly about {GUIDE}")
    agent.settle()
    assert live(replies(issue)[0]) == {GUIDE, "https://example.org/faq"}


def test_a_models_release_notes_may_credit_the_authors_and_nobody_else(agent, model, hub, repo, issue, pull):
    hub.maintainer.merge(pull)
    model.judge = lambda state, key: {"release-manager": 0.9}.get(key)
    notes = {"tag": "v1.0.0", "body": "A fix (#2), by @writer and not by @eve"}
    model.script = [[("get_release_context", {})], [("create_release", notes), FINISH]]
    agent.ask(issue, "write up what changed and ship it as the first version")
    agent.click(repo.check_runs[0])
    assert "@writer" in repo.releases[0].body and "@eve" not in repo.releases[0].body


def test_a_link_with_parentheses_stays_behind_its_words():
    typed = "See [the guide](https://example.org/guide_(v2)#top)."
    assert live(inert(typed, repo_url=REPOSITORY, links=links_in(typed))) == {"https://example.org/guide_%28v2%29#top"}
