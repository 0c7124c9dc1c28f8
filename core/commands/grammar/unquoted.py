"""Titles and comments with no quotation marks. Such a text has no visible end, so it is taken only when in no doubt."""

import re

from core.commands.grammar.clause import NoCommand
from core.commands.grammar.names import VERDICT, is_ordinary_word
from core.text.remarks.sentences import FRIENDLY_EMOJI

# With no colon before it, a title must start like one: with a capital, or as "fix(cli): …" does.
TITLE_START = r"(?:\*\*)?(?-i:[A-Z\[])|[a-z]+(?:\([\w./-]+\))?!?:[ ]"

# Any text may run on into…
_RUNS_ON = re.compile(
    r"""\n
        # a further command,
      | (?:[,;.!&]|\b(?:and|then|also))\s+(?:please[ ]|pls[ ]|also[ ])?/?
        (?:(?:un)?(?:label|assign|lock|pin|claim)|tag|mark|add|remove|request|ask|ping|react|close|reopen|merge|squash
          |delete|re-?run|approve|reject|triage|release|cancel|undo|milestone|retitle|rename|backport|remind[ ]me
          |(?:un)?hold(?![ ]on)|take[ ](?:it|this)|update[ ]the[ ]branch|set[ ](?:the[ ])?(?:milestone|title|type)
          |(?:move|put|convert)[ ](?:it|this|to))\b
      | \s/[a-z]+(?:\s|$)
        # or a second thought.
      | \b(?:actually,?[ ](?:no|don)|no,?[ ]wait|wait,?[ ]no|never[ ]?mind|scratch[ ]that|second[ ]thought)
      | \bonly[ ]if | ^only[ ](?:once|when|after) | \(but\b""",
    re.IGNORECASE | re.VERBOSE,
)
# A title may also run on into…
_TITLE_RUNS_ON = re.compile(
    r"""# another sentence or clause,
        [.!?][ ] | (?<!\S)@\w
      | (?:[,;][ ]|[ ][-–—][ ]|\()(?:the|it|this|that|i|we|you|what|but|so|as|or|just|keep|not[ ]sure|thanks?)\b
        # a condition, a reason or a time,
      | \b(?:if|unless|once|when)[ ](?:you|we|i|that|nobody|no[ ]one|possible|needed)\b
      | \b(?:because|since|so|as)[ ](?:it|that|this)\b | \bbut[ ](?:only|keep)\b
      | \b(?:tomorrow|later|maybe|instead|for[ ]now|next[ ](?:week|month)|after[ ]the[ ]release)$
      | \bin[ ]the[ ]next[ ]\w+$
        # or an opinion of it.
      | [ ]or[ ](?:something|similar|so)\b | \b(?:didn't[ ]work|did[ ]nothing|was[ ]an?[ ]\w+(?:[ ]\w+)?)$
      | \b(?:would|might)[ ]be\b | \bis[ ]what\b
      | \b(?:is|was|seems|looks|sounds)[ ](?:too[ ]|much[ ])?(?:fine|good|ok|better|clearer|vague)$""",
    re.IGNORECASE | re.VERBOSE,
)
# Words that describe a title instead of giving it.
_DESCRIBES_A_TITLE = re.compile(
    r"""\S* | \S+[ ]or[ ]\S+ | \S+[ ]case  # "English", "Foo or Bar", "Title Case"
      | (?:more|less)[ ]\S+ | something[ ](?:\S+|(?:more|less|like|that|about)[ ].*) | whatever[ ].*
      | (?:.*[ ])?the[ ]\w+[ ]one | the[ ]one[ ].* | match[ ](?:the|its)[ ].*
      | what[ ]\w+[ ](?:said|wrote|suggested|proposed) | \S+[ ](?:suggestion|proposal|wording)
      | should[ ](?:mention|say|include)[ ].* | not[ ]needed.*""",
    re.IGNORECASE | re.VERBOSE,
)
_POLITE_END = re.compile(
    r"(?:,? (?:please|pls)|(?:[,.!]| [-–—]) (?:thanks(?: a lot)?|thank you|thx))?[.!]?"
    rf"(?: (?:{FRIENDLY_EMOJI.pattern})+)?$",
    re.IGNORECASE,
)
_ASKS = re.compile(r"\b(?:can|could|would|will) (?:you|u)\b[^.!?\n]*$", re.IGNORECASE)
_VERB_BEFORE_TITLE = re.compile(r"\b(?:set|change|update|edit) (?:the |its )?(?:issue |pr )?$", re.IGNORECASE)
# With no "to" or colon after them, these begin other sentences: "Title Case is our style", "rename Foo to Bar".
_NOUN_OR_OTHER_OBJECT = re.compile("title|rename(?: pr)?", re.IGNORECASE)


def comment_in(words: str) -> str:
    if _RUNS_ON.search(words):
        raise NoCommand
    return words


def title_in(line: str, lead: str, before: str) -> tuple[str, str]:
    """The title, and the end of its sentence. `lead` is such as "title to", and `before` is what stands before that."""
    is_asked = not lead.endswith(":") or _ASKS.search(before)
    title = _POLITE_END.sub("", line.removesuffix("?") if is_asked else line, count=1)
    if _RUNS_ON.search(title) or _TITLE_RUNS_ON.search(title) or _DESCRIBES_A_TITLE.fullmatch(title):
        raise NoCommand
    if not _VERB_BEFORE_TITLE.search(before) and _may_be_a_remark(lead, title):
        raise NoCommand
    return re.sub(r"^\*\*([^*]+)\*\*$", r"\1", title), line[len(title) :]


def looks_like_a_title(text: str) -> bool:
    return " " in text and re.match(TITLE_START, text, re.X) is not None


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
