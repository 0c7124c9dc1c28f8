from random import Random

import pytest

from core.commands.grammar import parse, read_comment
from core.errors import Problem
from core.text.mention import _PLAIN, _parsed_request, find_request
from core.text.references import named_numbers, named_people
from tests.core.properties import ADDRESSING, LIVE, MARKUP, SCENE, WORDS

ATTRIBUTION = "On Mon, 4 Jan 2027 at 10:02, Octocat <\nnotifications@github.com> wrote:"


def reading(body):
    addressed = find_request(body, "bot")
    return read_comment(addressed.text, addressed.mentions, SCENE)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "body",
    [
        "@bot label bug",
        "\ufeff@Bot,\xa0label bug\u200b ",
        "@bot[bot]: label bug",
        "**@bot** label bug",
        "Thanks, confirmed. @bot label bug",
        "Confirmed\n- @bot label bug",
        "label bug @bot",
        "label bug\n\n@bot",
        "> @bot merge\n\n@bot label bug",
        "<!-- Say @bot merge -->\n@bot label bug",
        "@bot label bug\n\n```\n@bot merge\n```",
        "@bot label bug\n\n![screenshot](a.png)",
        "@bot label bug\n<details><summary>Log</summary>\n\n@bot merge\n\n</details>",
        "@bot label bug\n\nSent from my iPhone",
        "@bot label bug\n-- \nOctocat\nhttps://x.test",
        f"@bot label bug\n\n{ATTRIBUTION}\n\n> @bot merge\n>\n",
        f"@bot label bug\n\n{ATTRIBUTION}\n@bot merge",
        f"{ATTRIBUTION}\n> @bot merge\n\n@bot label bug",
        "@bot label bug\n\nAm 04.01.2027 um 10:02 schrieb Octocat:\n> @bot merge",
        "@bot label bug\n\nGet Outlook for iOS\n________________________________\nFrom: A\nSent: Monday\n\n@bot merge",
        "@bot label bug\n\n-----Original Message-----\n@bot merge",
    ],
)
def test_however_it_arrives_the_request_is_the_same(body, line_end):
    read = reading(body.replace("\n", line_end))
    assert (read.calls, read.doubt) == (parse("label bug", SCENE), None)


@pytest.mark.parametrize(
    "body",
    [
        *["@botany hi", "@bot-x hi", "a@bot.dev", "@bot/team hi", "https://x.test/@bot", "[@bot](https://x.test)"],
        *["> @bot merge\n\nwhy?", "> quoted\n@bot merge", "<blockquote>\n\n@bot merge\n\n</blockquote>"],
        *["`@bot merge`", "`a\n@bot merge`", "```\n@bot merge", "    @bot merge", "<code>a @bot merge</code>"],
        *["<!-- @bot merge -->", "![ @bot merge](x)", '[a](x " @bot merge")', "[a]: x ' @bot merge'"],
        *["~~@bot merge~~", "~so. @bot merge~", "<del>@bot merge</del>", "- [ ] @bot merge"],
        "<details>\n\n<details></details>\n\n@bot merge",
        "FYI\n\n---------- Forwarded message ---------\n\n@bot merge",
    ],
)
def test_the_app_is_not_addressed(body):
    assert find_request(body, "bot") is None


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("@bot", ""),
        ("@bot?", ""),
        ("Hey @bot, what is *this*?", "Hey what is *this*?"),
        ("@bot label `good first issue`", "label `good first issue`"),
        ("@bot label bug\n@bot close", "label bug\nclose"),
        ('@bot comment "Ask @bot for a Vec<T>."', 'comment "Ask @bot for a Vec<T>."'),
        ("It crashes.\n\n@bot why?", "It crashes.\n\nwhy?"),
        ("@bot :bug: why?", ":bug: why?"),
    ],
)
def test_the_senders_words_are_kept(body, words):
    assert find_request(body, "bot").text == words


@pytest.mark.parametrize(
    "body",
    [
        "Don't @bot merge",
        "Please do not\n@bot merge",
        "To land it, type:\n@bot merge",
        "Use a command, e.g. @bot merge",
        "@bot close ~~#12~~",
        "@bot close <number>",
        "@bot merge <when CI passes>",
        "@bot close\n> is it fixed?\nactually no",
        "@bot close\n--\nonly if it is fixed",
        "@bot close\n\nSent from my iPhone\n\nWait, no.",
        f"@bot close\n\n{ATTRIBUTION}\n> fixed?\n\nOn second thought, no.",
        "@bot comment: try this\n```\nmake\n```",
        '@bot comment "You said\n> it works\n\nand it does"',
        "@bot assign @bot",
    ],
)
def test_dropping_text_makes_no_command_stand(body):
    read = reading(body)
    assert read is None or read.doubt


@pytest.mark.parametrize("rest", ["> " * 32_000, "[" * 65_000 + "](u)", "a" * 300_000], ids=len)
def test_a_comment_past_the_limits_is_refused(rest):
    with pytest.raises(Problem, match="REQUEST_TOO_LARGE"):
        find_request(f"@bot help\n\n{rest}", "bot")


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("#1, (#2), issue 3, PR #4, GH-5, Acme/Widgets#6.", {1, 2, 3, 4, 5, 6}),
        ("https://github.com/acme/widgets/pull/7/files#r12 [it](https://github.com/acme/widgets/issues/8)", {7, 8}),
        ("x/y#1 x-acme/widgets#2 https://github.com/x/y/issues/3 https://x.test/?a=#4 issue 5 in x/y", set()),
        ("[#1](https://github.com/x/y/issues/1) https://x.test/acme/widgets/issues/2", set()),
        ("#12ab #0 &#64; C#7 42 issue 1.2", set()),
    ],
)
def test_named_numbers(text, numbers):
    assert named_numbers(text, "acme/widgets") == numbers


def test_named_people():
    assert named_people("@Ann, _@bo-b_ and @cy_acme. Not a@x.test, @acme/core or x.test/@dee") == {
        "ann",
        "bo-b",
        "cy_acme",
    }


def test_a_plain_line_gives_the_request_that_the_parser_would():
    random, plain = Random(0), 0
    mail = ["On 4 Jan 2027 Ann wrote:", "Sent from my iPhone", "--", "From: a", "Thanks,", "Ann", "@BOT", "\r", "e.g. "]
    pieces = [*WORDS, *MARKUP, *LIVE, *ADDRESSING, *mail, *map(chr, range(128))]
    for _ in range(6000):
        opening = random.choice(["@bot ", "@bot  x", "@Bot /", "@bot label ", "@bots ", "@bot-x a", "@ann a"])
        body = opening + "".join(random.choices(pieces, k=random.randrange(5)))
        plain += bool(_PLAIN.fullmatch(body))
        assert find_request(body, "bot") == _parsed_request(body, "bot"), body
    assert plain > 1000
