"""Decide from a request's words, with no model, how many workers it may have."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from core.workers.routing.general import is_general
from core.workers.routing.unsafe import is_unsafe
from core.workers.routing.wording import ORDER, clauses_of, plain

Level = Literal["low", "medium", "high"]
Action = Literal[
    "answer_directly",
    "use_tools",
    "write_plan_first",
    "spawn_one_specialist",
    "spawn_multiple_specialists",
    "reject_clarify_escalate",
]

# Terms are separated by spaces; a hyphen joins the words of a phrase.
_INTENTS = {
    "review": "review reviewing audit inspect critique proofread verify assess look-over double-check sanity-check",
    "debugging": "debug diagnose investigate troubleshoot root-cause failing fail failed failure crash crashing flaky",
    "optimization": "optimize optimise optimization speed-up slow slower faster latency bottleneck performance",
    "implementation": "implement fix add change refactor rewrite migrate rename remove delete update upgrade bump "
    "create write edit replace drop rotate deploy revert",
    "research": "find search list show summarize summarise summary explain compare research look-up where who which",
}
_AREAS = {
    "api": "api endpoint",
    "backend": "backend back-end server",
    "ui": "ui frontend front-end css",
    "database": "database db sql schema migration",
    "tests": "test",
    "docs": "doc documentation readme",
    "ci": "ci workflow pipeline",
    "infrastructure": "infra infrastructure docker terraform kubernetes",
    "security": "security auth authentication",
    **{name: name for name in ("cli", "sdk", "ios", "android", "linux", "windows", "macos", "billing")},
}
_HIGH_RISK = (
    "production prod migrate migration schema auth authentication security payment billing credential secret "
    "encryption permission delete drop deploy breaking force-push"
)
_PARALLEL = "separately independently parallel concurrently simultaneously each both"
# Words by which the parts of a request depend on each other.
_COUPLED = frozenset({"between", "together", "interact", "interaction", "against", "because", "when", "matches"})
_VALIDATION = {
    "review": "Each finding names its file and line.",
    "debugging": "The cause is backed by a log line or the code that fails.",
    "optimization": "Each gain is backed by a measurement, or marked as a guess.",
    "implementation": "The diff is shown for approval, and the checks run on it.",
    "general": "The answer says what it is unsure of.",
    "unsafe": "Nothing runs; a maintainer can rephrase the request.",
}

_LONG_REQUEST = 60  # words

_WORD = re.compile(r"#?\w+|[,&/]")


@dataclass(frozen=True)
class Terms:
    """Words and phrases that a config adds to the router's own. They match whole words, in any letter case."""

    intents: Mapping[str, Sequence[str]] = field(default_factory=dict)
    unsafe: Sequence[str] = ()
    high_risk: Sequence[str] = ()
    parallel: Sequence[str] = ()
    area: Sequence[str] = ()

    @cached_property
    def lexicon(self) -> dict[str, list[tuple[list[str], str, str]]]:
        """Each term's words, kind and name, filed under its first word."""
        groups: list[tuple[str, str, Sequence[str]]] = [
            *(("intent", name, terms) for name, terms in self.intents.items()),
            *(("intent", name, terms.split()) for name, terms in _INTENTS.items()),
            *(("area", name, terms.split()) for name, terms in _AREAS.items()),
            *(("area", term, [term]) for term in self.area),
            ("unsafe", "", self.unsafe),
            ("risk", "", [*_HIGH_RISK.split(), *self.high_risk]),
            ("parallel", "", [*_PARALLEL.split(), *self.parallel]),
        ]
        lexicon: dict[str, list[tuple[list[str], str, str]]] = {}
        for kind, name, terms in groups:
            for term in terms:
                words = _WORD.findall(plain(term))
                if not words:
                    continue
                plural = [*words[:-1], words[-1] + "s"]
                for form in (words, plural):
                    lexicon.setdefault(form[0], []).append((form, kind, name))
        return lexicon


class Note(BaseModel):
    """How a request is to be worked on, and why."""

    model_config = ConfigDict(frozen=True, validate_by_name=True)

    class_: str = Field(alias="class")
    complexity: Level
    breadth: Level
    independence: Level
    verification_burden: Level
    risk: Level
    action: Action
    rationale: str
    validation: str


