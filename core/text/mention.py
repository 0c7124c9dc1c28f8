"""Finds the words that a sender visibly wrote to the app."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from core.errors import Problem
from core.text.cmark import rendered
from core.text.inbound import BLOCK, IMAGE, OMITTED, SHOWN_TAGS, hidden, without_invisible
from core.text.mail import mail_furniture, start_of_mail_tail, without_sign_off
from core.text.markdown import MAX_DEPTH, Edit, Span, TooComplex, edited, elements, normalized, raw_tags, spans

MAX_CHARACTERS = 262_144  # GitHub's own limit is 65,536 four-byte characters

_NOT_OWN_TAGS = ("blockquote", "details", "pre")
_MUTING_TAGS = ("a", "code", "del", "kbd", "q", "s", "samp", "strike", "tt")
_TILDES = re.compile(r"(?<![~\\])~~?(?!~)")
_UNTICKED = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[ \].*", re.M)
_INDENTED_PROSE = re.compile(r"\s*[A-Za-z']+(?:,? [A-Za-z']+)+[,.:!?]?\s*")  # shown as code, but perhaps by accident
_ALERT = re.compile(r"\s*>\s*\[!\w+\]")
_QUOTE_RUNS_ON = re.compile(r"^[ \t]*>.*\n(?=[ \t]*[^>\s])", re.M)
_SUMMARY = re.compile(r"<summary>([^<\n]{1,200})</summary>")
# After the first, a mention within a sentence may be an argument, or part of a dictated text.
_STARTS_A_COMMAND = re.compile(r"(?:\n[-*+#\d.)\[\]xX \t]*|[.!?。！？,;(\[][)*_]*\s*|\b(?:and|then) )\Z")
# But it starts a command where it follows the last one with nothing between: "@app label bug @app assign me".
_AFTER_A_COMMAND = re.compile(
    r"(?!.*\b(?:(?:re-?)?title|rename)\b)(?!.*\b(?:to|from|by|of|for|with|as|and|tell|told|ask|use|ping|cc|about)\s*$)"
    r"""[\w /+#@:,.'"`-]*[\w"`] +""",
    re.I,
)
_LONGEST_COMMAND = 100  # characters, for that purpose
_DICTATION = r'.{0,200}?\b(?:comment|reply|respond|say)\b.{0,30}?(?P<text>["“][^"”]*|:(?!\s*["“])[\s\S]*)'
# Most requests are the mention and one line without markup, which needs no parser.
_PLAIN = re.compile(r"""@(?P<handle>[\w-]+) +(?P<request>[a-zA-Z/][\w ,.:;!?#@/'"+-]{0,2000})[\r\n]{0,9}""", re.A)
_HANDLE_MARK = "\0"  # no normalized text holds it
_PUNCTUATION = " \t\n.,:;!?"


@dataclass(frozen=True)
class Addressed:
    """All that the sender visibly wrote, without the app's handle."""

    text: str
    mentions: list[int]  # the places in `text` where the handle stood
    has_blocks: bool = False  # the comment also shows a quote or a code block, which no mail client added


def find_request(body: str, handle: str) -> Addressed | None:
    """None if the app was not visibly addressed."""
    handle = handle.lstrip("@").removesuffix("[bot]")
    count = body.lower().count(f"@{handle.lower()}")
    if count == 1 and (plain := _PLAIN.fullmatch(body)) and plain["handle"].lower() == handle.lower():
        return Addressed(plain["request"].rstrip(), [0])
    return _parsed_request(body, handle) if count else None


def with_quotes_ended(body: str) -> str:
    """With a blank line under each quote. Without one, GitHub shows the next line as part of the quote."""
    return _QUOTE_RUNS_ON.sub("\\g<0>\n", body)


def _parsed_request(body: str, handle: str) -> Addressed | None:
    mention = re.compile(
        rf"(?<![^\s(\[*_,;:>\"'\x80-\U0010ffff])(\*{{1,2}}|_{{1,2}}|)@{re.escape(handle)}(?:\[bot\])?+\1"
        r"(?![\w/@-]|\.\w)(?:[ \t]*(?:[,:，：!](?![\w+-]+:)|[-–—](?= )))?[ \t\xa0]*",
        re.I | re.A,
    )
    source = normalized(body)
    text, live = _own_words(source, handle)
    mentions = list(mention.finditer(live))
    if not mentions or not _are_shown(len(mentions), source, f"@{handle.lower()}"):
        return None
    last_word = len(text.rstrip(_PUNCTUATION))
    dictated = dictated_text(text, handle)
    edits = [(*mentions[0].span(), _HANDLE_MARK)]
    for last, found in pairwise(mentions):
        if found.start() in dictated:
            continue
        if found.end() >= last_word or _STARTS_A_COMMAND.search(text, max(found.start() - 60, 0), found.start()):
            edits.append((*found.span(), _HANDLE_MARK))
        elif _follows_a_command(text[last.end() : found.start()]):
            edits.append((*found.span(), f"\n{_HANDLE_MARK}"))
    marked = edited(text, edits)
    marked = "\n".join(line for line in marked.split("\n") if line.strip() != IMAGE)  # an attachment
    pieces = [without_invisible(piece) for piece in without_sign_off(marked).split(_HANDLE_MARK)]
    pieces[0] = pieces[0].lstrip()
    request = "".join(pieces).rstrip()
    if not request.strip(_PUNCTUATION):
        return Addressed("", [0])
    return Addressed(
        request, [min(place, len(request)) for place in accumulate(map(len, pieces[:-1]))], _has_blocks(source)
    )


def _follows_a_command(between: str) -> bool:
    """Whether the words between two mentions are one short order, which is complete without the second."""
    is_short = len(between) < _LONGEST_COMMAND and ". " not in between and between.count('"') % 2 == 0
    return is_short and _AFTER_A_COMMAND.fullmatch(between) is not None


