"""Tells a plain remark beside a command from words that may change what the command means.

A sentence is plain only if it has a known shape: courtesy, or an English statement about the work at hand. So what
nobody foresaw is unsure. The lists of doubtful words are a second guard, and give the reply its reason.
"""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from importlib.resources import files
from itertools import pairwise

from core.text.inbound import BLOCK, IMAGE, OMITTED

MAX_CHARACTERS = 10_000  # of one stretch of other words. A longer one is not read, and so is unsure.


class Doubt(Enum):
    """Why a command may not be meant. The value completes "The words around the command…"."""

    LEAD_IN = "lead in to it"
    QUESTION = "ask a question"
    FURTHER_REQUEST = "ask for something more"
    CONDITION = "may set a condition"
    TIME = "speak of another time"
    NEGATION = "may say no to it"
    SECOND_THOUGHT = "may take it back"
    EXAMPLE = "may only show it, or report it"
    ANOTHER_THREAD = "point at another thread"
    UNPLACED = "are not a plain remark in English"


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    choices = "|".join(f"(?:{phrase})" for phrase in phrases)
    return re.compile(rf"(?:(?<![\w'-])|(?=')) ?(?:{choices})(?![\w'-])")


def _by_doubt(table: dict[str, str]) -> list[tuple[Doubt, re.Pattern[str]]]:
    return [(Doubt[name.upper()], _any_of([phrases])) for name, phrases in table.items()]


def _with_endings(words: str) -> frozenset[str]:
    forms = set()
    for word in words.split():
        stems = (word, word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word))
        forms |= {word, f"{word}s", f"{word}'s"}
        forms |= {stem + ending for stem in stems for ending in ("es", "ed", "ing")}
    return frozenset(forms)


_ENGLISH = tomllib.loads(files(__package__).joinpath("remarks.toml").read_text("utf-8"))
_WORDS: dict[str, str] = _ENGLISH["words"]

_SUBJECTS = frozenset(_WORDS["subjects"].split())
_AUXILIARIES = frozenset(_WORDS["auxiliaries"].split())
_OPENERS = frozenset(_WORDS["openers"].split())
_CONNECTORS = frozenset(_WORDS["connectors"].split())
_PREPOSITIONS = frozenset(_WORDS["prepositions"].split())
_FOREIGN = frozenset(_WORDS["foreign"].split())
_BARE_VERBS = frozenset(f"{_WORDS['verbs']} {_WORDS['plain_verbs']}".split())
_VERBS = _with_endings(" ".join(_BARE_VERBS))
_ORDERS = frozenset(_WORDS["orders"].split())
_SOFTWARE = _with_endings(_WORDS["software"]) | {"CODE"}
_WORK = _with_endings(f"{_WORDS['upkeep']} {_WORDS['verbs']}") | {"LINK", "HARMLESS"}
_ADJECTIVES = frozenset(_WORDS["adjectives"].split())
_KNOWN = _SUBJECTS | _AUXILIARIES | _OPENERS | _CONNECTORS | _VERBS | _SOFTWARE | _WORK | _ADJECTIVES

_COURTESY = _any_of(_ENGLISH["phrases"]["courtesy"])
_HARMLESS = [_any_of([phrase]) for kind in ("harmless", "to_the_reporter") for phrase in _ENGLISH["phrases"][kind]]
_ASKS_THE_REPORTER = _any_of(_ENGLISH["phrases"]["to_the_reporter"])
_POINTS_FORWARD = _any_of(_ENGLISH["phrases"]["pointing_forward"])
_POINTS_BACK = _any_of(_ENGLISH["phrases"]["pointing_back"])
_DOUBTFUL = _by_doubt(_ENGLISH["doubts"])
_DOUBTFUL_UNLESS_ABOUT_SOFTWARE = _by_doubt(_ENGLISH["doubts_unless_about_software"])

_FRIENDLY_EMOJI = re.compile(
    "[🙏🙂😊😀😃😄😁😅😍🥳🤗👍👌👋🙌👏💪🤝🎉🎊🚀✨⭐🌟🔥💯✅✔❤♥💚💙💜💛🧡💖🐛🐞👀🔍🔎🔧🛠📝📚📖💡🏷🚢☕🏻-🏿\ufe0f]"
    r"|:(?:pray|\+1|thumbsup|tada|rocket|shipit|heart|smile|smiley|blush|wave|clap|eyes|bug|sparkles|raised_hands|100"
    r"|white_check_mark|slightly_smiling_face|muscle|fire|bulb|books|memo):|(?<!\S)(?::-?[)D]|<3)(?!\w)"
)
_LINE_MARKER = re.compile(r"[ \t]*(?:#{1,6} |(?:[-*+•]|\d{1,3}[.)]) (?:\[[ xX]\] )?)")
_BOLD_LINE = re.compile(r"\s*\*\*[^*]*[^*.!]\*\*\s*")
_RULE = re.compile(r"[-_*=—|: ]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\.)(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)[)\]*_]*\s+")
_CLAUSE_END = re.compile(r"[,;:|()\[\]–—]|\s-+\s|\.\.\.|…")
_TOKEN = re.compile(r"[\w'+-]+|[^\s.!\"“”/&%=]")
# What stands right before a mention and is no word: a bracket, emphasis, or the marker of its own line.
_COMMAND_OPENING = re.compile(rf"(?:^{_LINE_MARKER.pattern}|[ \t]*(?P<bracket>[(\[]))?[*_ \t]*\Z", re.M)


