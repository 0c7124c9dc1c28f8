"""What a report says that can lead to a file: words and phrases, names from the code, and paths."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from core.tools.locate.index import spaced

_TITLE_WEIGHT = 3  # a word of the body has 1
_LONGEST_TEXT = 20_000  # characters that are read, of the title and of the body
_MOST_PHRASES = 300
_MESSAGE_WORDS = 4  # in a row, by which a message is recognised although its values vary
_MOST_MESSAGE_PHRASES = 30

# Rare in code, where they would count as telling, and yet they say nothing about a report's subject.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about above actual actually after again all also am an and any anything are as at be because been before
        being behavior behaviour below both bug but by can cannot could describe description did do does doesn doing don
        each even example expect expected explain fix following for from get gets got had happen happened happens has
        have having he hello here hi how however i if in instead into is isn issue it its just know like look looks make
        may maybe me might more most much my need no not now of on one only or other our out please possible problem
        really reproduce same see seem seems should since so some something steps still such sure than thank thanks that
        the their them then there these they think this those though to too tried try trying up us use used using very
        want was way we well were what when where whether which while who why will with without work working works would
        you your""",
    )
)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_URL = re.compile(r"https?://\S+")
# A row of a list of installed versions: `zlib: 1.2.11`, `- Node version: v20.1`, `ssl: None`.
_VERSION_ROW = re.compile(r"^[ \t*|-]*+[\w .()/@*-]{1,40}[:=@| ][ =]*+(?:v?\d+\.\d[^\n]{0,80}|None\s*)$", re.MULTILINE)
# What a report's template adds: headings, and the captions of folded parts.
_HEADING = re.compile(r"^#{2,6} [^\n]*|<summary>[^\n]{0,200}</summary>", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")
_IDENTIFIER = re.compile(r"\b[^\W\d]\w{2,80}\b")
# Set in backticks, called, or reached through something else.
_USED_AS_CODE = re.compile(r"(?:`|\w\.|\)\.|::|->|\w#)(\w{3,80})\b|\b(\w{3,80})(?=\(|\.\w|::)")
_MESSAGE = re.compile(r"(?i:error|exception|warning|panic|fatal)\w{0,20}[:\]] ([^\n]{10,200})|\"([^\"\n]{15,200})\"")
# `src/app.py`, `C:\src\app.py`, `com.acme.App.run` or `acme::app`.
_PLACE = re.compile(r"(?<![\w-])[\w-]++(?:(?:[/\\]\.?|\.|::)[\w-]++)++")


@dataclass(frozen=True)
class Clues:
    """Each with its weight."""

    phrases: dict[str, float]  # of one word or more
    path_phrases: dict[str, float]  # those that a path may hold
    names: dict[str, float]
    places: list[str]


def clues_in(title: str, body: str) -> Clues:
    title = title[:_LONGEST_TEXT]
    body = _HIDDEN.sub(" ", body)[:_LONGEST_TEXT]
    places = list(dict.fromkeys(_PLACE.findall(f"{title}\n{body}")))
    body = _HEADING.sub("", _URL.sub(" ", body.replace("\r", "")))
    body = _VERSION_ROW.sub("", body)

    pairs = [" ".join(pair) for pair in pairwise(words_in(title)) if all(map(_is_telling, pair))]
    in_title = [*_terms(title), *pairs, *map(_as_phrase, _code_names(title))]
    phrases = _weighted(in_title, [*_terms(body), *_message_phrases(body)])
    names = _weighted(filter(_is_telling, _IDENTIFIER.findall(title)), _code_names(f"{title}\n{body}"))
    return Clues(phrases, dict.fromkeys(in_title, 1.0), names, places)


def _as_phrase(name: str) -> str:
    return " ".join(words_in(name))


def _weighted(in_title: Iterable[str], in_body: Iterable[str]) -> dict[str, float]:
    """Saying something again adds less each time. Only the heaviest are kept."""
    weights = {term: 1 + math.log(count) for term, count in Counter(in_body).items()}
    for term in dict.fromkeys(in_title):
        weights[term] = weights.get(term, 0) + _TITLE_WEIGHT
    heaviest = sorted(weights, key=lambda term: -weights[term])[:_MOST_PHRASES]
    return {term: weights[term] for term in heaviest}


def words_in(text: str) -> list[str]:
    return _WORD.findall(spaced(text).lower())


def _is_telling(word: str) -> bool:
    return len(word) > 1 and not word[0].isdigit() and word.lower() not in _FILLER


def _terms(text: str) -> Iterator[str]:
    """Single words, and each identifier of several words as a phrase."""
    yield from filter(_is_telling, words_in(text))
    for identifier in _IDENTIFIER.findall(text):
        words = words_in(identifier)
        if len(words) > 1:
            yield " ".join(words)


def _message_phrases(text: str) -> list[str]:
    """An error's message, or a quotation, may stand in the code word for word."""
    phrases = []
    for after_error, quoted in _MESSAGE.findall(text):
        message = after_error or quoted
        if message.count(" ") < _MESSAGE_WORDS - 1:
            continue
        words = words_in(message)
        phrases += [" ".join(words[at : at + _MESSAGE_WORDS]) for at in range(len(words) - _MESSAGE_WORDS + 1)]
    return list(dict.fromkeys(phrases))[:_MOST_MESSAGE_PHRASES]


def _code_names(text: str) -> list[str]:
    """Words that have an identifier's shape, or are used as one."""
    used = {before or after for before, after in _USED_AS_CODE.findall(text)}
    return [name for name in _IDENTIFIER.findall(text) if name in used or len(words_in(name)) > 1]
