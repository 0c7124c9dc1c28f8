import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.learning.duplicates import LIKELY_DUPLICATE, Index
from core.learning.labels import embed_issues
from tests.core.learning.issues import issues

NO_MEANING = np.zeros(384, np.float32)
CRASH = ("Crash when saving a large file", "Saving a file over 2 GB crashes the editor with an out of memory error.")


def issue(title, body=""):
    return title, body, embed_issues([(title, body)])[0]


def index_of(texts):
    index = Index()
    for number, text in texts.items():
        index.add(number, *issue(*text))
    return index


def test_only_the_reworded_report_is_a_likely_duplicate():
    index = index_of({1: ("Add a dark theme", "For the editor."), 2: CRASH, 3: ("Saving loses the file's mode", "")})
    matches = index.query(*issue("Editor crashes saving large files", "Out of memory error when I save a 3 GB file."))
    assert [match.number for match in matches] == [2, 3, 1]
    assert [match.score >= LIKELY_DUPLICATE for match in matches] == [True, False, False]


def test_a_shared_template_makes_no_duplicate():
    form = "### Describe the problem\n### Steps to reproduce\n### Expected behaviour\n- [x] I searched existing issues"
    index = index_of({number: (title, form) for number, (title, *_) in enumerate(issues())})
    assert index.query(*issue("Wrong date in invoices", form))[0].score < LIKELY_DUPLICATE


def test_equals_come_oldest_first_and_can_be_filtered():
    index = index_of(dict.fromkeys([9, 3, 7, 5], CRASH))

    def found(**options):
        return [match.number for match in index.query(*issue(*CRASH), **options)]

    assert (found(), found(before=7), found(skip=3, limit=2), found(before=3)) == ([3, 5, 7, 9], [3, 5], [5, 7], [])
    assert index.query(*issue(*CRASH))[0].score == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("title", "asked"), [("NullPointerException", "null pointer"), ("保存文件时崩溃", "文件保存崩溃")]
)
def test_parts_of_words_match(title, asked):
    index = Index()
    index.add(1, "other", "", NO_MEANING)
    index.add(2, title, "", NO_MEANING)
    assert index.query(asked, "", NO_MEANING)[0].number == 2


def test_nbytes_follows_the_contents():
    index = index_of({1: CRASH})
    assert 384 < index.nbytes < 1000
    index.put(1, b"")
    assert (index.nbytes, len(index), index.query(*issue(*CRASH))) == (0, 0, [])


@given(st.lists(st.tuples(st.integers(1, 5), st.none() | st.text("ab .", max_size=12))), st.text("ab ", max_size=8))
def test_edits_leave_what_a_fresh_index_would_hold(edits, asked):
    def vector(text):
        return np.full(384, len(text) / 250, np.float32)

    edited, fresh = Index(), Index()
    for number, title in edits:
        if title is None:
            edited.put(number, b"")
        else:
            edited.add(number, title, "", vector(title))
    for number, title in dict(edits).items():
        if title is not None:
            fresh.add(number, title, "", vector(title))
    assert edited.query(asked, "", vector(asked)) == fresh.query(asked, "", vector(asked))


def test_scores_do_not_depend_on_how_many_issues_are_scored_at_a_time(monkeypatch):
    index = index_of({1: ("Add a dark theme", "For the editor."), 2: ("", ""), 3: CRASH, 4: ("Saving", ""), 5: CRASH})
    together = index.query(*issue(*CRASH))
    monkeypatch.setattr("core.learning.duplicates._BLOCK", 2)
    assert index.query(*issue(*CRASH)) == together and [match.number for match in together[:2]] == [3, 5]
