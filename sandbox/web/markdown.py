"""Renders comments. HTML comments are hidden as on GitHub, a few bare tags pass, and all other HTML stays text."""

import html
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup


def raw_html(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    visible = re.sub(r"<!--.*?(-->|\Z)", "", tokens[index].content, flags=re.DOTALL)
    parts = re.split(r"(</?(?:details|summary|sub|sup|kbd|br)>)", visible)
    return "".join(part if position % 2 else html.escape(html.unescape(part)) for position, part in enumerate(parts))


def highlight(code: str, language: str, _attributes: str) -> str:
    return str(colour_diff(code)) if language == "diff" else ""


def colour_diff(patch: str) -> Markup:
    kinds = {"+": "added", "-": "removed"}
    span = Markup('<span class="{}">{}</span>')
    return Markup().join(span.format(kinds.get(line[0], "same"), line) for line in patch.splitlines(keepends=True))


parser = MarkdownIt("js-default", {"html": True, "breaks": True, "highlight": highlight}).disable("image")
parser.add_render_rule("html_block", raw_html)
parser.add_render_rule("html_inline", raw_html)


def render(text: str | None) -> Markup:
    return Markup(parser.render(text or ""))
