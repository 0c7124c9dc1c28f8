import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.properties import PROPERTIES, assert_inert, check_grammar


@pytest.mark.parametrize("parser", PROPERTIES)
@given(data=st.data())
def test_properties_hold(parser, data):
    check, pieces = PROPERTIES[parser]
    check("".join(data.draw(st.lists(st.sampled_from(pieces), max_size=25))))


@given(
    st.lists(st.sampled_from(["label bug", "close #3", "please merge it", "assign me", "/reopen"]), min_size=1),
    st.sampled_from([" and ", ", ", ". ", "\n"]),
)
def test_no_word_among_commands_is_passed_over(commands, joint):
    check_grammar(joint.join(commands[:4]))


@pytest.mark.parametrize(
    ("parser", "text"),
    [
        ("outbound", "https://github.com/acme/widgets</code>"),
        ("outbound", "https://evil.test[t](https://github.com/acme/widgets)</script>"),
        ("outbound", "---x/y#1"),
        ("outbound", "\n```\n    "),
        ("inbound", "\na|b\n-|-\n<SECRET>\n```\n<SECRET>"),
        ("inbound", '[^n]: [\na|b\n-|-\n    [t](u "SECRET")\n> [^n]'),
        ("inbound", "<SECRET>```\n[^n]: <SECRET>\n\n[^n]"),
        ("inbound", "</b>\xa0\n![SECRET](u)"),
        ("inbound", "```x`\xa0`x`<!-- SECRET -->`"),
        ("inbound", "```<!-- SECRET -->`![SECRET](u)`x`</code>``````<SECRET>`"),
        ("inbound", '``x`~~~`x`[t](u "SECRET")`'),
        ("inbound", "\u202e[^n]: \n\n[z]: SECRET\n\n[^n]: <!-- SECRET -->\\<!-- SECRET -->"),
        ("inbound", "[^n]``<SECRET>\r\n[^n]: ``x`"),
        ("inbound", "1. <x \r\n<b>\n```\n<!-- SECRET -->"),
        ("inbound", "- [\na|b\n-|-\n<SECRET>\n```\n<!-- SECRET -->"),
        ("mentions", "</pre><?<blockquote><!--<?> @bot"),
        ("mentions", "[^n]: \u200b\na|b\n-|-\n@bot "),
    ],
)
def test_texts_that_fuzzing_found(parser, text):
    PROPERTIES[parser][0](text)


@pytest.mark.parametrize("text", ["@eve", "www.evil.test", "![](#x)", "<!-- c -->", "x/y#1"])
def test_the_judge_sees_live_text(text):
    with pytest.raises(AssertionError):
        assert_inert(text)
