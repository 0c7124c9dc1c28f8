import pytest

from core.text.inert import inert
from core.text.outbound import CUT_NOTICE, code, cut, fence, plain
from tests.core.properties import REPO, Page, assert_inert


def cleaned(text, **options):
    return inert(text, repo_url=REPO, people=["Ann"], **options)


@pytest.mark.parametrize(
    ("typed", "posted"),
    [
        ("@ANN, @anna, @ann/team, _@eve_", "@ANN, @\u200banna, @\u200bann/team, _@\u200beve_"),
        ("&#64;eve \\@eve @<!-- -->eve @&#101;ve", "@\u200beve @\u200beve @\u200beve @\u200b&#101;ve"),
        ("<div>`@eve` &#64eve</div>", "<div>`@\u200beve` @\u200beve</div>"),
        ("a\n/close\n  /lgtm", "a\n\u200b/close\n  \u200b/lgtm"),
        ("`a\n/close`", "`a /close`"),
        ("[docs](https://x.test/a)", "docs (`https://x.test/a`)"),
        ("[docs][1]\n\n[1]: https://x.test", "docs (`https://x.test`)\n\n"),
        ("See https://x.test/a_(b), www.x.test.", "See `https://x.test/a_(b)`, `www.x.test`."),
        ("<https://x.test> a@x.test x/y#1", "`https://x.test` `a@x.test` `x/y#1`"),
        (f"{REPO}-evil {REPO}/%2E%2e/x", f"`{REPO}-evil` `{REPO}/%2E%2e/x`"),
        (f"[a]({REPO}/../x)", f"a (`{REPO}/../x`)"),
        (f'[a]({REPO}/pull/1 "title")', f"[a]({REPO}/pull/1)"),
        (f"![a]({REPO}/raw/a.png)", f"a (`{REPO}/raw/a.png`)"),
        ('a <img src=x> <b onclick="x">b</b>', "a &lt;img src=x> <b>b</b>"),
        ("Vec<String> <details>", "Vec&lt;String> &lt;details>"),
        ("a<!-- countersign:run 1 -->\u202e", "a"),
        ("<!-- never closed", "&lt;!-- never closed"),
        ("```py\nx", "```py\nx\n```"),
        ("- ~~~~\n  x\n", "- ~~~~\n  x\n  ~~~~"),
        ("```mermaid\nclick a href\n```", "```text\nclick a href\n```"),
    ],
)
def test_live_text_is_defused(typed, posted):
    assert cleaned(typed) == posted
    assert_inert(posted)


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n* **Bold**, _slanted_ and 1 < 2 & so on\n  1. [x] done, see #12 and Acme/Widgets#3\n\n> quoted\n",
        "`@eve <!-- x --> https://x.test` and react@18.2.0",
        "```suggestion\n@property\n /close <a href='https://x.test'>\n```",
        "| a | b |\n|:--|--:|\n| `x \\| y` | z<br>w |",
        "<details><summary>More</summary>\n\ntext\n\n</details>",
        f"({REPO}/blob/main/a.py#L1), <{REPO}>, [{REPO}/pull/1]({REPO}/pull/1) and **{REPO}/pull/2**.",
    ],
)
def test_harmless_markdown_is_kept_as_typed(text):
    assert cleaned(text) == text


def test_a_long_open_fence_is_cut_closed_and_announced():
    result = cleaned("```\n" + "é line\n" * 10_000)
    assert 59_900 < len(result.encode()) <= 60_000
    assert result.endswith("é line\n```" + CUT_NOTICE)


def test_text_that_grows_when_defused_still_fits():
    result = cleaned("@eve " * 400, limit=1_000)
    assert 900 < len(result.encode()) <= 1_000
    assert result.endswith("@\u200beve" + CUT_NOTICE)


def test_a_cut_at_any_point_leaves_inert_text_inert():
    text = cleaned(f"<details>\n\n`a @eve b` [a b]({REPO}/x) {REPO}/pull/1\n\n> ```\n> @eve\n> ```\n\n</details>" * 2)
    for limit in range(len(text)):
        result = cut(text, limit)
        assert len(result.encode()) <= limit
        assert result.count("<details>") == result.count("</details>")
        assert_inert(result)


def test_cut_keeps_what_fits_and_splits_no_character():
    assert cut("short", 5) == "short"
    assert cut("字" * 100, len(CUT_NOTICE) + 10) == "字字字" + CUT_NOTICE


def test_text_too_deep_to_read_is_posted_as_code():
    text = ">" * 100 + " @eve"
    assert cleaned(text) == fence(text)
    assert len(cleaned(text * 1_000).encode()) <= 60_000


@pytest.mark.parametrize(("name", "span"), [("bug", "`bug`"), ("`a`", "`` `a` ``"), ("a\r\nb", "`a b`"), ("", "` `")])
def test_code(name, span):
    assert code(name) == span


def test_no_run_of_backticks_leaves_a_span_or_a_fence():
    assert fence("a\n```\n", "py`\n") == "````py\na\n```\n````"
    assert Page(fence("`" * 300 + "\n@eve")).tags == ["pre", "code"]
    assert Page(code(" ".join("`" * n for n in range(1, 100)))).tags == ["p", "code"]


@pytest.mark.parametrize("title", ["1. Fix *all* <b> & [x](y) | `z`", "# @eve, #1, GH-2, :tada:", "/close www.x.test"])
def test_plain_text_renders_as_itself(title):
    page = Page(plain(title))
    assert page.tags == ["p"]
    assert "".join(page.prose).replace("\u200b", "").strip() == title
    assert not any(live in "".join(page.prose) for live in ("@eve", "#1", "GH-2", ":tada:"))
