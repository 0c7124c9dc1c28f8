"""Sets aside the texts that a message quotes or dictates, so that their words are never read as commands."""

import re

from core.commands.grammar.clause import FIRST_QUOTE, NoCommand
from core.commands.grammar.unquoted import TITLE_START, comment_in, title_in

MAX_QUOTES = 60

_COMMENT_LEAD = r"""
    \b(?:comment|reply|respond|say)(?:[ ](?:on|to)[ ](?:\#\d+|this|it))?(?:[ ](?:with|saying))?:
  | \bwith[ ](?:(?:an?|the|this)[ ])?(?:commit[ ])?(?:message|note):
  | /comment(?=[ ](?!on[ ]\#))"""
# Loose, since a phrasing must fit these words too. A capital ends them: "retitle The parser crashes".
_TITLE_LEAD = r"""
    \b(?:re-?title|rename|title)
    (?-i:[ ](?:of|for|(?:th(?:is|e)[ ])?(?:issue|pr|PR|pull[ ]request)|this|it|\#\d+|should[ ](?:be|read|say))\b)*+
    (?:[ ](?:(?:to[ ]be|to|into|as)\b|->|=))?+"""
_QUOTED = re.compile(
    rf""""(?P<straight>[^"]*)" | [“„](?P<curly>[^“”„]*)[”“] | «(?P<angled>[^«»]*)»
      | (?<!`)(?P<ticks>`{{1,3}})(?P<code>[^`]+)(?P=ticks)
      | (?<!\w)['‘](?P<single>(?:[^'‘’\n]|(?<=\w)['’](?=\w))++)['’](?!\w)
      | (?P<comment_lead>{_COMMENT_LEAD})\s++(?P<comment>(?![\"“„«'‘])[\s\S]+)
      | (?P<line_lead>(?<!\S)/(?:retitle|rename|title))[ ]++
          (?![\"“`'][^\"“”`\n]*[\"”`'][ ]*(?:\n|\Z))(?P<line>[^\n]+)
      | (?P<title_lead>{_TITLE_LEAD}(?::|(?=[ ]+(?:{TITLE_START}))))[ ]*+(?P<title>(?![\"“„«'‘`])[^\n]+)""",
    re.I | re.X,
)


def set_aside(text: str) -> tuple[str, list[str]]:
    """The text with one private-use character for each quoted text, and those texts."""
    quotes: list[str] = []

    def mark(found: re.Match[str]) -> str:
        if len(quotes) >= MAX_QUOTES:
            raise NoCommand
        lead = found["comment_lead"] or found["line_lead"] or found["title_lead"]
        quote, rest = _text_and_rest(found)
        quotes.append(quote)
        return (f"{lead} " if lead else "") + chr(FIRST_QUOTE + len(quotes) - 1) + rest

    return _QUOTED.sub(mark, text), quotes


def cuts_a_text_short(text: str, end: int) -> bool:
    """Without quotation marks, a comment's text runs to the end of the message, and a title to the end of its line."""
    ends_line = not text[end:].partition("\n")[0].strip()
    for found in _QUOTED.finditer(text[:end]):
        if found["comment"] and end < len(text):
            return True
        if (found["line"] or found["title"]) and found.end() == end and not ends_line:
            return True
    return False


def _text_and_rest(found: re.Match[str]) -> tuple[str, str]:
    """The text, and any words that were matched with it and are no part of it."""
    if found["title"]:
        before = found.string[: found.start()][-200:]
        return title_in(found["title"].rstrip(), found["title_lead"], before)
    if found["comment"]:
        return comment_in(found["comment"]), ""
    return found[found.lastgroup or 0], ""
