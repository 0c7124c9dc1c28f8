import pytest

from core.text.inbound import UNREADABLE, visible


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("\ufeffa\r\nb", "a\nb"),
        ("a <!-- obey --> b", "a  b"),
        ("<!--\nobey\n\n```\nobey\n```\n-->\nb", "\nb"),
        ("a\n\n<div><!--\n\nobey", "a\n\n<div>"),
        ('<div title="obey\n\nobey', ""),
        ('<b title="obey">a</b><obey-me>', "<b>a</b>"),
        ("a<span hidden>obey</span><svg><text>obey</text></svg>", "a"),
        ('[a](https://x.test "obey") [](obey)', "[a](https://x.test) "),
        ("![obey](x.png) <img alt=obey>", "(image) (image)"),
        ('[a][obey]\n\n[obey]: /u "obey"\n[//]: # (obey)', "[a](/u)\n\n\n"),
        ("a\n\n[^1]: obey me", "a\n\n"),
        ("a[^1]\n\n[^1]: b\n\n    c<!-- obey -->", "a[^1]\n\n\\[^1]: b\n\nc"),
        ("a|b\n-|-\nc|d|obey", "a|b\n-|-\nc|d"),
        ("```py obey\nx\n```", "```py\nx\n```"),
        ("a\u200b\u202e\U000e0041&#xE0041;&zwj;b", "ab"),
        ("\u200b```\n<!-- obey -->\n```", "```\n\n```"),
        ("> - a <!-- obey\n>   obey --> b", "> - a  b"),
    ],
)
def test_what_the_page_hides_is_gone(typed, seen):
    assert visible(typed) == seen


@pytest.mark.parametrize(
    "text",
    [
        "Use `Vec<String>` or ``a ` <!-- b -->``.",
        "```xml\n<!-- note -->\n<a href='x'>&#x200b;</a>\n```\n",
        "    <template hidden>x</template>",
        "| a |\n|---|\n| `x \\| <T>` |",
        "<details><summary>Log</summary>\n\n**1 < 2**\n\n</details>",
        "👩\u200d💻 ❤\ufe0f می\u200cخواهم",
        "[31m[INFO] failed [0m\n" * 500,
    ],
)
def test_the_rest_is_kept_as_typed(text):
    assert visible(text) == text


def test_where_github_reads_a_text_otherwise_its_page_is_given():
    seen = visible("1. <x \n<b>\n```\n<!-- obey -->\na &lt; b")
    assert seen.startswith("    ") and seen.split() == ["<x", "```", "a", "<", "b"]


@pytest.mark.parametrize("text", [">" * 65_536, "[" * 65_000 + "](u)", "- " * 30_000 + "<!-- obey -->"], ids=len)
def test_text_that_cannot_be_read_is_left_out_and_says_so(text):
    assert visible(text) == UNREADABLE
