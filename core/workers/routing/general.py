"""Short questions that can be answered without the repository."""

import re
from collections.abc import Sequence

SHORT = 14  # words

# Words that tie a question to this repository, or to what is going on in it.
_OURS = re.compile(
    r"\b(?:this|these|that|those|it|here|our|we|my|you|your|they|their|repo|repository|project|codebase|pr|issues?"
    r"|latest|current|currently|now|still|left|next|new|wrong|missing|broken|failing|blocking|happening|going|changed"
    r"|planned|needed|open|up)\b"
    r"|\bci\b(?!/cd)|[#@]\w|\bv\d|\d\.\d|_|\w\.\w|\w\(|(?<!\bci)/"  # a thread, person, version, identifier or path
)
# A question about a term: "what is a rebase", "what does LGTM mean", "define idempotent".
_ABOUT_A_TERM = re.compile(
    r"(?:what(?: is| are|'s)|explain(?: what)?) (?:an? |the (?:difference|meaning|point of an?|purpose of an?) )"
    r"|what(?: is| are|'s) (?!(?:the|in|on|at|for|to)\b)\S+(?: \S+){0,2}$"
    r"|what (?:does|do) (?!the )\S+(?: \S+){0,3} (?:mean|stand for)\b"
    r"|(?:when|why) (?:should|would) (?:i|one) use an? |how does an? .+ work$|define (?!an? |the )\S+(?: \S+)?$"
)
# Any other question is general if it is about a tool that everyone has, and speaks of no particular thing.
_QUESTION = re.compile(r"(?:what|how|when|why|is|are|does|can i|explain)\b")
_COMMON_TOOL = re.compile(
    r"\b(?:git|semver|semantic versioning|markdown|regex|regular expressions?|rebase|squash|cherry-pick|big-o"
    r"|in (?:python|javascript|typescript|rust|go|java|ruby|bash|sql|css|yaml|general))\b"
)
_PARTICULAR = re.compile(r"\bthe\b(?! (?:difference|last commit))")


def is_general(clauses: Sequence[str]) -> bool:
    """Whether these clauses are one short question about a concept."""
    text = " ".join(clauses)
    most_clauses = 2 if " between " in text else 1  # "the difference between X and Y" is cut at its "and"
    if not clauses or len(clauses) > most_clauses or len(text.split()) > SHORT or _OURS.search(text):
        return False
    if _ABOUT_A_TERM.match(text):
        return True
    return bool(_QUESTION.match(text) and _COMMON_TOOL.search(text)) and not _PARTICULAR.search(text)
