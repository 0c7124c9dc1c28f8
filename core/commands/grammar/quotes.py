"""Sets aside the texts that a message quotes or dictates, so that their words are never read as commands."""

import re

from core.commands.grammar.clause import FIRST_QUOTE, NoCommand
from core.commands.grammar.names import VERDICT, is_ordinary_word

MAX_QUOTES = 60

_COMMENT_LEAD = r"""
    \b(?:comment|reply|respond|say)(?:[ ](?:on|to)[ ](?:\#\d+|this|it))?(?:[ ](?:with|saying))?:
  | \bwith[ ](?:(?:an?|the|this)[ ])?(?:commit[ ])?(?:message|note):
  | /comment(?=[ ](?!on[ ]\#))"""
# Loose, since a phrasing must fit these words too. A capital ends them: "retitle The parser crashes".
_TITLE_LEAD = r"""
    \b(?:re-?title|rename|title)
    (?-i:[ ](?:of|for|(?:th(?:is|e)[ ])?(?:issue|pr|PR|pull[ ]request)|this|it|\#\d+|should[ ](?:be|read|say))\b)*+
    (?:[ ](?:(?:to[ ]be|to|as)\b|->|=))?+"""
# With no colon before it, a title must look like one. "Rename this to something clearer" gives none.
_TITLE_START = r"(?:\*\*)?(?-i:[A-Z\[])|[a-z]+(?:\([\w./-]+\))?!?:[ ]"
_QUOTED = re.compile(
    rf""""(?P<straight>[^"]*)" | [“„](?P<curly>[^“”„]*)[”“] | «(?P<angled>[^«»]*)»
      | (?<!`)(?P<ticks>`{{1,3}})(?P<code>[^`]+)(?P=ticks)
      | (?<!\w)['‘](?P<single>(?:[^'‘’\n]|(?<=\w)['’](?=\w))++)['’](?!\w)
      | (?P<comment_lead>{_COMMENT_LEAD})\s++(?P<comment>(?![\"“„«'‘])[\s\S]+)
      | (?P<line_lead>(?<!\S)/(?:retitle|rename|title))[ ]++
          (?![\"“`'][^\"“”`\n]*[\"”`'][ ]*(?:\n|\Z))(?P<line>[^\n]+)
      | (?P<title_lead>{_TITLE_LEAD}(?::|(?=[ ]+(?:{_TITLE_START}))))[ ]++(?P<title>(?![\"“„«'‘`])[^\n]+)""",
    re.I | re.X,
)
# Unquoted text has no visible end. If it may run on into a command or a second thought, it is not taken.
_RUNS_ON = re.compile(
    r"\n|(?:[,;.!&]|\b(?:and|then|also))\s+(?:please |pls |also )?/?(?:(?:un)?label|tag|mark|add|remove|(?:un)?assign"
    r"|request|ask|react|close|reopen|merge|squash|delete|re-?run|approve|reject|triage|release|cancel|undo|(?:un)?lock"
    r"|milestone|retitle|rename|set (?:the )?(?:milestone|title|type)|(?:move|put|convert) (?:it|this|to)|backport)\b"
    r"|\s/[a-z]+(?:\s|$)"
    r"|\b(?:actually,? (?:no|don)|no,? wait|wait,? no|never ?mind|scratch that|second thought|only if)",
    re.I,
)
_TITLE_RUNS_ON = re.compile(
    r"[.!?] |\b(?:if|unless|once|when) (?:you|we|i|that|nobody|no one|possible|needed)\b| or (?:something|similar|so)\b"
    r"|\b(?:because|since|so|as) (?:it|that|this)\b|\b(?:tomorrow|later|maybe|instead)$|(?<!\S)@\w"
    r"|\b(?:didn't work|did nothing)$",
    re.I,
)
# With no "to" or colon after them, these begin other sentences: "Title Case is our style", "rename Foo to Bar".
_NOUN_OR_OTHER_OBJECT = re.compile("title|rename(?: pr)?", re.I)
_VERB_BEFORE_TITLE = re.compile(r"\b(?:set|change|update|edit) (?:the |its )?(?:issue |pr )?$", re.I)
# One word, a choice or a description: "change the title to English", "… to Foo or Bar", "… to Title Case".
_DESCRIBES_A_TITLE = re.compile(r"\S*|\S+ or \S+|\S+ case|(?:more|less|something) \S+|.* the \w+ one", re.I)
_AFTER_A_TITLE = re.compile(r"(?:,? (?:please|pls)|[,.!] (?:thanks|thank you|thx))?[.!]?$", re.I)
_ASKS = re.compile(r"\b(?:can|could|would|will) (?:you|u)\b[^.!?\n]*$", re.I)


def set_aside(text: str) -> tuple[str, list[str]]:
    """The text with one private-use character for each quoted text, and those texts."""
    quotes: list[str] = []

    def mark(found: re.Match[str]) -> str:
        if len(quotes) >= MAX_QUOTES:
            raise NoCommand
        lead = found["comment_lead"] or found["line_lead"] or found["title_lead"]
        quote, rest = _title(found) if found["title"] else (found[found.lastgroup or 0], "")
        if found["comment"] and _RUNS_ON.search(quote):
            raise NoCommand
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


def _title(found: re.Match[str]) -> tuple[str, str]:
    """The title, and the end of its sentence."""
    line = found["title"].rstrip()
    before = found.string[: found.start()][-200:]
    is_asked = not found["title_lead"].endswith(":") or _ASKS.search(before)
    title = _AFTER_A_TITLE.sub("", line.removesuffix("?") if is_asked else line, count=1)
    if _RUNS_ON.search(title) or _TITLE_RUNS_ON.search(title):
        raise NoCommand
    has_verb = _VERB_BEFORE_TITLE.search(before) is not None
    if _DESCRIBES_A_TITLE.fullmatch(title) or (not has_verb and _may_be_a_remark(found["title_lead"], title)):
        raise NoCommand
    return re.sub(r"^\*\*([^*]+)\*\*$", r"\1", title), line[len(title) :]


def looks_like_a_title(text: str) -> bool:
    return " " in text and re.match(_TITLE_START, text, re.X) is not None


def _may_be_a_remark(lead: str, title: str) -> bool:
    """Whether unquoted words may speak of the title, or of renaming something else, rather than give the new title."""
    if _NOUN_OR_OTHER_OBJECT.fullmatch(lead):
        return True
    if lead.lower().endswith((" to", " as", " to:", " as:")):
        return False
    words = re.findall(r"[\w']+", title.lower())
    if all(map(is_ordinary_word, words)) or re.fullmatch(r"(?:i|we)(?:'\w+)?|needs|looks|seems|much|thanks?", words[0]):
        return True  # "Title: Looks good", "rename: I'd rather not"
    if looks_like_a_title(title) or lead.lower().startswith(("retitle", "re-title")):
        return False
    return is_ordinary_word(words[0]) or any(map(VERDICT.fullmatch, words))  # "title: a bit vague"
