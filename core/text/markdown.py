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
MAX_ROUNDS = 6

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
Edit = tuple[int, int, str]

# As a browser reads raw HTML, which is far more forgiving than Markdown's own rule for tags.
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
    steps: int = 0
    text: str = ""
    offset: int = 0
    last_link_end: int = 0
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
    cursor = 0
    for index, token in enumerate(tokens):
        if token.type == "tr_close":
            end = (source.find("\n", cursor) + 1 or len(source) + 1) - 1
            if source[cursor:end].strip(" \t|>"):
                reading.spans.append(Span("surplus", cursor, end))
        if not token.map:
            continue
        first, last = token.map
        start, end = starts[first], starts[last] - 1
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
    yield from ((name, span, None) for name, left in opened.items() for span in left)


def edited(source: str, edits: Iterable[Edit]) -> str:
    """The source with each range replaced. Of edits that overlap, the earlier and longer one's text is used."""
    pieces, done = [], 0
    for start, end, text in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            pieces += [source[done:start], text]
        done = max(done, end)
    joined = [""]
    for piece in filter(None, [*pieces, source[done:]]):
        # Two runs of backticks that came to touch would read as one, and turn code inside out.
        joined.append(" " + piece if piece[0] == "`" and joined[-1].endswith("`") else piece)
    return "".join(joined)


def settled(text: str, clean: Callable[[str], str]) -> str:
    """Clean until nothing changes, since taking one thing out can join what is left into another."""
    for _ in range(MAX_ROUNDS):
        before, text = text, normalized(clean(text))
        if text == before:
            return text
    raise TooComplex


def _locate(content: str, source: str, starts: list[int], first: int) -> tuple[int, str]:
    """Where a block's content starts, and the source from there with quote markers and indents blanked."""
    pieces, begin, done = [], -1, 0
    for number, line in enumerate(content.split("\n"), first):
        if line := line.strip(" \t"):
            at = source.rindex(line, starts[number], starts[number + 1])
            if begin < 0:
                begin = done = at
            pieces += [source[done:at].replace(">", " "), line]
            done = at + len(line)
    return max(begin, 0), "".join(pieces)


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
        start, count = state.pos, len(state.tokens)
        reading: _Reading = state.env["reading"]
        # A pasted log is full of brackets that never close. Where no link can end, they are not nesting.
        if (kind in ("link", "image") and start > reading.last_link_end) or not rule(state, silent):
            return False
        made = next((token for token in state.tokens[count:] if token.type != "text"), None)
        if made and state.src is reading.text:
            inner = start
            if kind in ("link", "image"):
                inner = state.md.helpers.parseLinkLabel(state, start + (kind == "image"))
            detail = made.content if kind == "code" else str(made.attrs.get("href", made.attrs.get("src", "")))
            reading.spend(len(detail) // 10)  # one long definition can be referred to many times
            at = reading.offset
            reading.spans.append(Span(kind, at + start, at + state.pos, at + inner, detail))
        return True

    return record


def _count_inline(state: StateInline, silent: bool) -> bool:
    state.env["reading"].spend(1)
    # At its own limit the parser would stop looking, and pass what is left as plain text.
    if state.level >= MAX_DEPTH:
        raise TooComplex
    return False


def _count_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    state.env["reading"].spend(1)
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
        rules, last = state.md.block.ruler.getRules("blockquote"), line
        for following in range(line + 1, end):
            if state.isEmpty(following):
                continue
            if not state.is_code_block(following) and (
                following > last + 1 or any(rule(state, following, end, True) for rule in rules)
            ):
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
_PARSER.block.ruler.before("table", "count", _count_block, {"alt": _INTERRUPTS})
_PARSER.block.ruler.before("reference", "footnote", _footnote, {"alt": _INTERRUPTS})
_PARSER.block.ruler.before("html_block", "lone_tag", _lone_tag, {"alt": ["blockquote"]})
_PARSER.inline.ruler.before("text", "count", _count_inline)
_PARSER.inline.ruler.at("backticks", _recording("code", rules_inline.backtick))
_PARSER.inline.ruler.at("link", _recording("link", rules_inline.link))
_PARSER.inline.ruler.at("image", _recording("image", rules_inline.image))
_PARSER.inline.ruler.at("autolink", _recording("autolink", rules_inline.autolink))
_PARSER.inline.ruler.at("html_inline", _recording("tag", rules_inline.html_inline))
# Stopping only where a rule above can start lets prose and pasted logs pass in long strides.
_PARSER.inline.terminator_re = re.compile(r"[\\`\[\]<]|!(?=\[)")
