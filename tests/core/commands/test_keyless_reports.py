"""`why is CI failing`, `release notes` and `release`."""

from tests.harness import replies


def merged(hub, repo, title, *labels):
    pull = hub.writer.open_pull(repo, title)
    hub.maintainer.label(pull, *labels)
    hub.maintainer.merge(pull)


def test_why_ci_fails_shows_the_failed_job_and_keeps_its_log_in_a_fence(app, hub, pull):
    log = "\n".join([*["noise"] * 500, "```", "ERROR: @octocat broke it", "##[error]Exit code 1"])
    hub.ci.run(pull, {"lint": ("success", "clean"), "test": ("failure", log)})
    app.ask(pull, "why is CI failing?")
    before, inside, _ = replies(pull)[0].split("````")
    assert "`test`" in before and "lint" not in before
    assert "ERROR: @octocat broke it" in inside and inside.count("noise") < 30


def test_it_says_so_when_nothing_failed(app, hub, pull, issue):
    hub.ci.check(pull, "lint")
    hub.ci.check(pull, "slow", None)
    app.ask(issue, f"why is CI failing on #{pull.number}")
    assert "Nothing has failed" in replies(issue)[0] and "Still running: `slow`" in replies(issue)[0]


def test_on_an_issue_it_is_about_the_default_branch(app, hub, repo, issue):
    hub.ci.run(repo, {"test": ("failure", "Error: broken")})
    app.ask(issue, "why is CI failing?")
    assert replies(issue)[0].startswith(f"1 check failed on `{repo.branches['main'][:7]}`")


def test_release_notes_are_grouped_and_a_release_waits(app, hub, repo, issue):
    merged(hub, repo, "Shipped before", "bug")
    hub.maintainer.release(repo, "v1.0.0")
    merged(hub, repo, "Tidy up")
    merged(hub, repo, "Stop the crash @octocat", "type: bug", "area/cli")
    merged(hub, repo, "Go faster", "performance")
    merged(hub, repo, "Add export", "enhancement")
    app.ask(issue, "release notes")
    [notes] = replies(issue)
    headings = [line[4:] for line in notes.splitlines() if line.startswith("### ")]
    assert headings == ["Features", "Fixes", "performance", "Other changes"]
    assert f"- Add export ([#6]({repo.html_url}/pull/6), by [writer]({hub.url}/writer))" in notes
    assert "Shipped before" not in notes and "@octocat" not in notes

    app.ask(issue, "release v1.1.0")
    assert len(repo.releases) == 1
    app.click(repo.check_runs[0])
    assert repo.releases[1].tag_name == "v1.1.0"
    assert f"([#6]({repo.html_url}/pull/6), by @writer)" in repo.releases[1].body


def test_the_notes_of_an_existing_tag_end_at_it(app, hub, repo, issue):
    merged(hub, repo, "In the tag")
    repo.tags["v1"] = repo.branches["main"]
    merged(hub, repo, "After the tag")
    app.ask(issue, "release v1")
    assert "In the tag" in repo.check_runs[0].summary and "After the tag" not in repo.check_runs[0].summary
