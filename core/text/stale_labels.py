"""Recognises the labels by which projects tell a stale bot to leave a thread alone."""

import re
import unicodedata

_NEGATING = "no|not|non|dont|donot|wont|cant|cannot|un|without"
_EXEMPTING = (
    r"never|anti|prevent\w*|bypass\w*|disabl\w+|exempt\w*|ignor\w+|skip\w*|avoid|exclud\w+|except"
    "|suppress(?:ed)?|block|stop|paused?|override|optout|opt out|immune|immunity|proof|protect(?:ed|ion)?|resistant"
    "|safe|free|off|false|keep|whitelist(?:ed)?|allowlist(?:ed)?"
)
_STALE = r"stal(?:e|ed|ing|eness)(?:bot|able)?"
_HAS_STALE = re.compile(rf"\b{_STALE}\b")
_EXEMPTS = re.compile(
    rf"\b(?:{_EXEMPTING})\b"
    # A plain negation counts only before the word or at the very end: `stale: no response` gives a reason.
    rf"|\b(?:{_NEGATING})\b(?! (?:response|reply|activity|update)).*\b{_STALE}\b|\b(?:{_NEGATING})$"
)
# Words that were written without a space between them, as in `nostale` or `staleproof`.
_JOINED = re.compile(rf"\b({_NEGATING}|{_EXEMPTING})?({_STALE})(\w*)")


def exempts_from_stale(label: str) -> bool:
    """Whether it has a word for stale and one that negates or exempts, as `stale/never` and `nostale` do."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", label))
    text = re.sub("['’]", "", text.casefold())
    words = " ".join(re.findall(r"[^\W_]+", text))
    words = " ".join(_JOINED.sub(r"\1 \2 \3", words).split())
    return bool(_HAS_STALE.search(words) and _EXEMPTS.search(words))
