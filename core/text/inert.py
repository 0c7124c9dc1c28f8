"""Markdown made safe: it notifies no stranger, commands no bot, loads nothing and links only where it may."""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from core.text.bots import COMMAND_SIGN, SLASH_COMMAND, orders_to_bots
from core.text.inbound import ENTITY, SHOWN_TAGS, destination
from core.text.markdown import Edit, Span, TooComplex, edited, elements, normalized, settled, spans, tag_name
from core.text.outbound import (
    BREAK,
    FILLED_LINE,
    LONGEST_RUN,
    NOT_TEXT,
    as_code,
    bare_order_breaks,
    byte_size,
    code,
    cut,
    fence_end,
)

# Words that GitHub or a bot acts on: a URL, `owner/repo#12`, an email or `repo@sha`, a mention, a slash command.
_LIVE = re.compile(
    r"""(?P<url>(?:(?:https?|ftp)://|(?<![a-z0-9])www\.)[^\s<\0]*)
      | (?<![a-z0-9])(?P<reference>[a-z0-9][\w-]{0,50}+/[\w.-]{1,100}+\#\d+)
      | (?<![a-z0-9])(?P<address>[a-z0-9][\w.+/-]{0,100}+@(?:[0-9a-f]{7,40}\b|[\w-]*+\.[\w.-]*[a-z]))
      | (?P<mention>(?<![a-z0-9])@[a-z0-9][\w-]*+/?|@(?=[\w-]*\.[\w.-]*[a-z]))
      | ^[^\S\n]*"""
    rf"(?P<slash>{COMMAND_SIGN})",
    re.I | re.X | re.M | re.A,
)
# The start of code, a tag or a link that our parser found incomplete. It is escaped, in case GitHub's reads it as
# complete. The first alternative only passes over what is escaped already.
_STRAY = re.compile(r"\\[!-/:-@\[-`{-~]|(`|<(?=[^\s=\d-])|<(?=[^\s<>]*@)|(?<=\])[(:])")
# A backslash escape or an entity.
_ENCODED = re.compile(rf"\\[!-/:-@\[-`{{-~]|{ENTITY.pattern}")
# Characters that reorder text, and tag characters.
_UNSEEN = re.compile("[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e0fff]+")
_WEB_OR_MAIL = re.compile("https?://|mailto:", re.I)
_CLOSING_QUOTES = re.compile('["”»]')  # they end a dictated text, and are no part of an address before them
# A fence whose language GitHub draws as a picture, or has an entity in it and so could be one of those.
_DRAWING = re.compile(r"(?:`++|~++)[ \t]*+(mermaid|geojson|topojson|stl|[^\s&]*+&\S*)", re.I)


def inert(
    markdown: str, *, repo_url: str, people: Collection[str] = (), links: Collection[str] = (), limit: int = 60_000
) -> str:
    """The Markdown, safe to post and at most `limit` bytes long.

    Only `people` stay mentioned. Outside the repository only `links` stay live, and only letter for letter.
    """
    cleaner = _Cleaner(repo_url.rstrip("/").lower(), {name.lstrip("@").lower() for name in people}, set(links))
    text = normalized(markdown)
    try:
        clean = settled(cut(text, max(2 * limit, 70_000)), cleaner.clean)
        result = clean
        room = limit
        while byte_size(result) > limit:
            result = settled(cut(clean, room), cleaner.clean)
            room -= byte_size(result) - limit  # cleaning what was cut can make it longer again
    except TooComplex:
        return as_code(text, limit)
    return result


def links_in(markdown: str) -> set[str]:
    """All that GitHub would link in a text: addresses, e-mail addresses and references such as `owner/repo#12`."""
    source = normalized(markdown)
    try:
        found = spans(source)
    except TooComplex:
        return set()
    links = {span.detail for span in found if span.kind in ("link", "autolink") and _WEB_OR_MAIL.match(span.detail)}
    text = _with_markup_blanked(source, found)
    for span in found:
        if span.kind == "prose":
            shown, _ = _decoded(_CLOSING_QUOTES.sub(" ", text[span.start : span.end]), 0)
            for live in _LIVE.finditer(shown):
                if live["url"]:
                    links.add(trimmed_url(live["url"]))
                elif live["reference"] or live["address"]:
                    links.add(live[0])
    return links


