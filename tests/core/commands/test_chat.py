"""Comments that mention the app and ask nothing of it. Model-written."""

import pytest

from core.commands.grammar import asks_nothing, nearest_commands, read_comment
from core.domain.call import Call
from core.text.mention import find_request
from tests.core.commands.test_wordings import PULL
from tests.harness import reactions, replies


def reading_of(body):
    addressed = find_request(body, "bot")
    return read_comment(addressed.text, addressed.mentions, PULL)


def is_mere_talk(body):
    addressed = find_request(body, "bot")
    return reading_of(body) is None and asks_nothing(addressed.text, addressed.mentions)


@pytest.mark.parametrize(
    "body", ["thank you @bot, very helpful", "@bot you're the best", "@bot well done", "kudos to @bot", "merci @bot"]
)
def test_praise_is_thanks(body):
    assert reading_of(body).calls == [Call("thanks", {})]


@pytest.mark.parametrize("body", ["@bot good morning", "hi @bot", "@bot are you there?", "@bot who are you?"])
def test_a_greeting_gets_help(body):
    assert reading_of(body).calls == [Call("help", {})]


def test_a_greeting_does_not_answer_the_words_after_it():
    assert reading_of("@bot hi, the build is broken on main") is None


def test_talk_is_told_from_a_request_that_was_not_understood():
    talk = [
        *["@bot got it", "@bot sorry, wrong thread", "@bot 👍", "cc @bot", "@bot seems slow today"],
        'Bob said "@bot lock" but that seems harsh.',
        *["Sorry for the noise from @bot", "Thanks @bot for the reminder, I'll look at it today"],
    ]
    requests = ["@bot ok, shut this", "thanks @bot, explain the crash", "I'd like @bot to shut this", "fix that @bot"]
    assert [body for body in talk if not is_mere_talk(body)] == []
    assert [body for body in requests if is_mere_talk(body)] == []


def test_a_refusal_does_not_offer_what_was_just_forbidden():
    assert nearest_commands("please don't backport this", PULL) == ["cancel"]


def test_each_kind_of_talk_gets_its_own_answer(app, hub, pull):
    praise = hub.maintainer.comment(pull, "@countersign you rock")
    app.settle()
    assert (reactions(praise), replies(pull)) == (["+1"], [])
    app.ask(pull, "that's wrong")
    assert "`@countersign undo` takes back" in replies(pull)[-1]
    app.ask(pull, "merge")
    app.ask(pull, "never mind")
    assert "An approval still waits here" in replies(pull)[-1]
    app.ask(pull, "ok")
    assert "approves nothing" in replies(pull)[-1] and not pull.merged
