"""Sentences beside a command whose conditions and times are their own, and their near misses. Model-written."""

from dataclasses import replace

import pytest

from core.commands.grammar import read_comment
from tests.core.commands.test_wordings import PULL, effects
from tests.harness import replies

SAME = {
    "label bug": [
        "label bug\n\nPlease stay on 1.8 until we publish a fix.",
        "label bug. CI missed it because we don't test on 32-bit yet.",
    ],
    "label question": ["label question\n\nYou can pass `--no-cache` if you want to skip the cache."],
    "label needs-repro": ["label needs-repro\n\nWhat does your config look like?"],
    "label duplicate": ["We're tracking the slow startup in #95.\n\n@bot label duplicate"],
    "assign me": ["assign me. I'm in that code next week anyway."],
    "close": [
        "The fix will ship with 2.2 next week.\n\n@bot close",
        "close\n\nUpgrade to 2.1 if you haven't already.",
        "close it, the reporter confirmed the fix",
    ],
}
DO_NOT_STAND = {
    "it leans on the command": ["label bug. Not until we have a trace.", "label bug\n\nOnly if you can reproduce it."],
    "it points at the command": [
        "label bug. That can wait until we have a trace.",
        "We will do this next week.\n\n@bot label bug",
        "close\n\nThe issue must stay open until the release.",
    ],
    "it leaves something open": [
        "label bug\n\nThe behaviour is wrong unless the spec allows empty headers.",
        "close\n\nThe docs are not updated yet.",
        "close, after reviewing the PR",
        "@ann would you have time?\n\n@bot assign @ann",
        "close\n\nBut first we need a regression test.",
        "close. Oops, the parser still drops the last byte.",
    ],
    "it asks for more": ["label question. Can you explain the crash?", "label bug. Open a PR with the fix tomorrow."],
    "it is the opposite reason": [
        *["This isn't fixed. @bot close", "close\n\nThe Windows build is still broken."],
        "The tests don't pass yet. @bot mark as ready",
    ],
    "it was a slip or a trial": ["close\n\nWrong button.", "close (test)", "hold. No, never mind."],
    "it leads in, however harmless it sounds": [
        "I can reproduce this on main, @bot label bug",
        "Reproduced on 2.1 — @bot label bug",
        "I broke it, so @bot assign me",
        "Fixed in #12, @bot close",
        "What does your config look like?\n\n@bot label needs-repro",
        "CI passes, @bot close",
        "Supposedly fixed in #12, @bot close",
        "I would say, @bot close",
        "This is how it works, @bot close",
        "It happens again, @bot reopen",
        "I tried, @bot close",
    ],
    "it tells what a program does": [
        *["reopen it, the dialog is blank", "unlock it, the screen stays black", "Reopen. Observe the crash."],
        *["undo. Redo. Crash.", "stale, the cache is", "closing it, we get a segfault", "retry - no luck"],
    ],
}


@pytest.mark.parametrize("command", SAME)
def test_the_command_stands(command):
    expected = effects(command, PULL)
    assert expected
    assert [words for words in SAME[command] if effects(words, PULL) != expected] == []


@pytest.mark.parametrize("kind", DO_NOT_STAND)
def test_the_command_does_not_stand(kind):
    assert [words for words in DO_NOT_STAND[kind] if effects(words, PULL)] == []


@pytest.mark.parametrize("words", ["assign @ann. Go ahead and take it.", "mark as draft\n\nPlease mark as ready."])
def test_words_for_a_person_are_no_second_command(words):
    assert len(effects(words, PULL)) <= 1


def test_a_question_for_the_app_still_reaches_the_model():
    assert read_comment("label question. Can you explain the crash?", [0], replace(PULL, has_model=True)) is None


def test_advice_to_the_reporter_does_not_hold_a_label_back(app, issue):
    app.ask(issue, "label bug\n\nPlease stay on 1.8 until we publish a fix.")
    assert (issue.labels, replies(issue)) == (["bug"], [])