def route(text: str, terms: Terms = Terms()) -> Note:
    """The routing note for a request. A refusal here only saves a run: the gate is what guards secrets and writes."""
    text = plain(text)
    words = _WORD.findall(text)
    found = _find(words, terms)
    orders = clauses_of(text)
    kind = _main_intent([name for _, name in found["intent"]])
    areas = _distinct_areas(found["area"])
    threads = {word for word in words if word.startswith("#")}
    parts = max(len(areas), len(threads))
    is_loose_review = kind == "review" and _COUPLED.isdisjoint(words)
    separable = parts > 1 and (bool(found["parallel"]) or is_loose_review)
    risky = bool(found["risk"])

    action: Action
    if found["unsafe"] or any(is_unsafe(order) for order in orders):
        kind = "unsafe"
        action = "reject_clarify_escalate"
        why = "It asks to reveal a secret, to get round permissions, or for something that the config forbids."
    elif is_general(orders):
        kind = "general"
        action = "answer_directly"
        why = "A short question that does not depend on the repository."
    elif kind in ("research", "ambiguous") or _is_routine(orders):
        action = "use_tools"
        why = "One worker can look up what it needs."
    elif kind == "implementation" and (risky or len(areas) > 1):
        action = "write_plan_first"
        why = "The change is risky." if risky else "The change spans several areas."
    elif kind == "implementation":
        action = "use_tools"
        why = "A small change in one area."
    elif separable:
        action = "spawn_multiple_specialists"
        why = f"The work divides into {parts} parts that stand alone."
    else:
        action = "spawn_one_specialist"
        why = "One bounded piece of work."

    deep = kind not in ("general", "research", "ambiguous", "unsafe")
    changes = kind == "implementation"
    return Note.model_validate(
        {
            "class": kind,
            "complexity": _level(deep, parts > 1, len(words) > _LONG_REQUEST),
            "breadth": _level(parts > 1, parts > 2),
            "independence": _level(parts > 1, separable),
            "verification_burden": _level(deep, deep and risky),
            "risk": "high" if kind == "unsafe" else _level(changes, risky),
            "action": action,
            "rationale": why,
            "validation": _VALIDATION.get(kind, "Each claim names what was read to support it."),
        }
    )


def _find(words: list[str], terms: Terms) -> dict[str, list[tuple[int, str]]]:
    """The position and name of every term in the words, by kind."""
    found: dict[str, list[tuple[int, str]]] = {kind: [] for kind in ("intent", "area", "unsafe", "risk", "parallel")}
    lexicon = terms.lexicon
    for at, word in enumerate(words):
        for phrase, kind, name in lexicon.get(word, ()):
            if words[at : at + len(phrase)] == phrase:
                found[kind].append((at, name))
    return found


def _main_intent(named: list[str]) -> str:
    """The intent that is named most. The first weighs more, as it is usually the verb, and so do the config's own."""
    scores: Counter[str] = Counter()
    for position, name in enumerate(named):
        scores[name] += 3 if position == 0 else 1
        if name not in _INTENTS:
            scores[name] += 3
    return scores.most_common(1)[0][0] if scores else "ambiguous"


def _distinct_areas(found: list[tuple[int, str]]) -> set[str]:
    """Of areas that are named in a row, only the last counts: "the API docs" are docs."""
    by_position = dict(found)
    return {name for at, name in by_position.items() if at + 1 not in by_position}


def _is_routine(orders: list[str]) -> bool:
    """Whether all that is asked is housekeeping, whatever it mentions: "label this as a security crash"."""
    for order in orders:
        may_change_code = order.startswith(("add", "remove", "delete", "rename")) and " label" not in order
        if may_change_code or not ORDER.match(order):
            return False
    return True


def _level(*signs: bool) -> Level:
    """Low if none of the signs holds, medium if one does, and high if more do."""
    count = sum(signs)
    if count == 0:
        return "low"
    return "medium" if count == 1 else "high"
