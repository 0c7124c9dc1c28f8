"""Releases follow their version: its kind, its line, and its place among the others."""

import re
from itertools import pairwise

import pytest

from core.tools.releases.versions import version_of
from tests.core.workers.scripts import FINISH, rates
from tests.harness import replies


def merge(hub, repo, title, base=None, labels=()):
    pull = hub.writer.open_pull(repo, title, base=base)
    pull.labels = list(labels)
    hub.maintainer.merge(pull)


def ship(hub, repo, *tags, branch=None):
    for tag in tags:
        merge(hub, repo, f"In {tag}", branch)
        hub.maintainer.release(repo, tag, target=branch or "")


def release(app, repo, issue, words):
    app.ask(issue, f"release {words}")
    app.click(repo.check_runs[-1])
    return repo.releases[-1]


def listed(notes):
    return re.findall(r"^- (.*) \(\[?#\d+", notes, re.MULTILINE)


def test_a_candidate_is_a_pre_release_and_the_full_release_repeats_it(app, hub, repo, issue):
    ship(hub, repo, "v1.0.0")
    merge(hub, repo, "First")
    first = release(app, repo, issue, "v2.0.0-rc.1")
    assert first.prerelease and repo.latest_release.tag_name == "v1.0.0"
    merge(hub, repo, "Second")
    assert listed(release(app, repo, issue, "v2.0.0-rc.2").body) == ["Second"]
    full = release(app, repo, issue, "v2.0.0")
    assert (listed(full.body), full.prerelease, repo.latest_release) == (["First", "Second"], False, full)


@pytest.mark.parametrize("branch", ["1.x", "release/1.0", "1-0-stable"])
def test_an_older_line_is_released_from_its_branch(app, hub, repo, issue, branch):
    ship(hub, repo, "v1.0.0", "v1.0.1")
    repo.branches[branch] = repo.branches["fix-1"] = repo.branches["bump/lodash-1.0"] = repo.branches["main"]
    ship(hub, repo, "v2.0.0")
    merge(hub, repo, "Backported", branch)
    made = release(app, repo, issue, "v1.0.2")
    assert "since `v1.0.1`" in made.body and listed(made.body) == ["Backported"]
    assert repo.tags["v1.0.2"] == repo.branches[branch] and repo.latest_release.tag_name == "v2.0.0"


def test_an_existing_tag_of_an_older_line_stays_where_it_is(app, hub, repo, issue):
    ship(hub, repo, "v1.0.1")
    merge(hub, repo, "Fix")
    repo.tags["v1.0.2"] = repo.branches["main"]
    ship(hub, repo, "v2.0.0")
    assert listed(release(app, repo, issue, "v1.0.2").body) == ["Fix"]


@pytest.mark.parametrize(
    ("newer", "before", "after"),
    [
        ("v2.0.0", [], []),
        ("v2.0.0-rc.1", [], []),
        ("v1.1.0", [], ["1.x"]),
        ("v2.0.0", ["release/1.0", "stable/1.0"], []),
    ],
)
def test_in_doubt_about_the_branch_it_asks(app, hub, repo, issue, newer, before, after):
    ship(hub, repo, "v1.0.1")
    repo.branches |= dict.fromkeys(["legacy", *before], repo.branches["main"])
    ship(hub, repo, newer)
    repo.branches |= dict.fromkeys(after, repo.branches["main"])
    app.ask(issue, "release v1.0.2")
    assert repo.check_runs == [] and "`release v1.0.2 from BRANCH`" in replies(issue)[0]
    release(app, repo, issue, "v1.0.2 from legacy")
    assert repo.tags["v1.0.2"] == repo.branches["legacy"]


def test_the_newest_line_may_have_a_branch_too(app, hub, repo, issue):
    ship(hub, repo, "v1.5.0")
    repo.branches["release-1.5"] = repo.branches["v1"] = repo.branches["main"]
    merge(hub, repo, "For 1.6")
    merge(hub, repo, "Backported", "release-1.5")
    assert listed(release(app, repo, issue, "v1.5.1").body) == ["Backported"]
    assert listed(release(app, repo, issue, "v1.6.0").body) == ["For 1.6"]


def test_a_next_major_on_its_own_branch_leaves_the_default_branch_to_this_one(app, hub, repo, issue):
    ship(hub, repo, "v1.0.0")
    repo.branches["next"] = repo.branches["main"]
    ship(hub, repo, "v2.0.0-beta.1", branch="next")
    merge(hub, repo, "Feature")
    assert listed(release(app, repo, issue, "v1.1.0").body) == ["Feature"]
    assert listed(release(app, repo, issue, "v2.0.0-beta.2").body) == []
    assert repo.tags["v2.0.0-beta.2"] == repo.branches["next"]


@pytest.mark.parametrize("form", ["{}@{}", "{}/v{}"])
def test_each_package_has_its_own_versions(app, hub, repo, issue, form):
    ship(hub, repo, form.format("cli", "1.2.2"), form.format("core", "5.0.0"))
    made = release(app, repo, issue, form.format("cli", "1.2.3"))
    assert f"since `{form.format('cli', '1.2.2')}`" in made.body and not made.prerelease


def test_release_notes_start_from_the_highest_version(app, hub, repo, issue):
    ship(hub, repo, "v1.0.0")
    repo.branches["1.x"] = repo.branches["main"]
    ship(hub, repo, "v2.0.0", "v2.1.0-rc.1")
    ship(hub, repo, "v1.0.1", branch="1.x")
    merge(hub, repo, "Backported", "1.x")
    app.ask(issue, "release notes")
    app.ask(issue, "release notes for v1.0.2")
    assert [listed(reply) for reply in replies(issue)] == [["In v2.1.0-rc.1"], ["Backported"]]


