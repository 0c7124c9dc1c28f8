"""Commands with odd spaces, short forms and other words for the same thing. Model-written."""

import pytest

from tests.core.commands.test_wordings import PULL, effects

SAME = {
    "label bug": ["Label : bug", "+label bug", "label + bug", "pleas label bug", "file under bug"],
    "unlabel bug": ["-label bug", "del label bug", "label - bug"],
    "label +docs -bug": ["replace label bug by docs", "change label bug to docs"],
    "close": ["kindly close the same", "can be closed", "u can close this", "close current PR", "good to close"],
    "close as not planned": ["close as not our bug", "close as no longer reproducible"],
    "close as duplicate of #3": ["close as duplicated of # 3", "close as a dupe of GH-3", "close, it duplicates #3"],
    'close with comment "Thanks all"': ['close -m "Thanks all"'],
    "label wontfix and close": ["label wontfix. Closing."],
    "assign me": ["assign @me", "I would like to work on this"],
    "assign @ann": ["assign@ann", "assign->@ann", "delegate to @ann"],
    "unassign @ann and @bob": ["unassign ann and bob", "unassign ann, bob"],
    "unlock": ["un lock", "unlock the convo"],
    "milestone 2.0": ["set-milestone 2.0", "set the target milestone to 2.0"],
    'retitle "Crash on start"': ["retitle:Crash on start", 'modify the title into "Crash on start"'],
    "squash and merge": ["squash n merge", "merge method=squash", "merge and squash", "squash, merge"],
    "retry": ["please run again the CI", "redo the checks", "test this please", "rerun GHA"],
    "merge when green": ["r+ rollup", "merge it when the CI will be green", "merge after successful CI"],
    "close in 7 days unless the author replies": ["close in 7 days if author not respond"],
}


@pytest.mark.parametrize("command", SAME)
def test_another_spelling_is_the_same_command(command):
    expected = effects(command, PULL)
    assert expected
    assert [words for words in SAME[command] if effects(words, PULL) != expected] == []


def test_a_quoted_text_is_not_respelt():
    [call] = effects('del label bug and comment "a -> b w/ GH-3"', PULL)[:1]
    assert "a -> b w/ GH-3" in call


def test_a_further_wish_is_not_taken_for_a_name():
    assert effects("unassign ann and summarise", PULL) == []


def test_an_unknown_option_is_not_passed_over():
    assert effects("close --force", PULL) == []
