"""Where a release's notes start, and which kind of release it is, in projects with habits of their own."""

from tests.core.commands.test_releases import listed, merge, release, ship
from tests.core.workers.scripts import FINISH, rates
from tests.harness import replies

# The full releases so far, and the next one.
SERIES = [
    "1.0.0+1 1.0.0+2 1.0.0+3",
    "1.0.0+9 1.0.0+10",
    "v1.28.1+k3s1 v1.28.2+k3s1 v1.28.2+k3s2",
    "32.0.0-android 32.0.0-jre 33.0.0-jre",
    "v2.3.0-ee v2.4.0-ee",
    "v1.2.3-1 v1.2.3-2",
    "3.2 3.3 3.3a",
    "3.3 3.3a 3.3b",
    "3.3 3.3a 3.4",
]


def ask_model(agent, model, issue, tool, **arguments):
    model.script = [[(tool, arguments), FINISH]]
    model.judge = rates("release-manager")
    agent.ask(issue, "see to the next version for me")


def test_a_release_continues_its_series(app, hub):
    for number, series in enumerate(SERIES):
        *earlier, tag = series.split()
        repo = hub.add_repo(f"acme/series{number}")
        ship(hub, repo, *earlier)
        merge(hub, repo, "New")
        made = release(app, repo, hub.maintainer.open_issue(repo, "Release"), tag)
        assert (made.tag_name, listed(made.body), repo.latest_release) == (tag, ["New"], made)


def test_an_unknown_suffix_with_no_precedent_is_a_pre_release(app, hub, repo, issue):
    ship(hub, repo, "v1.0.0")
    assert release(app, repo, issue, "v1.1.0-wip").prerelease
    assert release(app, repo, issue, "v1.2.0-wip").prerelease
    assert release(app, repo, issue, "2.0b").prerelease


def test_notes_start_from_a_tag_that_has_no_release(app, hub, repo, issue):
    ship(hub, repo, "v1.0.0")
    merge(hub, repo, "Tagged")
    repo.tags["v1.1.0"] = repo.branches["main"]
    merge(hub, repo, "New")
    repo.tags |= dict.fromkeys(["v1", "v1.1", "v1.2.0-rc.1", "20240101"], repo.branches["main"])
    app.ask(issue, "release notes")
    assert listed(replies(issue)[0]) == ["New"]
    assert listed(release(app, repo, issue, "v1.2.0").body) == ["New"]


def test_notes_start_from_a_plain_version_that_is_marked_as_a_pre_release(app, hub, repo, issue):
    ship(hub, repo, "v0.1.0", "v0.2.0")
    for each in repo.releases:
        each.prerelease = True
    merge(hub, repo, "New")
    app.ask(issue, "release notes")
    assert listed(replies(issue)[0]) == ["New"]
    assert listed(release(app, repo, issue, "v0.3.0").body) == ["New"]


def test_a_version_that_is_out_is_not_released_again(app, hub, repo, issue):
    ship(hub, repo, "v1.0.0", "v2.0.0")
    answers = {"1.0.0": "already out", "V2.0 from main": "already out", "v2.0.0-rc.2": "already final"}
    for words, answer in answers.items():
        app.ask(issue, f"release {words}")
        assert answer in replies(issue)[-1] and repo.check_runs == []


def test_a_person_can_name_the_kind(app, hub, repo, issue):
    ship(hub, repo, "v1.0.0")
    assert release(app, repo, issue, "v1.1.0 as a pre-release").prerelease
    assert not release(app, repo, issue, "v1.2.0-ee from main as a full release").prerelease
    assert release(app, repo, issue, "v1.3.0 as a draft from main").draft


def test_a_kind_that_goes_against_the_version_is_an_objection(agent, model, repo, issue):
    ask_model(agent, model, issue, "create_release", tag="v2.0.0-rc.1", prerelease=False)
    objection = "reads as a pre-release, but it would be a full release"
    assert objection in replies(issue)[0] and objection in repo.check_runs[0].summary
    agent.click(repo.check_runs[0])
    assert not repo.releases[0].prerelease


def test_a_draft_is_published_as_what_its_version_says(agent, model, hub, repo, issue):
    ship(hub, repo, "v1.0.0")
    first = hub.maintainer.release(repo, "v2.0.0-rc.1", draft=True)
    ask_model(agent, model, issue, "update_release", tag="v2.0.0-rc.1", draft=False)
    agent.click(repo.check_runs[-1])
    assert (first.draft, first.prerelease, repo.latest_release.tag_name) == (False, True, "v1.0.0")
    hub.maintainer.release(repo, "v2.0.0-rc.2", draft=True)
    ask_model(agent, model, issue, "update_release", tag="v2.0.0-rc.2", draft=False, prerelease=False)
    assert "reads as a pre-release" in repo.check_runs[-1].summary
