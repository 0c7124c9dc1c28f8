"""Broad sets of comments. The rules and the examples were developed on them, so they guard against regressions."""

import tomllib
from pathlib import Path
from random import Random

import pytest

from core.commands.grammar import Scene, read_comment
from core.errors import Problem
from core.text.mail import may_hold_copied_mail
from core.text.mention import find_request

LABELS = ["bug", "documentation", "duplicate", "enhancement", "good first issue", "help wanted", "invalid"]
LABELS += ["question", "wontfix"]
SCENE = Scene(number=1, is_pull=False, sender="maintainer", author="stranger", labels=lambda: LABELS, has_model=False)


def comments(name):
    kinds = tomllib.loads((Path(__file__).with_name("comments") / f"{name}.toml").read_text("utf-8"))
    return [body for bodies in kinds.values() for body in bodies]


def stands(body):
    addressed = find_request(body, "countersign")
    if addressed is None or may_hold_copied_mail(addressed.text):
        return False
    try:
        reading = read_comment(addressed.text, addressed.mentions, SCENE)
    except Problem:
        return False
    return reading is not None and reading.doubt is None


def test_no_command_stands_that_was_not_meant():
    assert [body for body in comments("not_meant") if stands(body)] == []


def test_nearly_every_command_stands_that_was_meant():
    meant = comments("meant")
    missed = [body for body in meant if not stands(body)]
    assert len(missed) <= 0.05 * len(meant), missed


def test_a_doubt_counts_wherever_it_stands_among_plain_remarks():
    random = Random(0)
    remarks = ["Thanks for the report!", "I can reproduce this on main.", "The parser drops the final byte."]
    doubts = ["Only if the reporter agrees.", "Not yet.", "Scratch that.", "Erst nach dem Release.", "Is that right?"]
    for _ in range(300):
        parts = [*random.sample(remarks, random.randrange(4)), "@countersign label bug."]
        random.shuffle(parts)
        joint = random.choice([" ", "\n", "\n\n", "\r\n"])
        assert stands(joint.join(parts)), parts
        parts.insert(random.randrange(len(parts) + 1), random.choice(doubts))
        assert not stands(joint.join(parts)), parts


@pytest.mark.parametrize("filler", ["It crashes on start. ", "a: b\n", "@countersign x, ", "(", "a.b", "x ", "-"])
def test_a_very_long_comment_is_read_and_its_command_does_not_stand(filler):
    assert not stands(f"@countersign label bug\n\n{filler * (60_000 // len(filler))}x")
