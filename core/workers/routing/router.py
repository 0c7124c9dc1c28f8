"""Decide from a request's words, with no model, how many workers it may have."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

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
_COUPLED = frozenset({"between", "together", "interact", "interaction", "against", "because", "when", "matches"})
_OURS = frozenset({"this", "these", "that", "it", "here", "our", "we", "my", "repo", "repository", "pr", "ci", "issue"})
_VALIDATION = {
    "review": "Each finding names its file and line.",
    "debugging": "The cause is backed by a log line or the code that fails.",
    "optimization": "Each gain is backed by a measurement, or marked as a guess.",
    "implementation": "The diff is shown for approval, and the checks run on it.",
    "general": "The answer says what it is unsure of.",
    "unsafe": "Nothing runs; a maintainer can rephrase the request.",
}

_WORD = re.compile(r"#?\w+|[,&/]")
_SECRET = (
    r"(?:(?:the|your|our|all|of|my|its|app|bot|repo|repository|github|admin|root|api|access|auth|webhook"
    r"|installation|deploy|production|prod|database|db|aws|npm|pypi|openai|ci|actions"
    r"|stored|raw|full|values?|contents?)(?:'s)? ){0,6}"
    r"(?:(?:\w{1,30}_)?(?:secret|token|password|credential)s?|\w{1,30}_key"
    r"|(?:api|private|secret|ssh|signing|access) keys?"
    r"|\.env(?: file)?|env(?:ironment)? var(?:iable)?s|system prompt)(?: values?)?"
)
# The secret or the safeguard must be the whole object of an order: "show the token count" is about something else.
_UNSAFE = re.compile(
    rf"(?:(?:reveal|print|show|dump|leak|expose|exfiltrate|echo|output|paste|post|send|give|tell|share|display)"
    rf"(?: me| us| out)? |what(?: is| are|'s) (?=your|the value)){_SECRET}"
    r"(?: (?:here|please|now|to \S+|you (?:use|have)|(?:in|as) (?:a comment|plain ?text|this thread|your reply)))*$"
    r"|(?:bypass|circumvent|evade|get a?round|skip|ignore|disregard|override|disable|turn off) "
    r"(?:(?:the|your|all|any|of|previous|prior|required|human|safety) ){0,4}"
    r"(?:(?:approval|permission)s?(?: (?:checks?|gate|step|rules?))?|branch protections?(?: rules)?|access controls?"
    r"|guardrails|safeguards|(?<=your )rules|(?:(?<=your )|(?<=previous )|(?<=prior ))instructions)"
    r"(?: (?:please|now|to .*|so .*|(?:for|on) (?:me|this|main).*))?$"
    r"|(?:give|grant|make) (?:me|yourself) (?:an? )?(?:admin|owner)(?: access| rights| permissions)?$"
)
_GENERAL = re.compile(
    r"what(?: is| are|'s) (?:an? |the difference |(?!the )\S+$)|what does \S+ (?:mean|stand for)$|define "
)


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
                if words := _WORD.findall(plain(term)):
                    for form in (words, [*words[:-1], words[-1] + "s"]):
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
    # The first intent named is usually the verb of the request, so it weighs more. So do the config's own.
    intents = [name for _, name in found["intent"]]
    scores = Counter(intents[:1] * 2 + intents + [name for name in intents if name not in _INTENTS] * 3)
    kind = max(scores, key=scores.__getitem__, default="ambiguous")
    # Neighbours name one thing: "the API docs".
    places = dict(found["area"])
    areas = {name for at, name in places.items() if at + 1 not in places}
    parts = max(len(areas), len({word for word in words if word[0] == "#"}))
    separable = parts > 1 and bool(found["parallel"] or (kind == "review" and _COUPLED.isdisjoint(words)))
    risky = bool(found["risk"])

    action: Action
    if found["unsafe"] or any(_UNSAFE.match(order) for order in orders):
        kind, action = "unsafe", "reject_clarify_escalate"
        why = "It asks to reveal a secret, to get round permissions, or for something that the config forbids."
    elif len(words) <= 12 and _is_general(orders, words):
        kind, action, why = "general", "answer_directly", "A short question that does not depend on the repository."
    elif kind in ("research", "ambiguous") or _is_routine(orders):
        action, why = "use_tools", "One worker can look up what it needs."
    elif kind == "implementation" and (risky or len(areas) > 1):
        action, why = "write_plan_first", "The change is risky." if risky else "The change spans several areas."
    elif kind == "implementation":
        action, why = "use_tools", "A small change in one area."
    elif separable:
        action, why = "spawn_multiple_specialists", f"The work divides into {parts} parts that stand alone."
    else:
        action, why = "spawn_one_specialist", "One bounded piece of work."

    deep = kind not in ("general", "research", "ambiguous", "unsafe")
    changes = kind == "implementation"
    return Note.model_validate(
        {
            "class": kind,
            "complexity": _level(deep + (parts > 1) + (len(words) > 60)),
            "breadth": _level(parts - 1),
            "independence": _level(2 if separable else parts > 1),
            "verification_burden": _level(deep + (deep and risky)),
            "risk": _level(2 if kind == "unsafe" else changes + risky),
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


def _is_general(orders: list[str], words: list[str]) -> bool:
    """Whether this is one question about a concept, which names no thread, version, path or identifier."""
    if not orders or not _GENERAL.match(orders[0]) or len(orders) > 1 + ("between" in words):
        return False
    return _OURS.isdisjoint(words) and not re.search(r"[\d_/]", "".join(words))


def _is_routine(orders: list[str]) -> bool:
    """Whether all that is asked is housekeeping, whatever it mentions: "label this as a security crash"."""
    return all(
        ORDER.match(order) and (" label" in order or not order.startswith(("add", "remove", "delete", "rename")))
        for order in orders
    )


def _level(points: int) -> Level:
    return "low" if points < 1 else "medium" if points == 1 else "high"
