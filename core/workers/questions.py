"""A worker's one question for the requester, or its reason for stopping. Nobody judges it, so it is kept harmless."""

import re

from core.run import Run
from core.store import actions
from core.store.messages import Message
from core.store.workers import LEAD
from core.text.inbound import without_invisible
from core.text.inert import inert
from core.text.outbound import plain
from core.text.secrets import redact
from core.workers.model_text import must_hold_words_back
from core.workers.routing.answer import wants_silence
from core.workers.routing.presets import Route

LONGEST = 400  # characters

_READ = 10 * LONGEST  # characters of a model's words that are looked at
# Models fill in an optional argument rather than leave it out.
_NOTHING = re.compile(r"\W*+(?:none|null|nil|n/?a|no|no questions?|nothing|false|undefined)?\W*+", re.IGNORECASE)
_LINK_TARGET = re.compile(r"(?<=\])\([^\s()]*\)")
_ADDRESS = re.compile(r"(?:\b[a-z][a-z0-9+.-]{0,20}://|\bwww\.)\S*", re.IGNORECASE)
_COMMIT = re.compile(r"([0-9a-f]{6})(?=[0-9a-f])", re.IGNORECASE)  # GitHub links seven such characters in a row


def asked(run: Run, words: object) -> list[Message]:
    """What the argument `question` of `finish` adds to the run's messages."""
    if not isinstance(words, str) or _NOTHING.fullmatch(words):
        return []
    if not _may_ask(run):
        return [Message("withheld", words, LEAD)]
    shown = harmless(words, run.request.repository.url)
    return [Message("question", shown, LEAD)] if shown else []


def in_closing(run: Run, route: Route, words: str) -> list[Message]:
    """Of closing words that nobody asked for: the question that they end in, or why nothing was proposed."""
    if not _may_ask(run) or route.wants_answer or route.warning or wants_silence(run.request.text):
        return []
    last_paragraph = words.strip().rpartition("\n\n")[2]
    if last_paragraph.endswith(("?", "？")):
        return asked(run, last_paragraph)
    has_proposed = any(not action.is_slip for action in run.journal.read(actions.of_run))
    return [] if has_proposed else asked(run, words)


def harmless(words: str, repo_url: str) -> str:
    """One short line of text that links to nothing, notifies nobody and commands no bot."""
    text = redact(without_invisible(words).replace("`", ""))[:_READ]
    text = _ADDRESS.sub("(link removed)", _LINK_TARGET.sub("", text))
    text = " ".join(text.split())
    if len(text) > LONGEST:
        text = text[: LONGEST - 1] + "…"
    return _COMMIT.sub("\\1\u200b", inert(plain(text), repo_url=repo_url)).strip()


def _may_ask(run: Run) -> bool:
    return not (run.request.is_automation or must_hold_words_back(run))
