"""Filled-in issue and pull request templates, in which Prow's slash lines stand under headings.

The other sections of such a form describe the software in any words, and say nothing of its commands.
"""

import re
from collections.abc import Sequence

_HEADING = re.compile(r"^(#{1,6} .*|\*\*[^*\n]+\*\*:?)", re.MULTILINE)
# The headings that a command may stand under. Under any other, such as "Usage" or "Later", it may only be shown.
_OF_A_FORM = re.compile(
    r"""\W*(?:what[ ](?:type|kind)[ ]of[ ](?:pr|pull[ ]request|issue|change)[ ]is[ ]this
      | (?:type|kind)[ ]of[ ](?:pr|change|issue) | (?:pr|issue)[ ](?:type|kind)
      | is[ ]this[ ]a[ ]bug[ ]report[ ]or[ ](?:a[ ])?feature[ ]request
      | what[ ](?:happened|would[ ]you[ ]like[ ]to[ ]be[ ]added|did[ ]you[ ]expect[ ]to[ ]happen)
      | what[ ]this[ ]pr[ ]does(?:\W+why[ ]we[ ]need[ ]it)? | why[ ]is[ ]this[ ]needed
      | which[ ]issue\S*[ ]this[ ]pr[ ](?:fixes|is[ ]related[ ]to)
      | does[ ]this[ ]pr[ ]introduce[ ]a[ ]user-facing[ ]change | release[ ]notes?
      | anything[ ]else(?:[ ]we[ ]need[ ]to[ ]know)? | special[ ]notes[ ]for[ ](?:your|the)[ ]reviewers?
      | additional[ ](?:context|information|documentation[ ]e\.g\..*) | environment | relevant[ ]sig\S*
    )\W*""",
    re.IGNORECASE | re.VERBOSE,
)
_ABOUT_THE_COMMANDS = re.compile(
    r"\b(?:labels?|assign\w*|commands?|bots?|slash|templates?|(?:an|just|only) (?:example|sample|draft|test)|ignore"
    r"|disregard|kidding|scratch that|never ?mind|above|below)\b|(?<!\S)/[a-z]",
    re.IGNORECASE,
)


def without_other_sections(passages: Sequence[str]) -> list[str] | None:
    """The words before, between and after the commands, less the sections that have none. None if it is no form.

    A line that may speak of the commands is kept, wherever it stands.
    """
    split = [_HEADING.split(passage) for passage in passages]  # each is a text, then a heading and its text in turn
    headings = [heading for pieces in split for heading in pieces[1::2]]
    over_a_command = [pieces[-2] for pieces in split[:-1] if len(pieces) > 1]
    if len(headings) < 2 or not any(map(_OF_A_FORM.fullmatch, headings)):
        return None
    if not all(map(_OF_A_FORM.fullmatch, over_a_command)):
        return None
    return [*(_shortened(pieces, keeps_last=True) for pieces in split[:-1]), _shortened(split[-1], keeps_last=False)]


def _shortened(pieces: list[str], *, keeps_last: bool) -> str:
    first, *others = pieces
    last = others.pop() if others and keeps_last else ""
    lines = [line for piece in others for line in piece.splitlines() if _ABOUT_THE_COMMANDS.search(line)]
    return "\n".join([first, *lines, last]) if others else first
