"""Whole comments, written for this test in the ways that maintainers type them, from the mention to the calls."""

from dataclasses import replace

import pytest

from core.commands.grammar import parse, read_comment
from core.errors import Problem
from core.text.mention import find_request
from tests.core import properties

LABELS = [*properties.LABELS, "wontfix", "duplicate", "question", "P1", "priority: high", "area/cli", "hold"]
LABELS += ["tests", "PR welcome"]
SCENE = replace(properties.SCENE, labels=lambda: LABELS)
QUOTED = "On Mon, Jan 4, 2027 at 10:02 AM Octocat ***@***.***> wrote:\n\n> It crashes.\n>\n"

# Each plain command, and the comments that mean the same.
SAME = {
    "label bug": [
        *["Thanks for the report! @bot label bug", "Confirmed on 2.1.\n\n@bot label bug", "@bot label: bug"],
        *["Hi @bot, please label this as a bug", "Hey @bot can you label this bug?", "@bot label bug 🐛"],
        *["@bot label bug 👍🏽", "@bot label bug ❤️", "@bot label bug ✅", "@bot label bug :)", "@bot label bug 🙏🏻"],
        *["@bot tag bug", "@bot tag this as a bug", "@bot mark as bug", "@bot mark it as a bug pls", "@bot add bug"],
        *["@bot add label bug", "@bot add a bug label", "@bot label add bug", "@bot labels: bug", "@bot label +bug"],
        *["@bot label **bug**", "@bot **label bug**"],
        *["@bot Label bug.", "@bot label bug!", "@bot - label bug", "@bot: label bug", "@bot label it bug"],
        *["Good catch, @bot label bug", "Thanks @ann! @bot label bug", "Thanks @bot, label bug"],
        *["Nice find 👍 @bot label bug", "Yep, reproduced :+1: @bot label bug", "@bot label bug, thanks @ann!"],
        *["@bot label bug\n\nThanks for the report!", "@bot label bug. Thank you for reporting this, @ann."],
        *["@bot label bug\n\nCheers,\nSam", "@bot label bug\n\nThanks!\nSam"],
        *["@bot label bug\n\nBest,\n\nSam", "@bot label bug\n\nRegards\nSam Example"],
        *["@bot label bug\n\nSent from my Pixel 8", "@bot label bug\n\nSent from Yahoo Mail on Android"],
        *["@bot label bug\n\nSent from my Samsung Galaxy smartphone.", "@bot label bug\n\nSent from Outlook for iOS"],
        *[f"Hi,\n\n@bot label bug\n\nThanks,\nSam\n\n{QUOTED}", f"@bot label bug\n\nSent from my iPhone\n\n> {QUOTED}"],
        *["@bot label bug\n\n2027年1月4日(月) 10:02 Octocat ***@***.***>:\n\n> It crashes.", "@bot\nlabel bug"],
        *["@bot label bug\n\n---\n"],
        *["@bot can you pls add the bug label?", "@bot label as bug"],
        *["This is the trace:\n```\nboom\n```\n@bot label bug"],
        *["After upgrading it crashes\n\n@bot label bug", "Crashes when the file is empty\n@bot label bug"],
    ],
    "label bug and docs": [
        *["@bot label bug, docs", "@bot label bug docs", "@bot label bug + docs", "@bot add labels bug and docs"],
        *["@bot label `bug` `docs`", "@bot tag as bug, docs", "@bot labels: bug, docs", "@bot label bug,docs"],
        *["@bot label +bug +docs", "@bot add the bug & docs labels", "@bot label this as bug and as docs"],
    ],
    "label good first issue and help wanted": [
        "@bot mark as good first issue and help wanted",
        "@bot label “good first issue”, “help wanted”",
        "@bot /label good-first-issue help-wanted",
    ],
    "label good first issue": ["@bot /good-first-issue", "@bot mark this as a good first issue"],
    "label priority: high": ["@bot /priority high", "@bot set priority to high", "@bot label priority:high"],
    "label `PR welcome`": ["@bot label PR welcome"],
    "label hold": ["@bot /hold"],
    "unlabel hold": ["@bot /unhold", "@bot /hold cancel"],
    "unlabel bug": [
        *["@bot remove label bug", "@bot remove bug label", "@bot label remove bug", "@bot untag bug"],
        *["@bot unmark as bug", "@bot /remove-kind bug"],
    ],
    "unlabel bug and label question": [
        "@bot remove bug, add the question label",
        "@bot replace the bug label with question",
        "@bot change the label from bug to question",
    ],
    "label bug and assign me": [
        *["@bot\n- label bug\n- assign me", "@bot please:\n1. label bug\n2. assign me", "@bot label bug; assign me"],
        *["@bot label bug\n@bot assign me", "@bot\n/kind bug\n/assign", "@bot label bug & assign to me"],
        *["- @bot label bug\n- @bot assign me", "@bot\n- [x] label bug\n- [x] assign me", "@bot label bug + assign me"],
    ],
    "assign me": ["@bot assign to me", "@bot assign myself", "I'll take this. @bot assign me", "@bot /assign me"],
    "assign @ann": [
        "@bot assign @ann please",
        "@bot assign this one to @ann",
        "@bot /assign @ann",
        "@bot assign: @ann",
    ],
    "unassign me": ["@bot unassign myself", "@bot remove me as assignee", "@bot unassign"],
    "request a review from @ann": [
        *["@bot request review @ann", "@bot add @ann as reviewer", "@bot r? @ann", "@bot ask @ann for review"],
        *["@bot request @ann's review", "@bot add reviewer @ann", "@bot ask @ann to take a look"],
    ],
    "ask for a repro": [
        *["@bot ask for repro steps", "@bot ask for a minimal reproducible example", "@bot ask OP for a repro"],
        "@bot request a reproduction",
    ],
    "close": [
        *["Fixed in #12. @bot close", "@bot close it pls", "@bot close pr", "@bot CLOSE"],
        *["@bot close this out", "@bot go ahead and close this 👋"],
    ],
    "close as completed": ["@bot close as fixed", "@bot close (completed)"],
    "close as not planned": [
        *["@bot close as `not planned`", "@bot close as “won’t fix”", "Thank you\n@bot close as not planned"],
        *["@bot close as wontfix", "@bot close wontfix", "@bot close as won’t fix", "@bot /close not-planned"],
        *["@bot close, not planned", "@bot close as out of scope"],
        *["@bot close (wontfix)", "@bot close: not planned", "@bot close as spam", "@bot close as can't reproduce"],
    ],
    "close as duplicate of #3": [
        *["@bot dupe of #3", "@bot duplicate of #3", "@bot Dup of #3.", "@bot close as dupe of #3", "@bot /dup #3"],
        *["@bot mark as duplicate of #3", "@bot close, duplicate of #3", "@bot duplicate of #3, close it"],
        *["@bot close this as a dup of issue 3", "@bot close (duplicate of #3)", "@bot close - dupe of #3"],
    ],
    "reopen": ["@bot re-open", "Still happens. @bot reopen this please", "@bot open this again", "@bot /reopen"],
    "merge": [
        *["LGTM! @bot merge", "LGTM @bot merge", "@bot merge 🚀", "@bot merge it :shipit:", "@bot merge this PR"],
        *["Looks good, thanks @ann! 🎉\n\n@bot merge", "@bot land this", "@bot merge pls ✨"],
    ],
    "squash and merge": [
        *["@bot squash & merge", "@bot merge --squash", "@bot squash merge this", "@bot merge squash"],
        "@bot squash+merge",
    ],
    "merge and delete the branch": ["@bot merge, then delete branch"],
    "re-run the failed checks": [
        *["@bot rerun ci", "@bot retest this please", "Flaky. @bot re-run failed tests"],
        *["@bot run the tests again", "@bot rerun the failed ones", "@bot /retest-required", "@bot re run CI"],
    ],
    'comment "Fixed in 2.1."': ["@bot reply “Fixed in 2.1.”", "@bot comment: Fixed in 2.1."],
    "approve 1a2b3c4d": ["@bot approve 1a2b3c4d 👍", "`x` is fine.\n\n@bot approve `1a2b3c4d`"],
    "help": ["@bot", "@bot help!", "@bot help me", "@bot what can you do?", "@bot --help", "hi @bot"],
    "undo": ["Oops. @bot undo", "@bot oops, undo that", "@bot sorry, undo"],
    "why is CI failing?": ["@bot why did the build fail?"],
}
NEAR_MISSES = [
    "### Triage\n\n- [x] Reproduced\n- [ ] Fixed\n\n@bot label bug",
    *[
        "Wait for CI, then\n@bot merge",
        "In a week:\n@bot close",
        "You need to post\n@bot merge",
        "Should we\n@bot merge",
    ],
    *[
        "To close it:\n\n@bot close",
        "No need to\n@bot close",
        "@bot close\n\nThanks\nKeep Open",
        '@bot close as "maybe"',
    ],
    "@bot close\n\nThanks,\nAnyone Disagree",
    *["@bot close?", "@bot dupe of #3?", "@bot maybe a dupe of #3", "@bot not a duplicate of #3", "@bot ok to merge?"],
    *["@bot duplicate of #3 or #4", "@bot possible duplicate of #3", "@bot merge after #3", "@bot merge when told"],
    *["@bot merge tomorrow", "@bot don't merge yet"],
    *["@bot rebase", "@bot recreate", "@bot ignore this major version", "@bot /lgtm", "@bot /approve cancel"],
    *["@bot label bug was wrong", "@bot label bug (maybe)", "@bot label bug not docs"],
    *["@bot remove tests", "@bot add docs", "@bot add tests please", "@bot tag v1.2.3"],
    *["@bot close 🤔", "@bot merge 👎", "@bot merge 😂", "@bot close /s", "@bot close (just kidding)", "@bot merge ❌"],
    *["@bot merge\n\nThanks,\nbut wait for CI", "@bot merge\n\n- Later", "@bot merge\n\nThanks!\nTomorrow"],
    *["@bot merge\n\n- Update Changelog", "@bot close\n\nThanks for nothing, keep it open"],
    *["You can use @bot close", "I ran @bot close and nothing happened", "Should I tell @bot close this?"],
    *[
        "If it passes, @bot merge",
        "Once CI is green @bot merge",
        "When you're ready:\n@bot merge",
        "@bot you can close?",
    ],
    *["Next time just comment\n@bot label bug", "Please don't do this:\n\n@bot close", "Tomorrow 👉 @bot merge"],
    *["If nobody objects by Friday,\n@bot close", "After the release:\n\n- @bot merge", "@bot close\n\nEDIT: no"],
    *["@bot\n- [ ] label bug\n- [ ] close", "@bot assign someone", "@bot close the other one", "@bot close all"],
    *["@bot did you close this?", "@bot why did you label bug?", "@bot closed", "@bot merged, thanks", "@bot `close`?"],
    *["@bot can you close issues?", "@bot will you merge if I approve?", "@ann can you close this? cc @bot"],
    *["Close this @ann, @bot", "@bot approve of this", "@bot release the lock", "@bot retry later", "@bot open this"],
    *["@bot remove the label", "@bot replace foo with bar", "@bot set priority", "@bot close\n\ncc @ann, is that ok?"],
    *["Available commands:\n- @bot merge\n- @bot close", "@ann please run:\n@bot merge", "Did you mean\n@bot close"],
    *[
        "@bot merge. Oops",
        "@bot nice merge!",
        "@bot label bug\n\nThanks @ann, can you close this?",
        "You can @bot close",
    ],
    *[
        "@bot close #5. Duplicate of #3",
        "@bot reopen, dupe of #3",
        "@bot label bug\n\nThanks!\nFriday",
    ],
    *[
        "@bot replace the bug label with nosuch",
        "@bot `merge`",
        "If it is fixed:\n@bot label bug\n@bot close",
    ],
]