def _own_words(source: str, handle: str) -> tuple[str, str]:
    """What the sender wrote, and a copy of the same length in which code, links and struck words are blanked."""
    found = _spans(source)
    left = edited(source, [*_not_own(source, found, handle), *hidden(source, found)])
    # Blanks are found anew in what is left. A block that only the dropping made must not hold a request either.
    if left != source:
        source = left
        found = _spans(left)
    muted = [(s.start, s.end) for s in found if s.kind in ("code", "link", "autolink", "fence", "quote", "tag")]
    muted += [
        (opening.start, closing.end if closing else len(source))
        for name, opening, closing in elements(source, found)
        if name in _MUTING_TAGS
    ]
    live = _blanked(source, muted)
    struck = [run for span in found if span.kind == "prose" for run in _struck(live, span)]
    return source, _blanked(live, struck + [line.span() for line in _UNTICKED.finditer(live)])


def _are_shown(count: int, source: str, name: str) -> bool:
    """Whether GitHub's renderer, which differs from our parser on odd texts, shows that many mentions as prose."""
    if not re.search(r"[<>\[`~|\t]|    ", source.lower().rpartition(name)[0]):
        return True  # nothing before them could hide them
    page = rendered(source)
    found = list(raw_tags(page))
    muted = [(s.start, s.end if s.kind == "tag" else len(page)) for s in found]
    muted += [
        (opening.start, closing.end)
        for tag, opening, closing in elements(page, found)
        if closing and tag in _NOT_OWN_TAGS + _MUTING_TAGS
    ]
    return _blanked(page, muted).lower().count(name) >= count


def _has_blocks(source: str) -> bool:
    own_part = source[: start_of_mail_tail(source)]
    found = _spans(own_part)
    has_set_off_element = any(name in _NOT_OWN_TAGS for name, _, _ in elements(own_part, found))
    return has_set_off_element or any(span.kind in ("quote", "fence", "indented") for span in found)


def dictated_text(text: str, handle: str) -> range:
    """Where the text of a dictated comment stands, if there is one."""
    dictation = re.search(rf"@{re.escape(handle)}{_DICTATION}", text, re.I)
    return range(*dictation.span("text")) if dictation else range(0)


def _not_own(source: str, found: list[Span], handle: str) -> Iterator[Edit]:
    """The edits that take out code blocks, quotes, collapsed sections and what a mail client added."""
    # A block within a dictated comment is part of it, and the comment must not be posted without it.
    dictated = dictated_text(source, handle)
    blocks = [(span.start, span.end) for span in found if span.kind in ("fence", "indented", "footnote")]
    for start, end in blocks:
        if start in dictated:
            yield start, end, OMITTED
        elif _INDENTED_PROSE.fullmatch(source, start, end):
            yield start, end, f"{source[start:end].strip()}\n"
        elif source[max(start - 9, 0) : start].rstrip().endswith(":"):
            yield start, end, f"{BLOCK}\n"  # or the colon would come to introduce the mention below
        else:
            yield start, end, ""
    quoted_to = 0
    for span in found:
        if span.kind == "quote" and span.start >= quoted_to:
            quoted_to = span.end
            quote = source[span.start : span.end]
            # A line typed straight under a quote is rendered as part of it, but may be a second thought.
            is_lazy = any(line.strip()[:1] not in ("", ">") for line in quote.split("\n")[1:])
            may_be_own = is_lazy or _ALERT.match(quote) or span.start in dictated
            yield span.start, span.end, OMITTED if may_be_own else ""
    for name, opening, closing in elements(source, found):
        if name in _NOT_OWN_TAGS and closing:
            summary = _SUMMARY.search(source, opening.end, closing.start) if name == "details" else None
            is_shown = summary is not None and not source[opening.end : summary.start()].strip()
            yield opening.start, closing.end, f"\n{summary[1]}.\n" if summary and is_shown else "\n"
        elif name in _NOT_OWN_TAGS:
            yield opening.start, len(source), OMITTED
        elif not closing and name != "img" and not SHOWN_TAGS.fullmatch(name):
            # No HTML was meant by `Vec<String>`, or by "close <number>", which is not "close".
            typed = source[opening.start : opening.end]
            yield opening.start, opening.end, typed if typed[1:-1].isalnum() else OMITTED
    unseen = [(span.start, span.end) for span in found if span.kind in ("code", "tag")]
    yield from mail_furniture(_blanked(source, blocks + unseen), handle)


def _struck(text: str, block: Span) -> Iterator[tuple[int, int]]:
    opened: dict[str, list[int]] = {"~": [], "~~": []}
    for run in _TILDES.finditer(text, block.start, block.end):
        if opened[run[0]] and not text[run.start() - 1].isspace():
            yield opened[run[0]].pop(), run.end()
        elif text[run.end() : run.end() + 1].strip():
            opened[run[0]].append(run.start())


def _blanked(text: str, ranges: list[tuple[int, int]]) -> str:
    pieces = []
    done = 0
    for start, end in sorted(ranges):
        if end > done:
            pieces += [text[done:start], "\0" * (end - max(start, done))]
            done = end
    return "".join(pieces) + text[done:]


def _spans(source: str) -> list[Span]:
    try:
        if len(source) > MAX_CHARACTERS:
            raise TooComplex
        return spans(source)
    except TooComplex:
        raise Problem(
            "REQUEST_TOO_LARGE",
            f"The comment is too large to read: it has more than {MAX_CHARACTERS:,} characters, more than "
            f"{MAX_DEPTH} levels of nesting, or tens of thousands of pieces of markup.",
            "Post the request in a short comment of its own.",
        ) from None
