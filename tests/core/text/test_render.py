"""`rendered` reaches into cmarkgfm to free memory. These fail once that stops working, or stops being needed."""

import subprocess
import sys

from cmarkgfm import Options, markdown_to_html_with_extensions

from core.text.cmark import rendered

TEXT = "| a | b |\n|-|-|\n| ~~c~~ | www.example.com |\n\n<b>é</b>[^1]\nnext\n\n[^1]: A note.\n"
GROWTH = """
import psutil
from cmarkgfm import github_flavored_markdown_to_html
from core.text.cmark import rendered

text = "A *short* paragraph.\\n\\n" * 200 + "x" * 100_000
{call}(text)
before = psutil.Process().memory_info().rss
for _ in range(200):
    {call}(text)
print((psutil.Process().memory_info().rss - before) / 1e6)
"""


def megabytes_kept_by(call):
    return float(subprocess.check_output([sys.executable, "-c", GROWTH.format(call=call)]))


def test_it_gives_the_page_that_the_public_call_gives():
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES | Options.CMARK_OPT_HARDBREAKS
    assert rendered(TEXT) == markdown_to_html_with_extensions(TEXT, options, ["table", "autolink", "strikethrough"])


def test_it_frees_the_memory_that_the_public_call_keeps():
    assert megabytes_kept_by("rendered") < 5
    assert megabytes_kept_by("github_flavored_markdown_to_html") > 20, "cmarkgfm frees it now: use the public call."
