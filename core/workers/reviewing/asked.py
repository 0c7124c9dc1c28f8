"""Whether a request's words ask for a review, of which pull request, and with what in mind.

This only opens the way. The evaluator still judges the review itself against the whole request.
"""

import hashlib
import re
from dataclasses import dataclass

from core.domain.request import Request
from core.text.references import named_numbers
from core.workers.routing.wording import ORDER, clauses_of, plain

GENERAL = "general"
SECURITY = "security"

_CUE = re.compile(
    r"\b(?:(?:re-?)?review(?:ing)?|ptal|(?:a|another|second|quick) (?:look|pass)|once-over"
    r"|(?:give|leave|post)(?: \w+){0,2} feedback|check (?:this|the|my) (?:pr|pull request|diff|changes?)$"
    # The same in some other languages.
    r"|revis(?:a|ar|e|ão|ión)|revue|relis|relire|(?:über)?prüfen?|reviewen|ревью|проверь(?:те)?"
    # These mean a review only where the clause goes on to point at the change.
    r"|(?:audit|critique|proofread|(?:look|go|read) (?:it |this )?(?:over|through)"
    r"|(?:check|scan|inspect|examine|look at)(?=.{0,60} for ))"
    r"(?:(?<=it over)|(?<=this over)"
    r"|(?=.{0,80}(?:\b(?:this(?! repo| project)|it|these|pr|pull|changes?|diff)\b|#\d))))\b"
    r"|レビュー|审查|评审|審查|리뷰"
)
# Before the word, and with no "but" between: "don't review", "ask her to review".
_NOT_OURS_TO_DO = re.compile(
    r"\b(?:don'?t|do not|never|no|without|skip|request|ask(?! you\b)|assign|dismiss|ready for)\b(?!.{0,80} but )"
)
# Just before it, where it names some review: "your review". But "I'd like your review" asks for one.
_ANOTHER_REVIEW = re.compile(
    r"\b(?:the|your|this|that|his|her|their|last|earlier|after|in|under|needs)[ -](?:code |security )?$"
)
_WANTED = re.compile(r"\b(?:(?:'d like|would like|want|get) your|do the) (?:code |security )?$")
# Just after it: "review comments", "a review from her".
_NOT_AFTER = re.compile(r" (?:comments?|threads?|feedback|requests?|by|from(?! scratch| you\b))\b")
_PRIVATELY = re.compile(
    r"\b(?:privately|in private|confidentially|in confidence|not (?:in public|publicly)"
    r"|private (?:security |code )?(?:review|audit)"
    r"|keep (?:it|this|that|them|(?:the|your|any) (?:findings|results?|review|report)) (?:private|confidential)"
    r"|(?:don'?t|do not|never|without) (?:(?:post|publish|disclose|share)(?:ing)?|disclosing|sharing)"
    r"(?: \w+){0,3} (?:publicly|in public|here)"
    # The same in the other languages in which a review can be asked for.
    r"|e[nm] privado|de (?:forma|manera|modo) privad[ao]|privadamente|confidencialmente|en privé|confidentiellement"
    r"|vertraulich|nicht öffentlich|privat|приватно|конфиденциально|не публично)\b"
    r"|非公開|内密|私下|保密|不要?公[开開]|비공개"
)
# These may as well speak of the code: "check that the field stays private".
_PERHAPS_PRIVATELY = re.compile(r"\b(?:confidential|(?:keep|stay)s? (?:\w+ ){0,3}private)\b")
_SECURITY = re.compile(
    r"\b(?:secur|insecur|vulnerab|vulns?\b|exploit|injection|xss|csrf|ssrf|cve\b|seguri|sécurité|sicherheit|безопасн)"
    r"|セキュリティ|安全|보안"
)
# What is said beside a request for a review, and gives it no focus.
_SINCE = re.compile(r"\b(?:since|now that|after(?=.{0,80}\b(?:push|rebas|updat|fix|chang|commit|edit|review))) .*")
_A_WISH = re.compile(r"\W*(?:(?:please|and|also) )*(?:focus|concentrate|check|look|make sure|verify|pay|watch|how)\b")
_NEWS = re.compile(r"\b(?:pushed|updated|fixed|addressed|rebased|resolved|done|ready)\b")
_OTHER_ORDER = re.compile(rf"{ORDER.pattern}|fix\b")
_AFRESH = re.compile(r"\b(?:from scratch|afresh|in full|full|whole|entire|everything)\b")
_REFERENCE = re.compile(r"[\w./-]{0,200}#\d+|https?://\S+")
# Words that name the pull request or its changes, and so give a review no focus of its own.
_NO_FOCUS = re.compile(
    r"this|that|it|these|the|my|our|a|an|of|at|on|to|do|give|have|take|get|i|we|me|us|you|your|can|could|like|for|here"
    r"|now|one|please|thanks|pr|pull|request|code|diff|patch|changes?|commits?|push|new|latest|what|changed|\d+"
    r"|quick|from|scratch|afresh|in|full|whole|entire|thing|everything|again|another|second|once|more|time"
    r"|problems?|issues?|bugs?|faults?|mistakes?|any|mind|would|d|want|ask|run"
)