@dataclass(frozen=True)
class _Cleaner:
    repo_url: str
    people: set[str]
    links: set[str]

    @cached_property
    def destinations(self) -> set[str]:
        return {destination(link) for link in self.links}

    def clean(self, source: str) -> str:
        found = spans(source)
        edits = [*self._markup(source, found), *_tags(source, found), *bare_order_breaks(source, self.people)]
        for at, bot in orders_to_bots(source).items():
            if bot not in self.people:
                edits.append((at, at + 1, "@" + BREAK))
        text = _with_markup_blanked(source, found)
        for span in found:
            if span.kind in ("prose", "html_block"):
                edits += self._words(source, text[span.start : span.end], span)
        return edited(source, edits)

    def _markup(self, source: str, found: list[Span]) -> Iterator[Edit]:
        for span in found:
            start = span.start
            end = span.end
            match span.kind:
                case "definition":
                    yield start, end, ""
                case "surplus":
                    yield start, end, " |"
                case "footnote":
                    bracket = source.index("[", start)
                    yield bracket, bracket + 1, "\\["
                case "link" if self._may_link(span.detail):
                    yield span.inner, end, destination(span.detail)
                case "link" | "image":
                    opening = source.index("[", start) + 1
                    shown = _address(span.detail)
                    if source[opening : span.inner].strip() in ("", span.detail):
                        yield start, end, shown
                    else:
                        yield start, opening, ""
                        yield span.inner, end, f" ({shown})" if shown else ""
                case "autolink" if not self._may_link(span.detail):
                    yield start, end, _address(source[start + 1 : end - 1])
                case "code" if "\n" in source[start:end] or source.startswith("`" * (LONGEST_RUN + 2), start):
                    yield start, end, code(re.sub(r"\s+", " ", span.detail))
                case "fence":
                    if drawing := _DRAWING.match(source, span.inner):  # rendered as a picture, with links of its own
                        yield *drawing.span(1), "text"
                    yield from _fence_indent(source, span)
                    yield from fence_end(source, span)

    def _words(self, source: str, text: str, block: Span) -> Iterator[Edit]:
        """The edits that keep one block's words from notifying, linking or commanding."""
        at = block.start
        is_prose = block.kind == "prose"
        for run in _UNSEEN.finditer(text):
            yield at + run.start(), at + run.end(), ""
        if is_prose:
            yield from _escaped_strays(text, at)
        shown, places = _decoded(text, at)
        for live in _LIVE.finditer(shown):
            kind = live.lastgroup or ""
            words = trimmed_url(live[kind]) if kind == "url" else live[kind]
            start = places[live.start(kind)]
            end = places[live.start(kind) + len(words)]
            if kind == "slash":
                yield start, end, BREAK + words
            elif kind == "mention":
                if words[1:].lower().rstrip("_") not in self.people:
                    yield start, places[live.start() + 1], "@" + BREAK
            elif not self._stays(live, words, source[start : min(places[live.end()] + 1, block.end)]):
                yield start, end, _address(words) if is_prose else _broken(words)

    def _stays(self, live: re.Match[str], words: str, typed: str) -> bool:
        """Whether the words may stay a link. `typed` is their source, and the character after it."""
        if words in self.links and not live["url"]:
            return typed.startswith(words)
        if live["reference"]:
            return self.repo_url.endswith("/" + words.partition("#")[0].lower())
        # GitHub extends a bare address up to the next space, over any code, entity or markup that touches it.
        is_whole = typed.removeprefix(live[0]) in ("", " ", "\t", "\n", "<", "]")
        if words in self.links and not re.search(r"[`\[\]\\]", words):
            return is_whole
        may_hold_another = re.search(r"[@`\[\]]|.www\.|/.*://", words)  # a mention, markup or a second address
        return is_whole and not may_hold_another and self._is_inside(words)

    def _may_link(self, url: str) -> bool:
        """The text is cleaned until it no longer changes, so a link is also met as an earlier pass has escaped it."""
        return destination(url) in self.destinations or self._is_inside(url)

    def _is_inside(self, url: str) -> bool:
        # A browser drops spaces, reads `\` as `/` and follows `..`, any of which could lead out of the repository.
        if re.search(r"[\x00-\x20\\]", url) or re.search(r"(?:^|/)\.\.?(?:$|[/?#])|\\", unquote(url)):
            return False
        beginnings = tuple(self.repo_url + end for end in "/#?")
        return url.startswith("#") or (url.lower() + "/").startswith(beginnings)


