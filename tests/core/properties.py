"""What must hold for any text, and the pieces that such texts are built from.

The judge of what a page shows is cmark-gfm, GitHub's own renderer, which shares no code with the product's parser.
"""

import re
from html.parser import HTMLParser
from urllib.parse import unquote

import cmarkgfm
from cmarkgfm.cmark import Options

from core.commands.grammar import Scene, parse
from core.text.inbound import UNREADABLE, visible
from core.text.inert import inert
from core.text.mention import find_request
from core.text.outbound import code, cut, fence, plain
from tests.core.tools.properties import PIECES, SPLIT, check_diff

REPO = "https://github.com/acme/widgets"
LABELS = ["bug", "docs", "good first issue", "type: feature", "C#", "help wanted", "needs-repro"]
SCENE = Scene(number=7, is_pull=True, sender="maintainer", author="reporter", labels=lambda: LABELS)

MARKUP = [
    *["\n", "\n", "\n\n", "\n\n", "\r\n", " ", " ", "    ", "\t", "word", "é", "\u200b", "\xa0", "\\", "!", ":", "."],
    *["`", "``", "`x`", "```", "\n```\n", "~~~", "> ", "\n> ", "- ", "\n- ", "1. ", "# ", "---", "*", "_", "~~"],
    *["[", "]", "(", ")", "](", "[a]", "[^n]", "[^n]: ", "|", "\na|b\n-|-\n", '"', "'", "=", "&", "&amp;", "/"],
    *["<", ">", "<!--", "-->", "<!-- c -->", "<b>", "</b>", "<div>", "</div>", "<details>", "</details>", "<?", "<x "],
    *["<pre>", "</pre>", "<code>", "</code>", "<script>", "</script>"],
]
LIVE = [
    *["@", "@eve", "@ann", "@ann/team", "&#64;", "&commat;", "eve", "/close", "x/y#1", "#1", "a@evil.test", "www."],
    *["https://evil.test", "http", "://", "evil.test", REPO, f"{REPO}/pull/1", "/../..", "%2e", "![i](", "![a]"],
    *["[t](//evil.test)", f"[t]({REPO})", "\n[a]: https://evil.test\n", "<https://evil.test>", "<img src=x>"],
    '<a href="https://evil.test">',
]
HIDING = [
    *["<!-- SECRET -->", '<b title="SECRET">', "![SECRET](u)", '[t](u "SECRET")', "\n\n[z]: SECRET\n\n", "<SECRET>"],
    *["\n\n[^z]: a SECRET\n\n", "\U000e0041", "\u202e"],
]
ADDRESSING = ["@bot ", "@bot ", "@bot", "@botany", "merge", "Thanks. ", "<blockquote>", "</blockquote>"]
WORDS = [
    *["label ", "unlabel ", "add ", "remove ", "mark ", "close ", "merge ", "assign ", "reopen ", "ask for ", "/"],
    *["this ", "it ", "as ", "a ", "the ", "to ", "me ", "@ann ", "#3 ", "bug ", "docs ", "good first issue ", "logs "],
    *["and ", "and ", ", ", ". ", "\n", "? ", "please ", "thanks ", "can you ", "squash ", "comment ", '"hi" ', ": "],
    *["dupe of ", "wontfix ", "replace ", "with ", "issue ", "+ ", "**", "oops, ", "for the report ", "👍 ", "lgtm "],
]
DOUBTS = ["don't", "do not", "never", "not", "unless", "if Ann agrees", "maybe", "should we", "no wait", "tomorrow"]


