"""Whether a sentence is more like the plain or the unsure ones in `examples.toml`: naive Bayes over words and pairs.

No list of words foresees "The sticker on my laptop has a slogan". Counting takes a moment, so nothing is trained ahead.
"""

import re
import tomllib
from collections import Counter
from functools import cache
from importlib.resources import files
from itertools import pairwise
from math import log, sqrt
from typing import Literal

from core.text.remarks.sentences import Sentence, sentences_of

Side = Literal["before", "after"]  # of the command

_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")
_POINTERS = {"this", "that", "it"}  # before a command "this" often means the command, and after it "that" does
_SMOOTHING = 0.5


def unsureness(sentence: Sentence, side: Side) -> float:
    """Above 0 it is more like the unsure examples, below 0 like the plain ones. Most lie between -3 and 3."""
    weights = _weights()
    features = _features(sentence, side)
    return sum(weights.get(feature, 0) for feature in features) / sqrt(len(features))


def is_known(word: str) -> bool:
    """Whether an example holds the word. They are enough English to tell it from another language."""
    return _ENDING.sub("", word) in _weights()


def _features(sentence: Sentence, side: Side) -> set[str]:
    stems = [_ENDING.sub("", word) for word in sentence.words]
    pairs = [f"{first} {second}" for first, second in pairwise(["^", *stems, "$"])]
    by_side = [f"{side}: {feature}" for feature in (pairs[0], pairs[-1], *_POINTERS.intersection(stems))]
    return {*stems, *pairs, *by_side}


@cache
def _weights() -> dict[str, float]:
    """For each feature, the log of how much likelier it is in an unsure example than in a plain one."""
    examples = tomllib.loads(files(__package__).joinpath("examples.toml").read_text("utf-8"))
    plain = _count(examples["plain"])
    unsure = _count(examples["unsure"])
    balance = log(plain.total() / unsure.total())
    return {
        feature: log((unsure[feature] + _SMOOTHING) / (plain[feature] + _SMOOTHING)) + balance
        for feature in plain.keys() | unsure.keys()
    }


def _count(examples: dict[Side, str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for side, lines in examples.items():
        for sentence in sentences_of(lines.replace("\n", "\n\n")):
            counts.update(_features(sentence, side))
    return counts
