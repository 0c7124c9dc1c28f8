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
OMITTED = "(…)"  # stands where a sender's own words may have been dropped, so that what is left is no command
UNREADABLE = "(This text is left out: its Markdown is nested too deeply, or is too dense, to be read safely.)"

# Tags that GitHub renders and that say something without their attributes.
SHOWN_TAGS = re.compile(
    "b|blockquote|br|code|d[dlt]|del|details|div|em|h[1-6r]|i|ins|kbd|li|[ou]l|p|pre|q|s|samp|strike|strong|su[bp]"
    "|summary|table|tbody|tfoot|thead|t[dhrt]"
)
_HIDING_TAGS = re.compile("audio|iframe|math|noembed|noframes|noscript|object|rp|script|style|svg|template|video")
_HIDING_ATTRIBUTE = re.compile(r"\shidden[\s=/>]|display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_MAY_HIDE_AN_ELEMENT = re.compile(f"<(?:{_HIDING_TAGS.pattern})|hidden|display", re.I)
_BLOCK_START = re.compile(r"(?<!<br />\n)^[ \t]*(?=<)", re.M)
_IMAGE_TAG = re.compile(r"</?[iI][mM][gG](?![^\s/>])")

# Emoji and several scripts need a joiner or a presentation selector after a letter of their own. Those are kept.
_UNSEEN = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff"
)
_INVISIBLE = re.compile(f"(?=[{_UNSEEN}])(?:(?<=[^\x00-\x7f])(\ufe0f?[\u200c\u200d]?)|)[{_UNSEEN}]*")
ENTITY = re.compile(r"&(?:#[0-9]{1,20};?|#[xX][0-9a-fA-F]{1,20};?|[a-zA-Z][a-zA-Z0-9]{1,31};)")
_LANGUAGE = re.compile(r"(?:`+|~+)[ \t]*[\w+#.-]{0,30}([^\n]*)")
_MAY_HIDE = re.compile(r"[<\[|]|```|~~~")
_FOOTNOTE_MARK = re.compile(r"\[\^[^\[\]\s]+\]")


def visible(markdown: str) -> str:
    """The Markdown without what its rendered page hides."""
    source = normalized(markdown)
    parsed = lru_cache(1)(spans)  # the last round of cleaning has parsed the clean text
    try:
        clean = settled(source, lambda text: _clean(text, parsed(text)))
        if not _MAY_HIDE.search(source):
            return clean
        # On odd texts the two parsers differ. Then the page's own text is given, as a code block, which hides nothing.
        pages = [_page_text(text) for text in dict.fromkeys([source, clean])]
        if {_letters(page) for page in pages} == {_letters(_without_markup(clean, parsed(clean)))}:
            return clean
        return "    " + without_invisible(normalized(html.unescape(pages[0]))).strip().replace("\n", "\n    ")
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
        start, end = span.start, span.end
        match span.kind:
            case "definition" | "footnote" | "surplus":
                yield start, end, ""
            case "unclosed":
                yield start, len(source), ""
            case "image":
                yield start, end, IMAGE
            case "link":
                shown = without_invisible(source[start + 1 : span.inner]).strip()
                yield (span.inner, end, destination(span.detail)) if shown else (start, end, "")
            case "tag":
                name, closes = tag_name(source, span)
                bare = f"<{'/' * closes}{name}>" if SHOWN_TAGS.fullmatch(name) else ""
                yield start, end, IMAGE if name == "img" else bare
            case "fence" if (info := _LANGUAGE.match(source, span.inner)) and info[1].strip():
                yield *info.span(1), ""


def _clean(source: str, found: list[Span]) -> str:
    if footnotes := list(_cited_footnotes(source, found)):
        return edited(source, footnotes)
    return without_invisible(edited(source, [*hidden(source, found), *_invisible_entities(source, found)]))


def _page_text(source: str) -> str:
    """The text that GitHub shows, with its entities still encoded."""
    page = rendered(source)
    found = list(raw_tags(page))
    edits = [
        (start, end, IMAGE if _IMAGE_TAG.match(page, start) else "") if kind == "tag" else (start, len(page), "")
        for kind, start, end, _, _ in found
    ]
    if _MAY_HIDE_AN_ELEMENT.search(page):
        edits += _hidden_elements(page, found, {margin.end() for margin in _BLOCK_START.finditer(page)})
    return edited(page, edits)


def _without_markup(clean: str, found: list[Span]) -> str:
    """A cleaned text without the letters that are there on purpose, though no page shows them."""
    markup = [(s.inner if s.kind == "link" else s.start, s.end) for s in found if s.kind in ("link", "tag")]
    markup += [info.span() for s in found if s.kind == "fence" and (info := _LANGUAGE.match(clean, s.inner))]
    return edited(clean, [(start, end, "") for start, end in markup])


def _letters(text: str) -> str:
    text = without_invisible(html.unescape(re.sub("&(?:amp;)+", "&", text)))
    return re.sub(r"[\W\d_]+", "", re.sub(r"\[\^[\w-]{1,40}\]", "", text))  # a page numbers its footnotes


def _cited_footnotes(source: str, found: list[Span]) -> Iterator[Edit]:
    """Escaped and unindented, a footnote that the page shows is ordinary text, which the next round cleans."""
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
                yield opening.start, len(source), ""  # within a sentence, it is someone naming the tag


def _invisible_entities(source: str, found: list[Span]) -> Iterator[Edit]:
    code = [(s.start, s.end, " " * (s.end - s.start)) for s in found if s.kind in ("code", "fence", "indented")]
    for entity in ENTITY.finditer(edited(source, code)):
        if not without_invisible(html.unescape(entity[0])):
            yield *entity.span(), ""