def calls(body):
    """Those that stand."""
    addressed = find_request(body, "bot")
    reading = addressed and read_comment(addressed.text, addressed.mentions, SCENE)
    return reading.calls if reading and not reading.doubt else None


@pytest.mark.parametrize(("plain", "body"), [(plain, body) for plain, bodies in SAME.items() for body in bodies])
def test_a_comment_as_typed_is_the_plain_command(plain, body):
    assert calls(body) == parse(plain, SCENE) is not None


@pytest.mark.parametrize("body", NEAR_MISSES)
def test_a_near_miss_is_no_command(body):
    assert calls(body) is None


@pytest.mark.parametrize(
    ("text", "where", "reason"),
    [
        ("label bug and nosuch", {}, "`nosuch` does not exist"),
        ("label nosuch, bug", {}, "`nosuch` does not exist"),
        ("close, then unlabel bug and nosuch, thanks", {}, "`nosuch` does not exist"),
        ("mark as needs design", {}, "`needs design` does not exist"),
        ("replace the bug label with dcos", {}, "Nearest: `docs`"),
        ("assign @acme/core", {}, "a team"),
        ("assign #3 to the author", {}, "who the author is"),
        ("close the issue", {}, "not an issue"),
        ("merge this PR", {"is_pull": False}, "not a pull request"),
        ("label bug", {"number": None}, "for an issue or a pull request"),
    ],
)
def test_a_command_that_cannot_apply_goes_to_the_model_or_gets_the_reason(text, where, reason):
    assert parse(text, replace(SCENE, **where)) is None
    with pytest.raises(Problem) as raised:
        parse(text, replace(SCENE, has_model=False, **where))
    assert reason in f"{raised.value.cause} {raised.value.fix}"


@pytest.mark.parametrize("text", ["label bug and close, if it is fixed", "label bug or docs", "add a changelog"])
def test_other_words_are_not_taken_for_a_missing_label(text):
    assert parse(text, replace(SCENE, has_model=False)) is None
