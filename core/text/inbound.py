"""Text from GitHub as a model gets it: what a reader of the page sees, with code intact."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

from core.text.cmark import rendered
from core.text.markdown import Edit, Span, TooComplex, edited, elements, normalized, raw_tags, settled, spans, tag_name

IMAGE = "(image)"
BLOCK = "(code block)"
OMITTED = "(…)"  # marks where some of the sender's words may be missing, so that the rest is not read as a command
UNREADABLE = "(This text is left out: its Markdown is nested too deeply, or is too dense, to be read safely.)"

# Tags that GitHub renders and that say something without their attributes.
SHOWN_TAGS = re.compile(
    "b|blockquote|br|code|d[dlt]|del|details|div|em|h[1-6r]|i|ins|kbd|li|[ou]l|p|pre|q|s|samp|strike|strong|su[bp]"
    "|summary|table|tbody|tfoot|thead|t[dhrt]"
)
# Tags whose content a page does not show.
_HIDING_TAGS = re.compile("audio|iframe|math|noembed|noframes|noscript|object|rp|script|style|svg|template|video")
_HIDING_ATTRIBUTE = re.compile(r"\shidden[\s=/>]|display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_MAY_HIDE_AN_ELEMENT = re.compile(f"<(?:{_HIDING_TAGS.pattern})|hidden|display", re.I)
# In rendered HTML, the margin before a tag that opens a line of its own.
_BLOCK_START = re.compile(r"(?<!<br />\n)^[ \t]*(?=<)", re.M)
_IMAGE_TAG = re.compile(r"</?[iI][mM][gG](?![^\s/>])")

# Control, zero-width, direction, filler and tag characters.
_UNSEEN = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff"
)
# A run of those. Its group is what is kept: emoji and several scripts need a joiner or a selector after a letter.
_INVISIBLE = re.compile(f"(?=[{_UNSEEN}])(?:(?<=[^\x00-\x7f])(\ufe0f?[\u200c\u200d]?)|)[{_UNSEEN}]*")
ENTITY = re.compile(r"&(?:#[0-9]{1,20};?|#[xX][0-9a-fA-F]{1,20};?|[a-zA-Z][a-zA-Z0-9]{1,31};)")
# A fence's opening line. Its group is what follows the language's name, which no page shows.
_LANGUAGE = re.compile(r"(?:`+|~+)[ \t]*[\w+#.-]{0,30}([^\n]*)")
_MAY_HIDE = re.compile(r"[<\[|]|```|~~~")
_FOOTNOTE_MARK = re.compile(r"\[\^[^\[\]\s]+\]")


def visible(markdown: str) -> str:
    """The Markdown without what its rendered page hides."""
    source = normalized(markdown)
    parsed = lru_cache(1)(spans)  # the last round of cleaning parses the clean text, and that is used again below
    try:
        clean = settled(source, lambda text: _clean(text, parsed(text)))
        if not _MAY_HIDE.search(source):
            return clean
        # Our parser may read an odd text otherwise than GitHub's, so the result is checked against GitHub's renderer.
        page = _page_text(source)
        clean_page = page if clean == source else _page_text(clean)
        if _letters(page) == _letters(clean_page) == _letters(_without_markup(clean, parsed(clean))):
            return clean
        # They differ, so the page's own text is given, as an indented code block, which can hide nothing.
        shown = without_invisible(normalized(html.unescape(page))).strip()
        return "    " + shown.replace("\n", "\n    ")
    except TooComplex:
        return UNREADABLE


def without_invisible(text: str) -> str:
    """The text without control, zero-width, direction and tag characters."""
    return text if text.isascii() and text.isprintable() else _INVISIBLE.sub(r"\1", text)


def destination(url: str) -> str:
    """The end of an inline link to this address, with no title."""
    return "](" + re.sub(r"[\x00-\x20()<>\\`|\"]|&(?=#?\w+;)", lambda found: quote(found[0]), url) + ")"


def hidden(source: str, found: list[Span]) -> Iterator[Edit]:
    """The edits that take out what the page hides."""
    yield from _hidden_elements(source, found, {span.start for span in found if span.kind == "html_block"})
    for span in found:
        start = span.start
        end = span.end
        match span.kind:
            case "definition" | "footnote" | "surplus":
                yield start, end, ""
            case "unclosed":
                yield start, len(source), ""
            case "image":
                yield start, end, IMAGE
            case "link":
                shown = without_invisible(source[start + 1 : span.inner]).strip()
                if shown:
                    yield span.inner, end, destination(span.detail)
                else:
                    yield start, end, ""
            case "tag":
                yield start, end, _bare_tag(source, span)
            case "fence":
                opening = _LANGUAGE.match(source, span.inner)
                if opening and opening[1].strip():
                    yield opening.start(1), opening.end(1), ""


def _bare_tag(source: str, span: Span) -> str:
    """The tag without its attributes, or nothing if it means nothing without them."""
    name, closes = tag_name(source, span)
    if name == "img":
        return IMAGE
    if not SHOWN_TAGS.fullmatch(name):
        return ""
    return f"</{name}>" if closes else f"<{name}>"


def _clean(source: str, found: list[Span]) -> str:
    if footnotes := list(_cited_footnotes(source, found)):
        return edited(source, footnotes)
    return without_invisible(edited(source, [*hidden(source, found), *_invisible_entities(source, found)]))


def _page_text(source: str) -> str:
    """The text that GitHub shows, with its entities still encoded."""
    page = rendered(source)
    found = list(raw_tags(page))
    edits: list[Edit] = []
    for tag in found:
        if tag.kind == "unclosed":
            edits.append((tag.start, len(page), ""))
        else:
            edits.append((tag.start, tag.end, IMAGE if _IMAGE_TAG.match(page, tag.start) else ""))
    if _MAY_HIDE_AN_ELEMENT.search(page):
        edits += _hidden_elements(page, found, {margin.end() for margin in _BLOCK_START.finditer(page)})
    return edited(page, edits)


def _without_markup(clean: str, found: list[Span]) -> str:
    """A cleaned text without the markup that it keeps and a page does not show: link targets, tags and languages."""
    edits: list[Edit] = []
    for span in found:
        if span.kind == "link":
            edits.append((span.inner, span.end, ""))
        elif span.kind == "tag":
            edits.append((span.start, span.end, ""))
        elif span.kind == "fence" and (opening := _LANGUAGE.match(clean, span.inner)):
            edits.append((opening.start(), opening.end(), ""))
    return edited(clean, edits)


def _letters(text: str) -> str:
    """Only the letters, by which a text and its page can be compared."""
    text = without_invisible(html.unescape(re.sub("&(?:amp;)+", "&", text)))
    text = re.sub(r"\[\^[\w-]{1,40}\]", "", text)  # a page shows a number in place of a footnote's name
    return re.sub(r"[\W\d_]+", "", text)


def _cited_footnotes(source: str, found: list[Span]) -> Iterator[Edit]:
    """Turn each footnote that is cited, and so shown, into ordinary text, which the next round of cleaning treats."""
    prose = "\n".join(source[span.start : span.end] for span in found if span.kind == "prose")
    cited = set(_FOOTNOTE_MARK.findall(prose.lower()))
    for span in found:
        if span.kind == "footnote":
            text = source[span.start : span.end]
            if cited.intersection(_FOOTNOTE_MARK.findall(text.lower())[:1]):
                yield span.start, span.end, re.sub(r"\n[ \t]+", "\n", text).replace("[", "\\[", 1)


def _hidden_elements(source: str, found: list[Span], block_starts: set[int]) -> Iterator[Edit]:
    for name, opening, closing in elements(source, found):
        if _HIDING_TAGS.fullmatch(name) or _HIDING_ATTRIBUTE.search(source, opening.start, opening.end):
            if closing:
                yield opening.start, closing.end, ""
            elif opening.start in block_starts and name not in ("img", "br", "hr", "input"):
                # Left open at a block's start, it hides all that follows. Within a sentence, someone is naming the tag.
                yield opening.start, len(source), ""


def _invisible_entities(source: str, found: list[Span]) -> Iterator[Edit]:
    code = [span for span in found if span.kind in ("code", "fence", "indented")]
    without_code = edited(source, [(span.start, span.end, " " * (span.end - span.start)) for span in code])
    for entity in ENTITY.finditer(without_code):
        if not without_invisible(html.unescape(entity[0])):
            yield *entity.span(), ""
