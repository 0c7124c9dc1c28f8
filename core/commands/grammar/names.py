"""Tells names from other words: those of labels by the repository's own list, and others by their shape."""

import re

from core.commands.grammar.clause import AND, QUOTE, Clause, NoCommand
from core.text.label_names import matching, unknown

# One word after a verb, and yet no name.
NOT_A_NAME = re.compile(
    r"it|this|that|these|those|them|all|any(?:thing|way)?|every\w*|some\w*|no(?:t|ne|thing)?|never|me|an?|the|as|with"
    r"|labels?|tags?|issues?|prs?|here|later|soon|tomorrow|today|again|maybe|perhaps|if|when|please|pls|now|too|wrong"
    r"|missing|added|removed|changes|\w{3,}ly",
    re.I,
)
# Words that join a sentence, and so are no part of a name that is written without quotation marks.
_JOINING = re.compile(
    r"and|or|but|then|so|because|since|unless|until|once|after|before|while|only|instead|except|without|yet|first|both"
    r"|to|from|for|of|in|into|on|at|by|off|out|up|is|are|was|were|be|should|would|could|can|will|has|have|do|does|\w+n't"
    r"|i|we|you|he|she|they|him|her|us|my|our|your|his|their|its|what\w*|which\w*|who\w*|why|how|where|there"
    r"|anyone|anybody|nobody|other|another|same|right|correct|appropriate|proper|better|else|tonight|asap|twice|times"
)
# Words that tell how a thing went or what one thinks of it: "milestone reached", "retry worked", "title looks wrong".
VERDICT = re.compile(
    r"reached|achieved|completed?|done|finished|shipped|slipped|missed|met|hit|set|changed|moved|updated|fixed|closed"
    r"|passed|passes|failed|fails|worked|works|succeeded|helped|helps|broke|broken|approved|left|stuck"
    r"|required|needed|needs|wanted|welcome|looks?|seems?|sounds|good|great|fine|ok|okay|lgtm|bad|worse"
    r"|unknown|unclear|vague|misleading|confusing|outdated|overdue"
)
_UNKNOWN = re.compile(rf"{QUOTE}|[./]*\w[\w+#%./-]*(?:: ?\w[\w+#%./-]*)?")
_DECORATION = re.compile(r"^(?:[+~_]|(?:an?|the) )|_$", re.I)
_MATRIX = r"\((?=.*(?:\d|,|ubuntu|linux|windows|macos))[\w., -]+\)"  # the end of a job's name, and not an aside
_NAME_LIKE = re.compile(r"\w[\w+#./-]*(?: \w[\w-]*){0,2}")
_EMOJI = re.compile(r"(?<!\w):[\w+-]+:|[\u2190-\u2bff\U0001f000-\U0001faff]")
_DOUBT = re.compile("[🤔👎❌🚫⛔❓🙅]|:(?:thinking|-1|x|question):")


def is_ordinary_word(word: str) -> bool:
    """A capital makes a name of it: a milestone may well be called "Later"."""
    return word.islower() and any(words.fullmatch(word) for words in (NOT_A_NAME, _JOINING, VERDICT))


def proper_name(clause: Clause) -> str:
    """The milestone, type or job in the `name` slot. Whether it exists is for the tool to say."""
    typed = clause.slots["name"]
    name = clause.spelt_out(typed).strip()
    if re.fullmatch(QUOTE, typed) and name:
        return name
    is_plain = re.fullmatch(rf"\w[\w./+:-]*(?: (?:/ )?\w[\w./+:-]*)*(?: {_MATRIX})?", typed)
    if not is_plain or any(is_ordinary_word(word.strip("(),")) for word in typed.split()):
        raise NoCommand
    return name


def branch_name(clause: Clause) -> str:
    """The branch in the `word` slot."""
    word = clause.slots["word"]
    is_vague = is_ordinary_word(word.lower()) or re.fullmatch("old|new|merged|stale|branch|afterwards", word, re.I)
    if is_vague or not re.fullmatch(rf"{QUOTE}|\w[\w./+#@-]*", word):
        raise NoCommand
    return clause.spelt_out(word)


def label_names(clause: Clause, *, known_only: bool = False) -> list[str]:
    """The labels in the `names` slot. A name that is surely meant as one passes unknown, for the tool to report."""
    typed = clause.slots["names"]
    if known := _known(clause, typed):
        return [known]
    pieces = re.split(f"({AND}(?:as )?)", typed, flags=re.I)  # each name, followed by the joint after it
    names = []
    missing = []
    at = 0
    while at < len(pieces):
        known, end = _longest_known(clause, pieces, at)
        if known:
            names.append(known)
        else:
            # In "label bug and investigate", the last word is a further wish rather than a label.
            is_sure = not known_only and (len(pieces) == 1 or re.search(f"{QUOTE}|[:/]", pieces[at]) is not None)
            found = _names_in(clause, pieces[at], is_sure)
            names += found
            if not found:
                missing.append(pieces[at])
        at = end + 1
    if missing:
        raise NoCommand(unknown(missing[-1], clause.scene.labels()))
    return list(dict.fromkeys(names))


def _longest_known(clause: Clause, pieces: list[str], start: int) -> tuple[str | None, int]:
    """The label that starts at this piece, and where it ends. Its own name may hold a comma or an "and"."""
    for end in range(len(pieces), start, -2):
        if known := _known(clause, "".join(pieces[start:end])):
            return known, end
    return None, start + 1


def _names_in(clause: Clause, piece: str, is_sure: bool) -> list[str]:
    """Of words that are not one known label. Empty if they could be the name of a label that does not exist."""
    words = piece.split()
    is_slash_list = clause.text.startswith("/") and " " in piece and ":" not in piece
    if is_slash_list or re.fullmatch(f"{QUOTE}(?: {QUOTE})+", piece):
        return [_known(clause, word) or _unknown(clause, word, bool(re.match(QUOTE, word))) for word in words]
    if any(map(NOT_A_NAME.fullmatch, words)):
        raise NoCommand
    known = [name for word in words if (name := _known(clause, word))]
    if known and len(known) == len(words):
        return known  # "label bug docs"
    passes_unknown = is_sure and _UNKNOWN.fullmatch(piece)
    if not known and not passes_unknown and _NAME_LIKE.fullmatch(piece):
        return []
    return [_unknown(clause, piece, is_sure)]


def _known(clause: Clause, words: str) -> str | None:
    name = clause.spelt_out(words)
    found = matching(name, clause.scene.labels()) or matching(_DECORATION.sub("", name), clause.scene.labels())
    if found and found != [name]:
        # An emoji that is no part of the label says something of its own.
        is_remark = _DOUBT.search(words) or (_EMOJI.search(words) and not _EMOJI.search(found[0]))
        if is_remark or NOT_A_NAME.fullmatch(words):
            return None
    return found[0] if len(found) == 1 else name if found else None


def _unknown(clause: Clause, words: str, is_sure: bool) -> str:
    name = clause.spelt_out(words).strip()
    if not (is_sure and name and _UNKNOWN.fullmatch(words)) or NOT_A_NAME.fullmatch(words) or VERDICT.fullmatch(words):
        raise NoCommand
    return name
