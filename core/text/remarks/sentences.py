"""Splits the prose of a comment into sentences, clauses and words."""

import re
from dataclasses import dataclass

from core.text.inbound import BLOCK, IMAGE, OMITTED

FRIENDLY_EMOJI = re.compile(
    "[🙏🙂😊😀😃😄😁😅😍🥳🤗👍👌👋🙌👏💪🤝🎉🎊🚀✨⭐🌟🔥💯✅✔❤♥💚💙💜💛🧡💖🐛🐞👀🔍🔎🔧🛠📝📚📖💡🏷🚢☕🏻-🏿\ufe0f]"
    r"|:(?:pray|\+1|thumbsup|tada|rocket|shipit|heart|smile|smiley|blush|wave|clap|eyes|bug|sparkles|raised_hands|100"
    r"|white_check_mark|slightly_smiling_face|muscle|fire|bulb|books|memo):|(?<!\S)(?::-?[)D]|<3)(?!\w)"
)
LINE_MARKER = re.compile(r"[ \t]*(?:#{1,6} |(?:[-*+•]|\d{1,3}[.)]) (?:\[[ xX]\] )?)")  # of a heading or a list item

_UNDERLINED = re.compile(r"^(.+)\n(?:-{3,}|={3,}) *$", re.MULTILINE)
_INTRODUCED_BLOCK = re.compile(rf":\s*(?:{re.escape(BLOCK)}|{re.escape(IMAGE)})")
_WRAPPED = re.compile(r"(?<=[^\n]{55}[\w,])\n(?=[a-zI`])")  # as mail clients break long lines
_BOLD_LINE = re.compile(r"\s*\*\*[^*]*[^*.!]\*\*\s*")
_RULE = re.compile(r"[-_*=—|: ]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\.)(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)[)\]*_]*\s+")
_CLAUSE_END = re.compile(r"[,;:|()\[\]–—]|\s-+\s|\.\.\.|…")
_WORD = re.compile(r"[\w'+-]+|[^\s.!\"“”/&%=]")  # an odd sign counts as a word, which no list knows

_CODE_SPAN = re.compile(r"(`{1,3})(?P<code>[^`]{1,500})\1")
_NUMBERED_THREAD = re.compile(r"(?:\b(?:issue|pr|pull request) #?|#|\bgh-)(?P<number>\d{1,10})\b")
_LINKS = [
    (re.compile(r"</?(?:su[bp]|b|i|em|strong|p|br|div|kbd)>"), " "),
    (re.compile(r"\[([^\[\]]{1,200})\]\(([^()\s]{1,500})\)"), r"\1 \2"),
    (re.compile(r"<?https?://\S{1,200}/(?:issues|pull|discussions)/\d+[^\s,)]*(?<![.!?])"), "THREAD LINK"),
    (re.compile(r"<?https?://[^\s)]*[^\s).,!?]"), "LINK"),
    (re.compile(r"(?<![\w./-])[\w.-]+/[\w.-]+#\d+"), "THREAD"),
]
_NAMES = [
    (re.compile(r"(?<!\w)@[\w/-]+"), "PERSON"),
    (re.compile(r"\b(?:\d{4}-\d\d-\d\d|\d\d?:\d\d|\d\d? ?[ap]m|q[1-4])\b"), "TIME"),
    (re.compile(r"(?<![\w.-])v?\d[\w.+-]*(?<![.-])"), "NUMBER"),
    (re.compile(r"(?<![\w.-])(?:--[a-z][\w-]*|\w+\(\)|(?!e\.g|i\.e)[a-z0-9]++(?:/\w+)*(?:(?:[._]|::)\w++)+)"), "CODE"),
]


@dataclass(frozen=True)
class Sentence:
    """In lower case. CODE, LINK, NUMBER, PERSON, THREAD and TIME stand for what is not prose."""

    text: str
    is_heading_or_item: bool

    @property
    def words(self) -> list[str]:
        return " ".join(self.clauses).split()

    @property
    def clauses(self) -> list[str]:
        """Each with single spaces between its words, and no punctuation."""
        clauses = (" ".join(_WORD.findall(part)) for part in _CLAUSE_END.split(self.text))
        return [clause for clause in clauses if clause.strip("-")]


def sentences_of(passage: str, own_thread: int | None = None) -> list[Sentence]:
    passage = _UNDERLINED.sub(r"# \1", passage)
    passage = _INTRODUCED_BLOCK.sub(" `block`.", passage)
    sentences = []
    for line in _WRAPPED.sub(" ", passage).split("\n"):
        if _RULE.fullmatch(line):
            continue
        marker = LINE_MARKER.match(line)
        is_heading_or_item = marker is not None or _BOLD_LINE.fullmatch(line) is not None
        prose = _with_placeholders(line[marker.end() :] if marker else line, own_thread)
        sentences += [Sentence(text.strip(), is_heading_or_item) for text in _SENTENCE_END.split(prose)]
    return [sentence for sentence in sentences if sentence.clauses]


def _with_placeholders(line: str, own_thread: int | None) -> str:
    def thread(found: re.Match[str]) -> str:
        return "this" if int(found["number"]) == own_thread else "THREAD"

    def code(found: re.Match[str]) -> str:
        is_prose = re.fullmatch("[a-z']+(?: [a-z']+)+", found["code"])
        return found["code"] if is_prose else "CODE"

    line = line.replace(IMAGE, " ").replace(OMITTED, " ¿ ")  # dropped words are an odd sign
    line = FRIENDLY_EMOJI.sub(" ", line).lower().replace("’", "'")
    line = _CODE_SPAN.sub(code, line)
    for pattern, placeholder in _LINKS:
        line = pattern.sub(placeholder, line)
    line = _NUMBERED_THREAD.sub(thread, line)
    for pattern, placeholder in _NAMES:
        line = pattern.sub(placeholder, line)
    return re.sub(r"[*_]", "", " ".join(line.split()))
