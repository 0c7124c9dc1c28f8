"""Markdown as HTML, by GitHub's own renderer, cmark-gfm.

cmarkgfm's public calls free neither the tree nor the page, so a server that used them would grow with each text. This
module frees both through the binding's private module. cmarkgfm is pinned for that, and test_render.py checks it.
"""

import ctypes

from cmarkgfm import _cmark, cmark

_OPTIONS = cmark.Options.CMARK_OPT_UNSAFE | cmark.Options.CMARK_OPT_FOOTNOTES | cmark.Options.CMARK_OPT_HARDBREAKS

cmark.core_extensions_ensure_registered()
_EXTENSIONS = [cmark.find_syntax_extension(name) for name in ("table", "autolink", "strikethrough")]
_LIBRARY = ctypes.CDLL(_cmark.__file__)


def rendered(markdown: str) -> str:
    """The HTML of a text that `spans` has found to be within the limits, with its raw tags as typed."""
    parser = cmark.parser_new(_OPTIONS)
    for extension in _EXTENSIONS:
        cmark.parser_attach_syntax_extension(parser, extension)
    cmark.parser_feed(parser, markdown)
    tree = cmark.parser_finish(parser)
    page = _cmark.lib.cmark_render_html(tree, _OPTIONS, cmark.parser_get_syntax_extensions(parser))
    html: bytes = _cmark.ffi.string(page)
    _LIBRARY.free(_address(page))
    _LIBRARY.cmark_node_free(_address(tree))
    cmark.parser_free(parser)
    return html.decode(errors="replace")


def _address(pointer: object) -> ctypes.c_void_p:
    return ctypes.c_void_p(int(_cmark.ffi.cast("uintptr_t", pointer)))
