from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.actions.receipt.render import utc
from core.commands.grammar import Scene, read_comment
from core.domain.call import Call
from core.errors import Problem
from core.text.times import TIME, moment_of

SCENE = Scene(number=7, is_pull=True, sender="bob", author="ann", labels=lambda: ["bug", "automerge"], has_model=False)
NOW = datetime(2027, 1, 31, 15, 30, tzinfo=UTC).timestamp()  # a Sunday

MERGES = {
    None: """merge when green; merge when CI passes; merge this once the checks have passed; merge if green
        merge it when it's green; please merge after CI is green, thanks; merge on green; automerge; auto-merge; r+
        enable auto-merge; enable automerge for this PR; turn on auto merge; queue; add this to the merge queue; /queue
        once CI passes, merge; when the tests pass merge it; land this when CI goes green; merge, once all checks pass
        LGTM, merge as soon as the build succeeds; can you merge this when CI is green?; /merge-when-green
        wait for CI to pass, then merge; merge when required checks pass; merge when the PR is green
        merge when CI finishes; merge once the checks are done""",
    "squash": """squash and merge once checks are green; squash-merge when CI passes; merge when green with squash
        merge with squash when green; automerge squash; enable auto-merge (squash); r+ squash; squash when green""",
    "rebase": "rebase and merge when green; merge when green using rebase; automerge --rebase",
    "merge": "merge with a merge commit when green",
}
CLOSINGS = {
    "author": """close in 14 days unless the author replies; close in 14 days if no response
        close this in 14 days if there's no reply from the reporter; close after 14 days without a response
        close as not planned in 14 days, unless they respond; close if the author doesn't reply within 14 days
        if no response in 14 days, close this; close in 14 days unless @ann replies
        close in 14 days if we don't hear back; close in 14 days (unless the author replies)""",
    "anyone": "close in 14 days unless someone objects; close after 14 days of inactivity",
}


def listed(table):
    lines = [(key, line) for key, text in table.items() for line in text.splitlines()]
    return [(words.strip(), key) for key, line in lines for words in line.split(";")]


def meant(words):
    """The calls, if they stand."""
    try:
        reading = read_comment(words, [0], SCENE)
    except Problem:
        return None
    return reading.calls if reading and not reading.doubt else None


@pytest.mark.parametrize(("words", "method"), listed(MERGES))
def test_merges(words, method):
    assert meant(words) == [Call("merge_when_green", {"number": 7, "method": method})]


@pytest.mark.parametrize(("words", "unless"), listed(CLOSINGS))
def test_closings(words, unless):
    [call] = meant(words)
    assert (call.name, call.args["unless"], call.args["reason"]) == ("close_later", unless, "not_planned")
    assert moment_of(call.args["time"], NOW) == NOW + 14 * 86_400


@pytest.mark.parametrize(
    ("words", "moment", "about"),
    [
        ("remind me in 2 weeks", "2027-02-14 15:30", ""),
        ("remind me about this in a month", "2027-02-28 15:30", ""),
        ("remind me on 2027-03-01", "2027-03-01 09:00", ""),
        ("remind me on 2027-03-01 at 17:45 UTC", "2027-03-01 17:45", ""),
        ("/remind me on March 1st", "2027-03-01 09:00", ""),
        ("ping me on 2 Jan", "2028-01-02 09:00", ""),
        ("remind me tomorrow at 5:30pm", "2027-02-01 17:30", ""),
        ("remind me on Monday morning", "2027-02-01 09:00", ""),
        ("remind me next week", "2027-02-07 15:30", ""),
        ("remind me on Friday, March 5", "2027-03-05 09:00", ""),
        ("remind me on the 30th", "2027-03-30 09:00", ""),
        ("remind me at 5pm", "2027-01-31 17:00", ""),
        ("remind me at noon", "2027-02-01 12:00", ""),
        ("remind me at 9am on Tuesday to look", "2027-02-02 09:00", "to look"),
        ("remind me tomorrow at 9am PST", "2027-02-01 17:00", ""),
        ("remind me tomorrow at 9am JST", "2027-02-02 00:00", ""),
        ("remind me on 2027-03-01 at 17:45 UTC+5:30", "2027-03-01 12:15", ""),
        ("remind me in half an hour", "2027-01-31 16:00", ""),
        ("remind me in 1.5 hours", "2027-01-31 17:00", ""),
        ("set a reminder for Friday", "2027-02-05 09:00", ""),
        ("remind me tomorrow to label bug and close it", "2027-02-01 15:30", "to label bug and close it"),
        ("remind me to test this, then merge, in three days", "2027-02-03 15:30", "to test this, then merge"),
        ("remind me in 3h - close it", "2027-01-31 18:30", "of this: close it"),
        ('remind me in an hour "Call Ann. Then merge."', "2027-01-31 16:30", "of this: Call Ann. Then merge."),
    ],
)
def test_reminders(words, moment, about):
    [call] = meant(words)
    assert (call.name, call.args["about"]) == ("remind", about)
    assert utc(moment_of(call.args["time"], NOW)) == f"{moment} UTC"


@pytest.mark.parametrize("words", ["cancel merge", "dequeue", "cancel the auto-merge", "disable automerge", "r-"])
def test_withdrawing_a_merge(words):
    assert meant(words) == [Call("cancel", {"subject": "merge"})]


@pytest.mark.parametrize(
    "words",
    [
        "merge when Ann approves",
        "merge when green and Ann approves",
        "merge when green, unless Ann objects",
        "merge when green tomorrow",
        "merge when CI passes on main",
        "merge when the Windows tests pass",
        "merge after #3",
        "merge in 2 days",
        "merge unless CI passes",
        "don't merge when green",
        "close when green",
        "close in 14 days unless it is fixed",
        "close in 14 days if the author replies",
        "close in 14 days unless @bob replies",
        "close unless the author replies",
        "remind me in 2 weeks if nobody has replied",
        "remind me when this is merged",
        "remind @ann in 2 weeks",
        "label bug in 2 weeks",
    ],
)
def test_another_condition_does_not_stand(words):
    assert meant(words) is None


@pytest.mark.parametrize("words", ["on Monday, March 5", "on the 32nd", "in 1.5 months", "at 9am UTC+99"])
def test_a_time_that_does_not_exist_is_not_guessed(words):
    assert moment_of(words, NOW) is None


def test_a_label_is_not_taken_for_an_order():
    assert meant("label bug and automerge") == [Call("add_labels", {"number": 7, "labels": ["bug", "automerge"]})]


@given(st.from_regex(f"(?a){TIME}", fullmatch=True))
def test_any_time_that_the_grammar_takes_is_read_or_refused(words):
    moment = moment_of(words, NOW)
    assert moment is None or isinstance(moment, float)
