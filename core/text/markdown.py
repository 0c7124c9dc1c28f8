"""Where each piece of Markdown stands in its source, so that a text can be edited and otherwise left as typed."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.html_re import HTML_OPEN_CLOSE_TAG_STR
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

MAX_DEPTH = 40  # a quote is one level, a list two
MAX_STEPS = 60_000  # of the parser, for one text; 65,536 characters of ordinary Markdown take a few thousand
MAX_ROUNDS = 6  # of cleaning one text

Kind = Literal[
    "prose",  # a paragraph, heading or table cell, with the inline spans inside it
    "html_block",
    "quote",
    "fence",
    "indented",
    "definition",
    "footnote",
    "surplus",  # table cells beyond the header's count, which are not rendered
    "code",
    "link",
    "image",
    "autolink",
    "tag",  # also a comment or a declaration
    "unclosed",  # a tag or comment that runs on past its block
]
Edit = tuple[int, int, str]  # a start, an end, and the text that replaces what lies between

# A comment or a tag as a browser reads it, which is far more forgiving than Markdown's own rule.
# A named group takes part only if it is never closed.
_RAW_TAG = re.compile(
    r"""<!--(?:-?>|.*?-->|(?P<comment>.*))|<[!?/a-zA-Z](?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*+(?:>|(?P<tag>))""", re.S
)
_TAG_NAME = re.compile(r"<(/?)([a-zA-Z][^\s/>]*)")
_LONE_TAG = re.compile(HTML_OPEN_CLOSE_TAG_STR + r"[ \t]*$")
# markdown-it lets a no-break space end the tag that opens an HTML block. GitHub does not.
_ODD_SPACE = re.compile(r"(>[ \t]*+|</?\w++)[^\S \t\n\f\v]")
_FOOTNOTE = re.compile(r"\[\^[^\]\s]{1,200}\]:")


class TooComplex(Exception):
    """The text is nested too deeply, or holds too much markup, to be read quickly."""


class Span(NamedTuple):
    """`source[start:end]`. `inner` is where a link's text ends or a fence's marker starts."""

    kind: Kind
    start: int
    end: int
    inner: int = 0
    detail: str = ""  # a link's target, a code span's text, or the line that an open fence lacks


@dataclass
class _Reading:
    """The state of one parse, which the parser's rules reach through its `env`."""

    steps: int = 0  # the work done so far
    text: str = ""  # of the block that is being read
    offset: int = 0  # where that text starts in the source
    last_link_end: int = 0  # the last place in that text where a link's text could end
    spans: list[Span] = field(default_factory=list)

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise TooComplex


def normalized(text: str) -> str:
    """The text with LF line ends, and without what UTF-8 or a parser cannot hold."""
    text = text.encode(errors="replace").decode().lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


def spans(source: str) -> list[Span]:
    """The spans of a normalized text in order, outer ones first."""
    source = _ODD_SPACE.sub("\\1\ufffd", source)
    reading = _Reading()
    reading.spend(source.count("\n"))
    env = {"reading": reading}
    lines = source.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    tokens: list[Token] = []
    _PARSER.block.parse(source.removesuffix("\n") + "\n", _PARSER, env, tokens)
    reading.spend(len(tokens) // 3)
    cursor = 0  # in a table's row, the end of the last cell that was found
    for index, token in enumerate(tokens):
        if token.type == "tr_close":
            end = _line_end(source, cursor)
            if source[cursor:end].strip(" \t|>"):
                reading.spans.append(Span("surplus", cursor, end))
        if not token.map:
            continue
        first, last = token.map
        start = starts[first]
        end = starts[last] - 1
        if token.type == "tr_open":
            cursor = start
        elif token.type == "fence":
            reading.spans.append(_fence(token, source, start, end))
        elif token.type in _BLOCKS:
            reading.spans.append(Span(_BLOCKS[token.type], start, end))
        elif token.type == "html_block":
            reading.offset, reading.text = _locate(token.content, source, starts, first)
            _read_html(reading)
        elif token.type == "inline" and token.content:
            if tokens[index - 1].tag in ("th", "td"):
                reading.text = token.content.replace("|", "\\|")
                reading.offset = source.index(reading.text, cursor)
                cursor = reading.offset + len(reading.text)
            else:
                reading.offset, reading.text = _locate(token.content, source, starts, first)
            reading.spans.append(Span("prose", reading.offset, reading.offset + len(reading.text)))
            reading.last_link_end = reading.text.rfind("]" if env.get("references") else "](")
            _PARSER.inline.tokenize(StateInline(reading.text, _PARSER, env, []))
    return sorted(reading.spans, key=lambda span: (span.start, -span.end))


def raw_tags(html: str, offset: int = 0) -> Iterator[Span]:
    for tag in _RAW_TAG.finditer(html):
        yield Span("unclosed" if tag.lastgroup else "tag", offset + tag.start(), offset + tag.end())


def tag_name(source: str, span: Span) -> tuple[str, bool]:
    """A tag's name in lower case (empty for a comment), and whether it is a closing tag."""
    found = _TAG_NAME.match(source, span.start, span.end)
    return (found[2].lower(), bool(found[1])) if found else ("", False)


def elements(source: str, found: Iterable[Span]) -> Iterator[tuple[str, Span, Span | None]]:
    """Each opening tag with its name and the tag that closes it, if one does."""
    opened: dict[str, list[Span]] = {}
    for span in found:
        if span.kind == "tag":
            name, closes = tag_name(source, span)
            if name and not closes:
                opened.setdefault(name, []).append(span)
            elif opened.get(name):
                yield name, opened[name].pop(), span
    for name, never_closed in opened.items():
        for span in never_closed:
            yield name, span, None


def edited(source: str, edits: Iterable[Edit]) -> str:
    """The source with each range replaced. Of edits that overlap, the earlier and longer one's text is used."""
    pieces = []
    done = 0
    for start, end, text in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            pieces += [source[done:start], text]
        done = max(done, end)
    joined = [""]
    for piece in filter(None, [*pieces, source[done:]]):
        # Two runs of backticks that came to touch would read as one, and turn code inside out.
        if piece.startswith("`") and joined[-1].endswith("`"):
            joined.append(" ")
        joined.append(piece)
    return "".join(joined)


def settled(text: str, clean: Callable[[str], str]) -> str:
    """Clean until nothing changes, since taking one thing out can join what is left into another."""
    for _ in range(MAX_ROUNDS):
        cleaned = normalized(clean(text))
        if cleaned == text:
            return text
        text = cleaned
    raise TooComplex


def _line_end(source: str, position: int) -> int:
    end = source.find("\n", position)
    return end if end >= 0 else len(source)


def _locate(content: str, source: str, starts: list[int], first: int) -> tuple[int, str]:
    """Where a block's content starts, and the source from there with quote markers and indents blanked."""
    pieces: list[str] = []
    begin = done = 0
    for number, line in enumerate(content.split("\n"), first):
        line = line.strip(" \t")
        if not line:
            continue
        at = source.rindex(line, starts[number], starts[number + 1])
        if not pieces:
            begin = done = at
        pieces += [source[done:at].replace(">", " "), line]
        done = at + len(line)
    return begin, "".join(pieces)


def _fence(token: Token, source: str, start: int, end: int) -> Span:
    marker = source.index(token.markup, start)
    closed = source.count("\n", start, end) > token.content.count("\n")
    margin = re.sub(r"[^>\t]", " ", source[start:marker])
    return Span("fence", start, end, marker, "" if closed else margin + token.markup)


def _read_html(reading: _Reading) -> None:
    reading.spans.append(Span("html_block", reading.offset, reading.offset + len(reading.text)))
    for tag in raw_tags(reading.text, reading.offset):
        reading.spend(1)
        reading.spans.append(tag)


def _recording(kind: Kind, rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """markdown-it keeps no positions for inline tokens, so its rules are watched as they consume the text."""

    def record(state: StateInline, silent: bool) -> bool:
        start = state.pos
        earlier_tokens = len(state.tokens)
        reading: _Reading = state.env["reading"]
        # A pasted log is full of brackets that never close. Where no link can end, they must not count as nesting.
        if kind in ("link", "image") and start > reading.last_link_end:
            return False
        if not rule(state, silent):
            return False
        made = next((token for token in state.tokens[earlier_tokens:] if token.type != "text"), None)
        # An image's description is parsed as a text of its own, whose positions are not the block's.
        if made and state.src is reading.text:
            inner = start
            if kind in ("link", "image"):
                bracket = start + 1 if kind == "image" else start
                inner = state.md.helpers.parseLinkLabel(state, bracket)
            detail = made.content if kind == "code" else str(made.attrs.get("href", made.attrs.get("src", "")))
            reading.spend(len(detail) // 10)  # one long definition can be referred to many times
            offset = reading.offset
            reading.spans.append(Span(kind, offset + start, offset + state.pos, offset + inner, detail))
        return True

    return record


def _count_step(state: StateInline | StateBlock, *_: object) -> bool:
    """A rule that matches nothing. It runs before the others, to keep the parser within MAX_STEPS and MAX_DEPTH."""
    state.env["reading"].spend(1)
    # At its own limit the parser would stop looking, and pass what is left as plain text.
    if state.level >= MAX_DEPTH:
        raise TooComplex
    return False


def _lone_tag(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """On GitHub, a tag alone on its line starts an HTML block under a table, as it does under a quote."""
    text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
    return silent and not state.is_code_block(line) and bool(_LONE_TAG.match(text))


def _footnote(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """GitHub's footnote definition, which markdown-it would take for a paragraph followed by indented code."""
    if state.is_code_block(line) or not _FOOTNOTE.match(state.src, state.bMarks[line] + state.tShift[line]):
        return False
    if not silent:
        block_openers = state.md.block.ruler.getRules("blockquote")
        last = line
        for following in range(line + 1, end):
            if state.isEmpty(following):
                continue
            # An indented line goes on with the footnote. Any other ends it, after a blank line or if it opens a block.
            if not state.is_code_block(following):
                after_blank = following > last + 1
                if after_blank or any(rule(state, following, end, True) for rule in block_openers):
                    break
            last = following
        state.line = last + 1
        state.push("footnote", "", 0).map = [line, state.line]
    return True


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # GitHub parses a link whatever its scheme

    def normalizeLink(self, url: str) -> str:
        return url


_BLOCKS: dict[str, Kind] = {
    "blockquote_open": "quote",
    "code_block": "indented",
    "definition": "definition",
    "footnote": "footnote",
}
_PARSER = _Parser("commonmark", {"maxNesting": MAX_DEPTH + 5, "inline_definitions": True}).enable("table")
_PARSER.disable(["emphasis", "entity"])
_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]
_PARSER.block.ruler.before("table", "count", _count_step, {"alt": _INTERRUPTS})
_PARSER.block.ruler.before("reference", "footnote", _footnote, {"alt": _INTERRUPTS})
_PARSER.block.ruler.before("html_block", "lone_tag", _lone_tag, {"alt": ["blockquote"]})
_PARSER.inline.ruler.before("text", "count", _count_step)
_PARSER.inline.ruler.at("backticks", _recording("code", rules_inline.backtick))
_PARSER.inline.ruler.at("link", _recording("link", rules_inline.link))
_PARSER.inline.ruler.at("image", _recording("image", rules_inline.image))
_PARSER.inline.ruler.at("autolink", _recording("autolink", rules_inline.autolink))
_PARSER.inline.ruler.at("html_inline", _recording("tag", rules_inline.html_inline))
# Stopping only where a rule above can start lets prose and pasted logs pass in long strides.
_PARSER.inline.terminator_re = re.compile(r"[\\`\[\]<]|!(?=\[)")
