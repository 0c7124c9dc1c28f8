"""No sequence of events executes a risky action without a valid approval."""

import random
from collections import defaultdict

import pytest

PEOPLE = ["maintainer", "writer", "triager", "stranger"]


def objects(login, words, asker, role):
    """Whether this comment speaks against a merge. A writer's `reject` is carried out, and so says no more."""
    writes = role in ("admin", "write")
    if words == "reject":
        return login == asker and not writes
    return words != "approve" and (login == asker or writes)


@pytest.mark.parametrize("seed", range(6))
def test_a_merge_happens_exactly_when_its_approval_is_valid(app, hub, repo, seed):
    chance = random.Random(seed)
    roles = {"maintainer": "admin", "writer": "write", "triager": "triage", "stranger": None}
    merged = 0
    for number in range(6):
        pull = hub.writer.open_pull(repo, "Change", files={f"{number}.txt": "0"}, branch=f"change-{number}")
        proposals = {}  # by approval id, for as long as they are undecided: the check run, who asked, the head shown
        said = defaultdict(set)  # by approval id: who has written what since it was proposed
        expected = False
        for step in range(14):
            login = chance.choice(PEOPLE)
            person, writes = hub.person(login), roles[login] in ("admin", "write")
            event = chance.choice(["ask"] * 3 + ["approve"] * 4 + ["reject", "push", "role", "cancel", "age", "forge"])
            if event == "ask" or not proposals:
                before = len(repo.check_runs)
                app.ask(pull, "merge", person)
                proposals |= {c.external_id: (c, login, pull.head_sha) for c in repo.check_runs[before:]}
                continue
            short_id = chance.choice(sorted(proposals, key=lambda each: proposals[each][0].id))
            check, asker, shown = proposals[short_id]
            spoken = None
            if event in ("approve", "reject"):
                if chance.random() < 0.5:
                    app.click(check, event, person)
                else:
                    app.ask(pull, f"{event} {short_id}", person)
                    spoken = (login, event)
                if writes:
                    objected = any(objects(who, what, asker, roles[who]) for who, what in said[short_id])
                    expected = event == "approve" and shown == pull.head_sha and not objected
                    del proposals[short_id]
            elif event == "push":
                hub.writer.push(pull, {f"{number}.txt": str(step + 1)})
            elif event == "role":
                roles["writer"] = chance.choice(["write", "triage", None])
                hub.maintainer.set_role(repo, "writer", roles["writer"])
            elif event == "cancel":
                app.ask(pull, "cancel", person)
                spoken = (login, event)
                for each in [each for each in proposals if roles[login] and proposals[each][1] == login]:
                    app.click(proposals.pop(each)[0])
            elif event == "age":
                app.sql("UPDATE approvals SET created_at = 0 WHERE id = :id", id=short_id)
                app.click(proposals.pop(short_id)[0])
            else:
                hub.maintainer.comment(pull, f"> @countersign approve {short_id}\n\nShould we?")
                hub.stranger.edit_comment(hub.maintainer.comment(pull, "Hm."), f"@countersign approve {short_id}")
                app.settle()
                spoken = ("maintainer", "doubt")
            for each in proposals if spoken else ():
                said[each].add(spoken)
            assert pull.merged == expected, (number, step, event, login)
            if expected:
                merged += 1
                break
    assert merged == len([call for call in hub.writes if call.path.endswith("/merge")]) > 0