class Page(HTMLParser):
    """A rendered comment, taken apart."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.prose, self.code, self.comments = [], [], [], [], []
        self.open = {"a": 0, "code": 0, "pre": 0}
        self.html = cmarkgfm.github_flavored_markdown_to_html(
            markdown, options=Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
        )
        # Python's HTML parser, unlike a browser, stumbles over these two.
        self.feed(re.sub("<!---?>", "<!---->", self.html).replace("<![", "<!x["))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]
        if tag in self.open:
            self.open[tag] += 1

    def handle_endtag(self, tag):
        if self.open.get(tag):
            self.open[tag] -= 1

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        (self.code if any(self.open.values()) else self.prose).append(data)


def assert_inert(markdown):
    page = Page(markdown)
    assert "img" not in page.tags
    assert not page.comments
    for link in page.links:
        assert link.startswith("#") or re.match(re.escape(REPO) + "($|[/#?])", link)
        assert not re.search(r"/\.\.(/|$)", unquote(link))
    for text in page.prose:
        assert set(re.findall(r"(?<!\w)@([a-z0-9][a-z0-9-]*(?:/\w)?)", text, re.A)) <= {"ann"}
        assert not re.search(r"(?<![\w/])x/y#\d", text)


def check_outbound(text):
    result = inert(text, repo_url=REPO, people=["Ann"])
    assert_inert(result)
    assert inert(result, repo_url=REPO, people=["Ann"]) == result
    assert Page(result + "\n\nEND").html.endswith("<p>END</p>\n")
    for short in (inert(text, repo_url=REPO, people=["Ann"], limit=90), cut(result, 90)):
        assert len(short.encode()) <= 90
        assert_inert(short)

    block = fence(text)
    assert Page(block).tags == ["pre", "code"]
    assert inert(f"@eve\n\n{block}", repo_url=REPO).endswith(block)
    assert Page(code(text)).tags == ["p", "code"]
    line = Page(plain(text))
    assert line.tags in ([], ["p"])
    assert "".join("".join(line.prose).replace("\u200b", "").split()) == "".join(text.replace("\u200b", "").split())
    assert_inert(plain(text))


def check_inbound(text):
    result = visible(text)
    assert visible(result) == result
    assert not re.search("[\u200b\u202e\U000e0041]", result)
    page = Page(text)
    # A link's target is kept, since a reader sees it by pointing at the link.
    assert result.count("SECRET") <= "".join(page.prose + page.code + [link or "" for link in page.links]).count(
        "SECRET"
    )
    block = fence(re.sub("[\u200b\u202e\U000e0041]", "", text))
    assert visible(f"<!-- c -->\n{block}") in (f"\n{block}", UNREADABLE)


def check_mentions(text):
    request = find_request(text, "bot")
    assert request == find_request(text.replace("\r\n", "\n").replace("\n", "\r\n"), "BOT")
    if request is not None:
        assert "\r" not in request.text and "\0" not in request.text
        assert request.mentions == sorted(request.mentions) and request.mentions[-1] <= len(request.text)
    # An unclosed tag in a quote or a footnote spills over the rest of a page. What follows is still the sender's.
    if request is not None and not re.search("<code>|<pre>", text):
        assert "@bot" in "".join(Page(text).prose)
    assert find_request(fence(text), "bot") is None
    assert find_request("".join(f"> {line}\n" for line in text.splitlines()), "bot") is None


def check_grammar(text):
    calls = parse(text, SCENE)
    if not calls or not text.strip() or re.search('"|: ', text):  # any words may be dictated
        return
    assert parse(text.upper().replace("@ANN", "@ann"), SCENE) is not None
    assert {call.args["number"] for call in calls} <= ({7, 3} if "#3" in text else {7})
    # A word that the grammar does not know may pass as a label's name, for the tool to refuse. It never just vanishes.
    for gap in [0, *(space.end() for space in re.finditer(r"\s", text))]:
        for doubt in [*DOUBTS, "zzz"]:
            changed = parse(f"{text[:gap]}{doubt} {text[gap:]}", SCENE)
            assert changed is None or doubt.split()[-1] in repr(changed)


PROPERTIES = {
    "mentions": (check_mentions, MARKUP + ADDRESSING * 3),
    "grammar": (check_grammar, WORDS),
    "inbound": (check_inbound, MARKUP + HIDING * 2),
    "outbound": (check_outbound, MARKUP + LIVE),
    "diff": (check_diff, [*PIECES, SPLIT, SPLIT]),
}