def _with_markup_blanked(source: str, found: list[Span]) -> str:
    """The source with NULs in place of code, tags and link targets. What is left of a block is what readers see."""
    blanks = []
    for span in found:
        if span.kind == "link":
            blanks += [(span.start, span.start + 1), (span.inner, span.end)]
        elif span.kind in NOT_TEXT:
            blanks.append((span.start, span.end))
    return edited(source, [(start, end, "\0" * (end - start)) for start, end in blanks])


def _escaped_strays(text: str, offset: int) -> Iterator[Edit]:
    for stray in _STRAY.finditer(text):
        if character := stray[1]:
            escaped = "&lt;" if character == "<" else "\\" + character
            yield offset + stray.start(), offset + stray.end(), escaped


def _tags(source: str, found: list[Span]) -> Iterator[Edit]:
    """Comments go. Formatting tags stay, bare, if they are paired. Any other tag is shown as the text that it is."""
    paired = {tag for _, opening, closing in elements(source, found) if closing for tag in (opening, closing)}
    for span in found:
        if span.kind in ("tag", "unclosed"):
            name, closes = tag_name(source, span)
            if span.kind == "tag" and source.startswith("<!--", span.start):
                yield span.start, span.end, ""
            elif span.kind == "tag" and SHOWN_TAGS.fullmatch(name) and (span in paired or name in ("br", "hr")):
                if source[span.start : span.end] != "<details open>":
                    yield span.start, span.end, f"</{name}>" if closes else f"<{name}>"
            else:
                yield span.start, span.end, source[span.start : span.end].replace("<", "&lt;")


def _decoded(text: str, offset: int) -> tuple[str, list[int]]:
    """The text with entities and escapes read, and where in the source each of its characters starts."""
    pieces: list[str] = []
    places: list[int] = []
    done = 0
    for found in _ENCODED.finditer(text):
        meant = found[0][1] if found[0][0] == "\\" else html.unescape(found[0])
        if len(meant) == 1:
            pieces += [text[done : found.start()], meant]
            places += range(offset + done, offset + found.start() + 1)
            done = found.end()
    return "".join(pieces) + text[done:], [*places, *range(offset + done, offset + len(text) + 1)]


def trimmed_url(url: str) -> str:
    """A bare address without the punctuation of the sentence around it."""
    trimmed = url.rstrip("?!.,:;*_~'\")")
    if trimmed.count("(") > trimmed.count(")") and url[len(trimmed) :].startswith(")"):
        return trimmed + ")"
    return url if trimmed.lower() in ("www", "") else trimmed


def _address(url: str) -> str:
    """The address as code, which is shown and not linked."""
    return code(url.replace("|", "%7C").replace("`", "%60")) if url else ""


def _broken(words: str) -> str:
    """An address that is broken up so that it is not linked. This is for raw HTML, where backticks make no code."""
    return re.sub(r"[@#:]|www", rf"\g<0>{BREAK}", html.escape(words, quote=False), flags=re.I)


def _fence_indent(source: str, span: Span) -> Iterator[Edit]:
    """Move slash commands off the start of their lines, by no more than the fence's indent, so the code is the same."""
    commands = [found.start() for found in SLASH_COMMAND.finditer(source, span.start, span.end)]
    margin = source[span.start : span.inner]
    if commands and margin:
        yield from ((at, at, margin) for at in commands)
    elif commands:
        lines = [found.start() for found in FILLED_LINE.finditer(source, span.start, span.end)]
        is_closed = not span.detail
        if is_closed and source[lines[-1]] == " ":
            lines.pop()  # with a fourth space, it would close the fence no longer
        yield from ((at, at, " ") for at in lines)
