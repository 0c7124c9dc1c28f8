"""The pure parts of a review: the words that ask for one, what changed since the last, and the widened diff."""

import graphql
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.request import Repository, Request, Source, Thread
from core.domain.roles import Role
from core.tools import fixes
from core.tools.diff import unified
from core.tools.interdiff import since
from core.tools.patches import lines, numbered
from core.workers.reviewing.asked import GENERAL, SECURITY, asked_review
from core.workers.reviewing.excerpts import widened
from tests.core.tools.witness import graphql_schema


def asked(text, kind="pull"):
    repository = Repository(1, "acme/widgets", "https://github.com/acme/widgets", False, "main")
    thread = Thread(kind, 5)
    source = Source("comment")
    return asked_review(
        Request(repository=repository, thread=thread, source=source, text=text, at=0, sender="a", role=Role.WRITE)
    )


@pytest.mark.parametrize(
    "text",
    [
        *["review", "Could you review this PR, please?", "PTAL", "take another look", "look this over", "re-review"],
        *["do a code review", "review the latest changes", "check this for bugs", "I pushed a fix. Review it again"],
        *["I'd like your review on this", "can I ask you to review this?", "check this PR", "do the review"],
        *["run a review", "can I get a review from you?"],
    ],
)
def test_plain_requests_for_a_review(text):
    assert (asked(text).number, asked(text).focus) == (5, GENERAL)


@pytest.mark.parametrize(
    "text",
    [
        *["summarize this", "don't review this yet", "request a review from @octocat", "address the review comments"],
        *["explain your review", "merge it since the review passed", "mark it ready for review", "fix the typo"],
        *["audit our dependencies", "audit this repository", "review this for security problems, privately"],
        *["ask octocat to review this", "I like your review", "label it but don't review it", "check the PR title"],
    ],
)
def test_other_requests(text):
    assert asked(text) is None


@pytest.mark.parametrize("text", ["security review", "audit this change for vulnerabilities", "scan the diff for XSS"])
def test_security_is_a_focus(text):
    assert asked(text).focus == SECURITY


@pytest.mark.parametrize(
    "text",
    [
        *["Review this. Focus on thread safety.", "review this, especially the rounding", "re-review the locking"],
        *["review it again, focusing on the rounding", "you missed the rounding bug, please review again"],
        *["Review this. Focus on how the cache is updated.", "review the code after the retry loop"],
    ],
)
def test_a_focus_may_stand_anywhere_in_the_request(text):
    assert asked(text).focus not in (GENERAL, SECURITY)


@pytest.mark.parametrize(
    "text",
    ["review again since I changed the loop", "All comments addressed, PTAL", "review this and fix what you find"],
)
def test_news_and_other_orders_are_no_focus(text):
    assert asked(text).focus == GENERAL


def test_a_negation_ends_at_but():
    assert asked("do not approve but review it")


def test_which_pull_request_is_meant():
    assert [asked(text).number for text in ("review #7", "review this against #7")] == [7, 5]
    assert asked("#7 fixes this. Please review it", "issue").number == 7
    assert asked("review this", "issue") is None


def test_only_a_bare_request_can_be_answered_without_a_model():
    assert asked("review this again").is_all and asked("review this for security problems").is_all
    assert not asked("review this and label it").is_all and not asked("review it again before merging").is_all


def test_the_query_for_linked_issues_fits_githubs_schema():
    assert not graphql.validate(graphql_schema(), graphql.parse(fixes._CLOSING))


def changed(before, after):
    patch = unified("".join(f"{row}\n" for row in before), "".join(f"{row}\n" for row in after))
    return [{"filename": "a", "sha": str(after), "status": "modified", "patch": patch}] if patch else []


BASE = [f"line {number}" for number in range(1, 31)]
EDITS = st.dictionaries(st.integers(0, 29), st.sampled_from(["removed", "one", "two"]), max_size=6)


def edited(edits):
    return [f"{row} {edits.get(at, '')}".strip() for at, row in enumerate(BASE) if edits.get(at) != "removed"]


@given(EDITS, EDITS)
def test_every_new_line_is_shown_under_its_own_number(first, second):
    before = edited(first)
    after = edited(second)
    found = since(changed(BASE, before), changed(BASE, after))
    assert bool(found) == (before != after)
    shown = {line.new: line.text for file in found for line in lines(file["patch"]) if line.new}
    assert all(after[number - 1] == text for number, text in shown.items())
    assert set(after) - set(before) - set(BASE) <= set(shown.values())


def test_a_line_that_was_taken_back_is_a_change():
    [file] = since(changed(BASE, ["guard", "use", *BASE]), changed(BASE, ["use", *BASE]))
    assert file["undone"] == ["+guard"] and "+use" in file["patch"]


def test_added_lines_that_moved_are_a_change():
    added = ["a", "b", "c"]
    assert since(changed(BASE, BASE[:9] + added + BASE[9:]), changed(BASE, BASE[:10] + added + BASE[10:]))


@given(EDITS)
def test_a_widened_patch_has_each_line_once_and_in_order(edits):
    after = ["def whole():", *(f"    {row}" for row in edited(edits))]
    for file in changed(["def whole():", *(f"    {row}" for row in BASE)], after):
        rows = widened(numbered(file["patch"]), after).split("\n")
        numbers = [int(row.replace("+", " ").split()[0]) for row in rows if row != "..." and "-" not in row]
        assert rows[0] == "1 def whole():" and numbers == sorted(set(numbers))