@dataclass(frozen=True)
class _Sentence:
    text: str  # in lower case, with placeholders for what is not prose
    is_heading_or_item: bool


def is_courtesy(passage: str) -> bool:
    """Whether the words, if there are any, only greet, thank or agree."""
    if len(passage) > MAX_CHARACTERS:
        return False
    return all(_is_courtesy(sentence.text) for sentence in _sentences(passage))


def doubt_before(passage: str, own_thread: int | None) -> Doubt | None:
    """What speaks against a command that follows these words."""
    if len(passage) > MAX_CHARACTERS:
        return Doubt.UNPLACED
    opening = _COMMAND_OPENING.search(passage)
    assert opening is not None
    passage = passage[: opening.start()]
    sentences = _sentences(passage, own_thread)
    if not sentences:
        return None
    stands_apart = bool(opening["bracket"]) or passage.endswith("\n") or bool(_FRIENDLY_EMOJI.search(passage[-2:]))
    if _leads_in(sentences[-1], stands_apart):
        return Doubt.LEAD_IN
    return _first(_doubt_in(sentence.text, is_before=True) for sentence in sentences)


def doubt_after(passage: str, own_thread: int | None) -> Doubt | None:
    """What speaks against a command that these words follow."""
    if len(passage) > MAX_CHARACTERS:
        return Doubt.UNPLACED
    return _first(_doubt_in(sentence.text, is_before=False) for sentence in _sentences(passage, own_thread))


def _first(doubts: Iterable[Doubt | None]) -> Doubt | None:
    return next(filter(None, doubts), None)


def _sentences(passage: str, own_thread: int | None = None) -> list[_Sentence]:
    passage = re.sub(r"(?m)^(.+)\n(?:-{3,}|={3,}) *$", r"# \1", passage)  # a heading that is underlined
    passage = re.sub(rf":\s*(?:{re.escape(BLOCK)}|{re.escape(IMAGE)})", " `block`.", passage)
    # Mail clients wrap long lines.
    passage = re.sub(r"(?<=[^\n]{55}[\w,])\n(?=[a-zI`])", " ", passage)
    sentences = []
    for line in passage.split("\n"):
        if _RULE.fullmatch(line):
            continue
        marker = _LINE_MARKER.match(line)
        prose = _with_placeholders(line[marker.end() :] if marker else line, own_thread)
        is_set_off = marker is not None or _BOLD_LINE.fullmatch(line) is not None
        for text in _SENTENCE_END.split(prose):
            if _TOKEN.search(_CLAUSE_END.sub("", text)):
                sentences.append(_Sentence(text.strip(), is_set_off))
    return sentences


def _with_placeholders(line: str, own_thread: int | None) -> str:
    def thread(found: re.Match[str]) -> str:
        return "this" if int(found["number"]) == own_thread else "THREAD"

    def code(found: re.Match[str]) -> str:
        # Words in backticks may be prose all the same.
        return found["code"] if re.fullmatch("[a-z' ]+ [a-z']+", found["code"]) else "CODE"

    line = line.replace(IMAGE, " ").replace(OMITTED, " ¿ ")
    line = re.sub(r"\b[A-Z]\w*(?:Error|Exception|Warning)\b", "`error`", line)
    line = _FRIENDLY_EMOJI.sub(" ", line).lower().replace("’", "'")
    line = re.sub(r"(`+)(?P<code>[^`]{1,500})\1", code, line)
    line = re.sub(r"</?(?:su[bp]|b|i|em|strong|p|br|div|kbd)>", " ", line)
    line = re.sub(r"\[([^\[\]]{1,200})\]\(([^()\s]{1,500})\)", r"\1 \2", line)
    line = re.sub(r"<?https?://\S+/(?:issues|pull|discussions)/\d+[^\s,)]*(?<![.!?])", "THREAD LINK", line)
    line = re.sub(r"<?https?://[^\s)]*[^\s).,!?]", "LINK", line)
    line = re.sub(r"(?<![\w./-])[\w.-]+/[\w.-]+#\d+", "THREAD", line)
    line = re.sub(r"(?:\b(?:issue|pr|pull request) #?|#|\bgh-)(?P<number>\d{1,10})\b", thread, line)
    line = re.sub(r"(?<!\w)@[\w/-]+", "PERSON", line)
    line = re.sub(r"\b(?:\d{4}-\d\d-\d\d|\d\d?:\d\d|\d\d? ?[ap]m|q[1-4])\b", "TIME", line)
    line = re.sub(r"(?<![\w.-])v?\d[\w.+-]*(?<![.-])", "NUMBER", line)
    line = re.sub(
        r"(?<![\w.-])(?!e\.g|i\.e|agree/|yes/|and/or)(?:--[a-z][\w-]*|[a-z0-9]+(?:(?:[._/]|::)\w+)+(?:\(\))?|\w+\(\))",
        "CODE",
        line,
    )
    return re.sub(r"[*_]", "", " ".join(line.split()))


