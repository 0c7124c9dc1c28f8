"""Putting any text into a post: as code, as plain words, or cut to size. `inert.py` is for text that stays Markdown."""

import re
from collections.abc import Collection, Iterator
from itertools import count

from core.text.bots import INDENTED_COMMAND_SIGN, SLASH_COMMAND, bare_orders, orders_to_bots
from core.text.inbound import without_invisible
from core.text.markdown import Edit, Span, TooComplex, edited, elements, normalized, spans

CUT_NOTICE = "\n\n*(Cut here: the rest is too long to post.)*"
BREAK = "\u200b"  # a zero-width space: the words look the same, and neither GitHub nor a bot reacts to them

LONGEST_RUN = 20  # of backticks in a code span. A longer one is broken up
NOT_TEXT = ("code", "link", "autolink", "tag", "unclosed")  # the kinds of span that are markup within a block

FILLED_LINE = re.compile(r"^(?=.)", re.M)


def cut(markdown: str, limit: int) -> str:
    """At most `limit` UTF-8 bytes, with the cut announced and no code left open. Inert text stays inert."""
    if byte_size(markdown) <= limit:
        return markdown
    text = normalized(markdown)
    if byte_size(text) <= limit:
        return text
    room = limit - byte_size(CUT_NOTICE)
    try:
        paragraph_end = text.find("\n\n", limit)  # nothing after it bears on the cut
        found = spans(text[: paragraph_end + 1] if paragraph_end >= 0 else text)
        while room > 0:
            result = _closed(text[: _cut_point(text, room, found)]) + CUT_NOTICE
            if byte_size(result) <= limit:
                return result
            room -= byte_size(result) - limit
    except TooComplex:
        return as_code(text, limit)
    return _head(CUT_NOTICE.lstrip(), limit)


def code(text: str) -> str:
    """A code span on one line that shows any name."""
    text = _without_orders(_one_line(text)) or " "
    if "`" not in text:
        return f"`{text}`"
    # GitHub takes no more than 80 backticks for a marker, so the shortest one that is free is used.
    text = _with_short_runs(text, LONGEST_RUN)
    taken = {len(run) for run in re.findall("`+", text)}
    marker = "`" * next(length for length in count(1) if length not in taken)
    return f"{marker} {text} {marker}"


def fence(text: str, language: str = "") -> str:
    """A code block to post: the text cannot leave it, and commands no bot that reads the raw comment."""
    text = normalized(text)
    block = exact_fence(_without_orders(edited(text, list(bare_order_breaks(text)))), language)
    # Markdown takes a fence's own indent off each line of its code.
    return FILLED_LINE.sub(" ", block) if SLASH_COMMAND.search(block) else block


def quoted_log(text: str) -> str:
    """Nobody copies a log to run it, so its slash commands are broken too, even for a bot that trims each line."""
    return fence(INDENTED_COMMAND_SIGN.sub(rf"\g<0>{BREAK}", normalized(text)))


def exact_fence(text: str, language: str = "") -> str:
    """A code block that the text cannot leave, for a model to read."""
    text = normalized(text).removesuffix("\n")
    # GitHub counts a fence's marker only up to 255, so a longer run in the text could close any fence.
    text = _with_short_runs(text, 200)
    longest = max((len(run) for run in re.findall("`+", text)), default=0)
    marker = "`" * max(longest + 1, 3)
    language = re.sub(r"[^A-Za-z0-9_+#.-]", "", language)
    return f"{marker}{language}\n{text}\n{marker}"


def plain(text: str) -> str:
    """One line that renders as just this text, in a table cell or a link's text too."""
    text = " ".join(_one_line(text).split())
    # Break up mentions, references, addresses and emoji codes.
    text = re.sub(r"@(?=\S)|#(?=\d)|:(?=//|[\w+-]+:)|www(?=\.)|\bgh(?=-\d)", rf"\g<0>{BREAK}", text, flags=re.I)
    # Escape Markdown's punctuation, and then a number that would start a list.
    text = re.sub(r"[\\`*_\[\]<>&|~$]|^[#+=:-]|#$|(?<=\])[(:]|!$", r"\\\g<0>", text)
    text = re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)
    return BREAK + text if text.startswith("/") or SLASH_COMMAND.match(text) else text


def _with_short_runs(text: str, longest: int) -> str:
    """The text with each longer run of backticks broken up."""
    run = "`" * longest
    return re.sub(f"{run}(?=`)", run + BREAK, text)


def _without_orders(text: str) -> str:
    return edited(text, [(at, at + 1, "@" + BREAK) for at in orders_to_bots(text)])


def bare_order_breaks(text: str, allowed: Collection[str] = ()) -> Iterator[Edit]:
    """The break goes inside the first word, since some bots look for their order anywhere in a line."""
    for at, order in bare_orders(text).items():
        if order not in allowed:
            yield at, at + 1, text[at] + BREAK


def fence_end(source: str, span: Span) -> Iterator[Edit]:
    """Close a fence that is still open at the end of the text."""
    if span.kind == "fence" and span.detail and len(source) - span.end <= 1:
        yield span.end, len(source), "\n" + span.detail


def _closed(head: str) -> str:
    """The start of a text, with any fence or `<details>` that the cut left open closed."""
    found = spans(head)
    head = edited(head, [edit for span in found for edit in fence_end(head, span)])
    for name, _, closing in elements(head, found):
        if name == "details" and closing is None:
            head += "\n\n</details>"
    return head


def _cut_point(text: str, room: int, found: list[Span]) -> int:
    """Half a name, address or code span could be a live one, so the cut falls between lines or words."""
    end = len(_head(text, room))
    near = max(end - 400, 0)
    line_end = text.rfind("\n", near, end + 1)
    space = text.rfind(" ", near, end + 1)
    if line_end > end // 2:
        end = line_end
    elif space > 0:
        end = space
    elif live := re.search(r"@|https?://", text[near:end], re.I):
        end = near + live.start()
    cut_through = [span.start for span in found if span.kind in NOT_TEXT and span.start < end < span.end]
    return min(cut_through, default=end)


def as_code(text: str, limit: int) -> str:
    """What cannot be read safely is shown whole, as code."""
    block = fence(_head(text, limit))
    if byte_size(block) <= limit:
        return block
    markup = byte_size(block) - byte_size(_head(text, limit))
    room = limit - byte_size(CUT_NOTICE) - markup
    return fence(_head(text, room)) + CUT_NOTICE if room > 0 else _head(CUT_NOTICE.lstrip(), limit)


def _one_line(text: str) -> str:
    return without_invisible(" ".join(normalized(text).splitlines())).strip()


def _head(text: str, size: int) -> str:
    """As much of the text's start as fits in `size` bytes."""
    size = max(size, 0)
    return text[:size].encode()[:size].decode(errors="ignore")


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))