@dataclass(frozen=True)
class Asked:
    number: int  # of the pull request
    focus: str  # GENERAL, SECURITY, or a digest of other words. A review carries on from the last with the same focus.
    afresh: bool  # it is to cover everything, even what an earlier review did
    is_all: bool  # the request asks for nothing else


def asked_review(request: Request) -> Asked | None:
    """None also for a review that may not be meant for the thread."""
    text = plain(request.text)
    if _PRIVATELY.search(text) or _PERHAPS_PRIVATELY.search(text):
        return None
    clauses = clauses_of(text)
    for clause in clauses:
        cue = _CUE.search(clause)
        if cue is None or not _is_an_order(clause[: cue.start()], clause[cue.end() :]):
            continue
        number = _number(request, clause)
        if number is None:
            return None
        telling = _telling_words(clause)
        is_all = len(clauses) == 1 and all(_SECURITY.match(word) for word in telling)
        focus = SECURITY if _SECURITY.search(text) else _focus(clauses)
        return Asked(number, focus, afresh=bool(_AFRESH.search(clause)), is_all=is_all)
    return None


def _is_an_order(before: str, after: str) -> bool:
    """By the rest of the clause, on either side of the word for a review."""
    if _NOT_OURS_TO_DO.search(before) or _NOT_AFTER.match(after):
        return False
    return bool(_WANTED.search(before)) or not _ANOTHER_REVIEW.search(before)


def asks_for_privacy(request: Request) -> bool:
    """Whether a request says that the findings of a review, or any about security, are not for the thread."""
    text = plain(request.text)
    if _SECURITY.search(text):
        return bool(_PRIVATELY.search(text) or _PERHAPS_PRIVATELY.search(text))
    return bool(_PRIVATELY.search(text) and _CUE.search(text))


def _number(request: Request, clause: str) -> int | None:
    """The pull request that the clause names, unless it also says "this", or else the request's own."""
    own = request.number if request.thread and request.thread.kind == "pull" else None
    named = named_numbers(clause, request.repository.name)
    if own and (own in named or re.search(r"\b(?:this|it|these)\b", clause)):
        return own
    if not named and not own:
        named = named_numbers(request.text, request.repository.name)
    return min(named, default=own)


def _telling_words(clause: str) -> list[str]:
    words = re.findall(r"\w+", _CUE.sub(" ", _REFERENCE.sub(" ", clause)))
    return sorted({word for word in words if not _NO_FOCUS.fullmatch(word)})


def _focus(clauses: list[str]) -> str:
    """A review that is wrongly taken for a new one only costs more, so all words count but news and other orders."""
    parts = [_SINCE.sub("", clause) for clause in clauses]
    telling = _telling_words(" ".join(filter(_may_give_a_focus, parts)))
    return hashlib.sha256(" ".join(telling).encode()).hexdigest()[:12] if telling else GENERAL


def _may_give_a_focus(clause: str) -> bool:
    if _CUE.search(clause) or _A_WISH.match(clause):
        return True
    return not (_NEWS.search(clause) or _OTHER_ORDER.match(clause))