def test_a_higher_release_that_came_out_meanwhile_stays_the_latest(app, hub, repo, issue):
    ship(hub, repo, "v1.0.0")
    app.ask(issue, "release v1.1.0")
    ship(hub, repo, "v2.0.0")
    app.click(repo.check_runs[0])
    assert "v1.1.0" in repo.tags and repo.latest_release.tag_name == "v2.0.0"


def test_after_an_immutable_release_a_draft_is_proposed(app, hub, repo, issue):
    repo.immutable_releases = True
    ship(hub, repo, "v1.0.0")
    made = release(app, repo, issue, "v1.1.0")
    assert made.draft and "v1.1.0" not in repo.tags
    assert "immutable" in repo.check_runs[0].summary and "immutable" in replies(issue)[0]


def test_a_model_is_held_to_the_same(agent, model, hub, repo, issue):
    ship(hub, repo, "v1.0.1")
    repo.branches["1.x"] = repo.branches["main"]
    ship(hub, repo, "v2.0.0")
    calls = [("create_release", {"tag": tag}) for tag in ("v1.0.2", "2.1.0b1")]
    model.script, model.judge = [[*calls, FINISH]], rates("release-manager")
    agent.ask(issue, "cut the next patch of the old line, and a beta")
    agent.click(repo.check_runs[0])
    assert repo.tags["v1.0.2"] == repo.branches["1.x"]
    assert repo.releases[-1].prerelease and repo.latest_release.tag_name == "v2.0.0"


@pytest.mark.parametrize(("tag", "latest"), [("v1.0.1", "v2.0.0"), ("v2.1.0", "v2.1.0")])
def test_a_promoted_pre_release_takes_its_place(agent, model, hub, repo, issue, tag, latest):
    ship(hub, repo, "v2.0.0", tag)
    repo.releases[-1].prerelease = True
    model.script = [[("update_release", {"tag": tag, "prerelease": False}), FINISH]]
    model.judge = rates("release-manager")
    agent.ask(issue, "that one has proved itself, so promote it")
    agent.click(repo.check_runs[0])
    assert not repo.releases[-1].prerelease and repo.latest_release.tag_name == latest


def test_a_branch_that_does_not_exist_is_named(app, repo, issue):
    app.ask(issue, "release v1.0.2 on the 1.x line")
    assert repo.check_runs == [] and "no branch or commit `1.x`" in replies(issue)[0]


def test_what_does_not_fit_is_counted_and_linked(app, hub, repo, issue):
    ship(hub, repo, "v1.0.0")
    hub.maintainer.create_label(repo, "dependencies")
    hub.webhook_url, webhook_url = None, hub.webhook_url
    for number in range(250):
        merge(hub, repo, f"Bump `@scope/<b>_{number}` {'for @octocat ' * 12}", labels=["dependencies"])
    merge(hub, repo, "Drop `*args` from *all* ``a`b`` calls `", labels=["enhancement"])
    hub.webhook_url = webhook_url
    notes = release(app, repo, issue, "v2.0.0").body
    titles = listed(notes)
    assert titles[0] == r"Drop `*args` from \*all\* `` a`b `` calls \`"
    assert titles[-1].startswith("Bump `@scope/<b>_249` for") and "@octocat" not in notes
    assert f"{251 - len(titles)} more pull requests" in notes and "Cut here" not in notes
    assert f"({repo.html_url}/compare/v1.0.0...v2.0.0)" in notes


@pytest.mark.parametrize(
    "tags",
    [
        "v1.9.0 v1.10.0-0 v1.10.0-alpha v1.10.0-alpha.2 v1.10.0-beta v1.10.0-rc.9 v1.10.0-rc.10 1.10.0 V1.10.1+b.5",
        "1.0.dev1 1.0a1 1.0b2 1.0rc9 1.0rc10 1.0 1.0.post1 1.0.1",
        "2024.01.15 2024.01.15-2 2024.1.20 2024-02-01 2024.10.0b1 2024.10",
        "@acme/web-2fa@1.0.0-canary.9 @acme/web-2fa@1.0.0-canary.10 @acme/web-2fa@1.0.0",
        "sdk/s3/v1.9.0 sdk/s3/v1.10.0-rc.1.1 sdk/s3/v1.10.0-rc.2",
        "base64-v0.9 base64-0.10",
        "go1.21rc1 go1.21.0",
        "curl-8_9_1 curl-8_10_0",
        "release-1.0 v1.1",
    ],
)
def test_versions_are_ordered(tags):
    versions = [version_of(tag) for tag in tags.split()]
    assert len({version.package for version in versions}) == 1
    assert all(one.number < other.number for one, other in pairwise(versions))


def test_which_versions_are_pre_releases():
    early = "v1.0.0-RC1 1.0a1 1.0.dev0 v1.0.0-1 1.0.0-SNAPSHOT 6.0.0-M1 6.0.0.CR1 v1-beta a@1.0.0-next.3+x 2024.1.0b0"
    full = "v1 1.0.0+rc.1 1.0.post1 2024-01-15 2024.1.15-2 24.04 20240115 beta-kit@1.0.0 5.2.0.RELEASE 1.0.0-lts 1.1.1w"
    tags = [*early.split(), *full.split()]
    assert [tag for tag in tags if version_of(tag).number.is_prerelease] == early.split()
    assert version_of("nightly") is None
