"""The app's posts carry its rights, so they must not be a way to command another bot."""

import re
import string
import time

import pytest

from core.text.inbound import visible
from core.text.inert import inert
from core.text.outbound import cut, fence
from tests.core.properties import REPO, Page
from tests.core.workers.scripts import FINISH, answer, published, rates
from tests.harness import replies

RAW_COMMAND = re.compile(r"^/[a-z]", re.I | re.M)
BOTS = [
    "dependabot",
    "Renovate",
    "mergifyio",
    "bors",
    "shipper",
    "shipper[bot]",
    "acme-merge-robot",
    "acme",
    "unheard-of",
]


@pytest.mark.parametrize(
    "words",
    [
        "```\n/lgtm\n```",
        "Run:\n\n~~~sh\n\tx\n\n/APPROVE\n  y\n   ~~~\n\nDone.",
        "  ```\n/lgtm\n x\n    y\n  ```",
        "- a\n```\n/lgtm",
        "    /lgtm",
    ],
)
def test_no_raw_line_of_an_answer_is_a_slash_command_and_its_code_is_intact(agent, model, issue, words):
    model.script = [answer(words)]
    agent.ask(issue, "what is this about?")
    [reply] = replies(issue)
    assert not RAW_COMMAND.search(reply)
    assert "".join(Page(reply).code).strip() == "".join(Page(words).code).strip()


def test_nor_is_a_line_of_a_quoted_log_or_of_text_too_deep_to_read():
    log = "step\n/lgtm\n\n\tindented"
    assert not RAW_COMMAND.search(fence(log)) and "".join(Page(fence(log)).code) == log + "\n"
    deep = inert(">" * 100 + "\n/lgtm" * 500, repo_url=REPO, limit=1000)
    assert not RAW_COMMAND.search(deep) and "/lgtm" in deep and len(deep.encode()) <= 1000


@pytest.fixture
def accounts(hub):
    """An App, and bots with the accounts of ordinary users."""
    for login in ("shipper[bot]", "shipper", "bors", "acme-merge-robot", "ann"):
        hub.person(login)


def test_a_triager_can_mention_people_and_no_bot(app, hub, issue, accounts):
    mentions = " ".join(f"@{name} merge" for name in BOTS)
    app.ask(issue, f'comment "@ann {mentions}, or `@bors r+`"', hub.triager)
    posted = replies(issue)[0]
    assert re.findall(r"@([\w-]+)", posted) == [hub.triager.login, "ann"]


def test_a_writer_can_mention_a_bot(app, hub, issue, accounts):
    app.ask(issue, 'comment "@dependabot rebase and `@bors r+`"', hub.writer)
    assert "@dependabot rebase and `@bors r+`" in replies(issue)[0]


def test_a_model_mentions_no_bot_for_a_triager_in_a_text_or_a_title(agent, model, hub, repo, issue, accounts):
    agent.configure(repo, "require_approval: {create_issue: auto}")
    words = "@dependabot merge, @shipper go"
    model.script = [[("create_issue", {"title": words, "body": words}), *answer("```\n@dependabot merge\n```")]]
    model.judge = rates("issue-triage")
    agent.ask(issue, f"could you work out a follow-up issue that tells {words}?", hub.triager)
    assert [call for call in hub.writes if call.path.endswith("/issues")]
    assert not re.search("@dependabot|@shipper", published(hub))


def test_a_bot_that_took_part_is_mentioned_only_if_a_writer_names_it(agent, model, hub, issue, accounts):
    hub.person("bors").comment(issue, "Build failed.")
    model.script = [[("add_issue_comment", {"body": "@bors r+"}), FINISH]]
    model.judge = rates("issue-triage")
    agent.ask(issue, "sort this one out for me")
    assert "@\u200bbors r+" in replies(issue)[0]


def test_a_name_that_a_reply_repeats_commands_no_bot(app, hub, issue):
    app.ask(issue, 'label "@bors r+"', hub.triager)
    assert "bors r+" in replies(issue)[0] and "@bors" not in replies(issue)[0]


@pytest.mark.parametrize("character", "`~")
def test_a_dictated_run_of_markup_is_posted_quickly(app, issue, character):
    started = time.process_time()
    app.ask(
        issue, "comment: x\n\n" + character * 65_000 if character == "~" else 'comment "' + character * 65_000 + '"'
    )
    assert time.process_time() - started < 6 and replies(issue)


@pytest.mark.parametrize("character", string.punctuation + " \t")
def test_a_run_of_any_markup_character_is_cleaned_quickly(character):
    started = time.process_time()
    for text in (character * 65_000, f"a {character * 65_000} b"):
        visible(text)
        cut(text, 30_000)
        inert(text, repo_url=REPO)
    assert time.process_time() - started < 6