def _is_courtesy(sentence: str) -> bool:
    return all(_COURTESY.fullmatch(clause) for clause in _clauses(sentence))


def _clauses(sentence: str) -> list[str]:
    clauses = (" ".join(_TOKEN.findall(part)) for part in _CLAUSE_END.split(sentence))
    return [clause for clause in clauses if clause.strip("-")]


def _leads_in(sentence: _Sentence, stands_apart: bool) -> bool:
    """Whether the last sentence before a command goes on into it."""
    text = sentence.text.rstrip(")] ")
    if _is_courtesy(text):
        return False
    is_question = text.startswith(("what ", "which ", "how ", "why ")) and not text.endswith((".", "!"))
    if sentence.is_heading_or_item or is_question:
        return True
    if text.endswith((":", ",", ";", "-", "–", "—", "..", "…", "=", "?")):
        return True
    if text.endswith((".", "!", '."', ".”")):
        return False
    last_word = _TOKEN.findall(text)[-1]
    is_unfinished = last_word in _CONNECTORS - {"this", "it", "me", "us", "too", "here", "one", "up", "well", "down"}
    is_whole = any(_is_statement(_without_harmless(clause).split()) for clause in _clauses(text))
    return is_unfinished or not stands_apart or not is_whole


def _doubt_in(sentence: str, is_before: bool) -> Doubt | None:
    if not is_before and re.match(r"oops\b|sorry\W*$", sentence):
        return Doubt.SECOND_THOUGHT
    if _is_courtesy(sentence):
        return None
    clauses = [_without_harmless(clause) for clause in _clauses(sentence) if not _COURTESY.fullmatch(clause)]
    said = [clause.removesuffix("?").split() for clause in clauses]
    words = [word for clause in said for word in clause]
    is_about_software = not _SOFTWARE.isdisjoint(words)

    guards = _DOUBTFUL if is_about_software else _DOUBTFUL + _DOUBTFUL_UNLESS_ABOUT_SOFTWARE
    for doubt, phrases in guards:
        if any(phrases.search(clause) for clause in clauses):
            return doubt
    if is_before and "THREAD" in words:
        return Doubt.ANOTHER_THREAD
    if any(map((_POINTS_FORWARD if is_before else _POINTS_BACK).search, clauses)):
        return Doubt.EXAMPLE
    if "?" in sentence and not _ASKS_THE_REPORTER.match(sentence):
        return Doubt.QUESTION
    if any(map(_is_order, said)):
        return Doubt.FURTHER_REQUEST
    return None if _is_plain(said, is_about_software) else Doubt.UNPLACED


def _without_harmless(clause: str) -> str:
    for phrase in _HARMLESS:
        clause = phrase.sub(" HARMLESS", clause).strip()
    return clause


def _without_openers(words: list[str]) -> list[str]:
    start = next((index for index, word in enumerate(words) if word not in _OPENERS), len(words))
    return words[start:]


def _is_finite(word: str) -> bool:
    return word in _AUXILIARIES or word == "HARMLESS" or word in _VERBS or word.endswith(("ed", "s"))


def _is_statement(words: list[str]) -> bool:
    """A subject and a verb, or a verb whose subject is left out, as in "looks like a regression"."""
    words = _without_openers(words)
    if not words:
        return False
    if words[0] in _AUXILIARIES or words[0] == "HARMLESS" or (words[0] in _VERBS and words[0] not in _BARE_VERBS):
        return True
    if words[0] in _PREPOSITIONS:  # "On Windows it hangs"
        return any(word in _SUBJECTS and _is_finite(verb) for word, verb in pairwise(words))
    return any(map(_is_finite, words[1:])) or (words[0] in ("i", "we", "you", "they") and len(words) > 1)


def _is_order(words: list[str]) -> bool:
    """Such as "explain the crash", which starts like "test fails on main"."""
    words = _without_openers(words)
    if not words or words[0] not in _ORDERS:
        return False
    return len(words) == 1 or not _is_finite(words[1])


def _is_plain(clauses: list[list[str]], is_about_software: bool) -> bool:
    """A statement may hold words of the trade that no list has. A fragment shows too little for that."""
    words = [word for clause in clauses for word in clause]
    if any(word in _FOREIGN or not re.fullmatch(r"[\w'+-]+", word, re.ASCII) for word in words):
        return False
    if _unknown(words) > 0.75 * len(words):
        return False
    if is_about_software or "HARMLESS" in words:
        return all(_is_statement(clause) or _unknown(clause) <= max(1, len(clause) / 2) for clause in clauses)
    if all(map(_is_statement, filter(_without_openers, clauses))):
        return True
    is_about_the_work = any(word in _WORK or word in _ADJECTIVES for word in words)
    return is_about_the_work and words[0] not in _PREPOSITIONS and _unknown(words) <= len(words) / 2


def _unknown(words: list[str]) -> int:
    return sum(word not in _KNOWN and word.rpartition("-")[2] not in _KNOWN for word in words)
