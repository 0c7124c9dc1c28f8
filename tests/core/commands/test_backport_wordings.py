import pytest

from core.commands.grammar.clause import Scene
from core.commands.grammar.message import parse
from core.domain.call import Call

ON_A_PULL = Scene(number=5, is_pull=True, sender="ann", author="bob", labels=lambda: ["bug", "backport 1.x"])
BACKPORTS = {
    "backport to 1.x": ["1.x"],
    "backport 1.x": ["1.x"],
    "Backport: 1.x": ["1.x"],
    "/cherry-pick 1.x": ["1.x"],
    "/cherrypick release-1.2": ["release-1.2"],
    "/backport to release/9.0": ["release/9.0"],
    "/backport 1.x 2.x humble": ["1.x", "2.x", "humble"],
    "/backport": [],
    "backport this": [],
    "backport to humble": ["humble"],
    "backport to 1.x, 2.x and stable": ["1.x", "2.x", "stable"],
    "backport to both 1.x and to 2.x": ["1.x", "2.x"],
    "please back-port this PR to the `1.x` branch, thanks": ["1.x"],
    "could you cherry pick this fix onto the 1.x and 2.x branches?": ["1.x", "2.x"],
    "backport this to branch v1.2.": ["v1.2"],
    "backport to 1.x once it's merged": ["1.x"],
    "backport to 1.x after merge": ["1.x"],
    "open a backport PR for 1.x": ["1.x"],
    "port this to 1.x": ["1.x"],
}
REVERTS = [
    "revert",
    "/revert",
    "revert this",
    "revert it",
    "please revert this PR",
    "roll this back",
    "open a revert PR",
]
NO_COMMANDS = [
    "backport to 1.x later",
    "backport to 1.x if CI passes",
    "backport to 1.x and investigate",
    "backport to all branches",
    "backport to 1.x?",
    "backport needed",
    "don't backport to 1.x",
    "cherry-pick a1b2c3d",
    "cherry-pick a1b2c3d to 1.x",
    "revert the last commit",
    "revert this line",
    "label bug, revert it",
]


@pytest.mark.parametrize(("words", "branches"), BACKPORTS.items())
def test_ways_to_ask_for_a_backport(words, branches):
    assert parse(words, ON_A_PULL) == [Call("backport", {"number": 5, "branches": branches})]


@pytest.mark.parametrize("words", REVERTS)
def test_ways_to_ask_for_a_revert(words):
    assert parse(words, ON_A_PULL) == [Call("revert_pull_request", {"number": 5})]


@pytest.mark.parametrize("words", NO_COMMANDS)
def test_other_words_are_no_command(words):
    assert parse(words, ON_A_PULL) is None


def test_another_pull_request_can_be_named_and_another_command_can_follow():
    calls = parse("backport #7 to 1.x and revert #8. label bug", ON_A_PULL)
    assert [(call.name, call.args["number"]) for call in calls] == [
        ("backport", 7),
        ("revert_pull_request", 8),
        ("add_labels", 5),
    ]
