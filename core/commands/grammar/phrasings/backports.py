"""Backporting and reverting a pull request."""

import re

from core.commands.grammar.clause import AND, QUOTE, Clause, NoCommand, cannot_apply, command
from core.commands.grammar.names import NOT_A_NAME
from core.domain.call import Call

_BACKPORT = "(?:back[ -]?port|cherry[ -]?pick)"
_CHANGE = "(?: th(?:is|e) (?:fix|change|patch)| these changes| <it>)"
_OPEN = "(?:open|create|make|prepare|propose|raise|do)"
_PULL = "(?: prs?| pull requests?)?"
_ONTO = "(?:to|onto|on to|into|on|for|against|->)"
_NAME = rf"(?:{QUOTE}|\w[\w./+-]*)"
BRANCHES = (
    rf"(?:both )?(?:the )?(?:branch(?:es)? )?(?P<branches>{_NAME}(?:(?:{AND}| )(?:to )?{_NAME})*?)"
    r"(?: (?:release |maintenance )?branch(?:es)?)?"
)
# A backport of an open pull request waits for the merge in any case.
_ONCE_MERGED = (
    r"(?:,? (?:after|once|when|on|upon) (?:(?:it|this|this pr|the pr)(?: is|'s| gets| has been| has)? |the )?"
    r"(?:merge[sd]?|merging|land(?:s|ed)))?"
)

_USUAL = re.compile(
    r".*[\d/].*|main|master|trunk|dev(?:el(?:op(?:ment)?)?)?|next|beta|staging|prod(?:uction)?"
    r"|.*(?:stable|release|maint|lts|legacy).*",
    re.IGNORECASE,
)
_NO_BRANCH = re.compile(r"(?=.*[a-f])[0-9a-f]{7,40}|branch(?:es)?|older|previous|both|to|needed|done|candidate", re.I)


@command(
    f"/?{_BACKPORT}{_CHANGE}?(?: {_ONTO})?:? {BRANCHES}{_ONCE_MERGED}",
    f"(?:(?:forward[ -]?)?port|pick(?= this)){_CHANGE}?(?: back)? (?:to|onto) {BRANCHES}{_ONCE_MERGED}",
    f"(?:<it> )?needs (?:a {_BACKPORT}|{_BACKPORT}ing) {_ONTO} {BRANCHES}",
    f"{_OPEN} (?:an? |the )?{_BACKPORT}s?{_PULL}(?: (?:of|for){_CHANGE})? {_ONTO} {BRANCHES}{_ONCE_MERGED}",
    f"{_OPEN} (?:an? |the )?{_BACKPORT}s?{_PULL}{_ONCE_MERGED}",
    f"/?{_BACKPORT}{_CHANGE}?{_ONCE_MERGED}",
)
def backport(clause: Clause) -> list[Call]:
    _require_a_pull(clause)
    return [clause.call("backport", branches=branches_in(clause))]


def branches_in(clause: Clause) -> list[str]:
    """Those that `BRANCHES` has matched."""
    words = re.split(f"(?:{AND}| )(?:to )?", clause.slots.get("branches", ""), flags=re.IGNORECASE)
    words = [word for word in words if word]
    # A plain word is taken for a branch only where it can hardly be anything else.
    is_sure = clause.text.startswith("/") or (len(words) == 1 and clause.has(f" {_ONTO} "))
    for word in words:
        is_name = re.fullmatch(QUOTE, word) or _USUAL.fullmatch(word) or (is_sure and not NOT_A_NAME.fullmatch(word))
        if not is_name or _NO_BRANCH.fullmatch(word):
            raise NoCommand
    return list(dict.fromkeys(map(clause.spelt_out, words)))


@command(
    f"/?revert{_CHANGE}?",
    "revert th(?:is|e) merge",
    f"roll ?back{_CHANGE}|roll <it> back|back <it> out|back out{_CHANGE}",
    f"{_OPEN} (?:a )?revert{_PULL}(?: (?:of|for){_CHANGE})?",
    f"{_OPEN} a (?:pr|pull request) (?:to revert|that reverts|reverting){_CHANGE}",
)
def revert(clause: Clause) -> list[Call]:
    if not clause.is_first and clause.slots["it"].lower() in ("", "it"):
        raise NoCommand  # "Close. No, revert it" may be a second thought
    _require_a_pull(clause)
    return [clause.call("revert_pull_request")]


def _require_a_pull(clause: Clause) -> None:
    if clause.number == clause.scene.number and not clause.scene.is_pull:
        raise cannot_apply("That command is for a pull request.", "Ask on one, or give its number.")
