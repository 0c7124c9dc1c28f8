import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.tools.snapshots.search import compiled, search
from tests.core.tools.conftest import TOKEN, problem


def lines(text, query, is_pattern=False):
    found = search([("file", text)], lambda path: True, compiled(query, is_pattern), 1, time.monotonic() + 30)
    assert not found.timed_out
    return found.files.get("file", [])


@given(st.lists(st.text("aB.(é \\", max_size=6), max_size=12), st.text("Ab.(É\\", min_size=1, max_size=2))
def test_text_is_found_where_a_plain_reading_finds_it(rows, query):
    expected = [(number, row) for number, row in enumerate(rows, 1) if query.lower() in row.lower()]
    assert lines("".join(f"{row}\n" for row in rows), query) == expected


def test_lines_keep_their_numbers_across_blocks():
    text = "".join(f"line {number}\n" for number in range(1, 30_001))
    expected = [(number, f"line {number}") for number in range(100, 30_001, 100)]
    assert lines(text, r"^line \d+00$", is_pattern=True) == expected


def test_a_match_never_spans_lines():
    assert lines("a\nb\na b\n", r"a\s+b", is_pattern=True) == [(3, "a b")]


def test_a_long_line_is_shown_around_its_match():
    [(_, shown)] = lines("x" * 100_000 + "needle" + "y" * 1000, "needle")
    assert "xneedley" in shown and len(shown) < 210


def test_a_pattern_that_would_backtrack_is_quick():
    assert lines("a" * 50_000 + "!", r"^(a+)+$", is_pattern=True) == []


@pytest.mark.parametrize("pattern", ["(", "(?=a)", r"(a)\1", "(a{1000}){1000}", r"\pL{500}"])
def test_a_pattern_that_cannot_be_bounded_is_refused(pattern):
    with problem("VALIDATION_FAILED"):
        compiled(pattern, is_pattern=True)


def test_a_search_ends_at_its_deadline():
    found = search(
        [("file", "a")], lambda path: True, compiled("a", is_pattern=False), 1, deadline=time.monotonic() - 1
    )
    assert found.timed_out and not found.files


def test_a_credential_is_neither_shown_nor_confirmed():
    body = "MIIEowIBAAKCAQEAq7BFUpkGp3XQmHfG"
    text = f"token = '{TOKEN}'\n-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----\nlast\n"
    assert lines(text, TOKEN[:10]) == lines(text, body[:10]) == []
    assert TOKEN not in str(lines(text, ".", is_pattern=True))
    assert lines(text, "last") == [(5, "last")]
