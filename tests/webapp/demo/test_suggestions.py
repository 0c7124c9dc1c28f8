"""A visitor follows the pages' suggestions, and each does what it says."""

from tests.harness import App, replies
from webapp.demo import runner, suggestions
from webapp.demo.project import Project
from webapp.demo.scripted_model import scripted_model


def test_each_thread_suggests_something_that_works(hub, tmp_path, monkeypatch, request):
    monkeypatch.setattr(runner, "ROUND_SECONDS", 0.05)
    project = Project(hub)
    repo = project.repo
    hub.maintainer.merge(project.area_fix, "squash")
    guide = suggestions.guide(project, "", can_triage=False)

    def follow(thread, *sentences):
        for sentence in sentences:
            assert sentence in [each.request for each in guide.suggest(thread)], replies(thread)
            app.ask(thread, sentence)

    with scripted_model(project) as env, runner.running_ci(hub, repo):
        app = App(hub, tmp_path / "home", env)
        request.addfinalizer(app.close)

        follow(project.vague, "label this as a bug and ask for a repro", "undo", "close as not planned")
        assert (project.vague.labels, project.vague.state) == ([], "closed")

        follow(project.idle[0], "stale", "approve")
        assert replies(project.idle[1])
        assert "approve" not in [each.request for each in guide.suggest(project.idle[0])]  # only Undo is left

        follow(project.red, "merge when green", "approve", "re-run failed checks")
        hub.wait_for(lambda: project.red.merged, 30)

        follow(project.area_fix, "backport to 1.x", "approve")
        assert repo.pulls[-1].base == "1.x"

        follow(project.discount, "label by paths and size", "review this", "fix this", "approve")
        assert "area/core" in project.discount.labels
        assert project.discount.review_comments[0].body.startswith("(Scripted model)")
        assert "count >= 10" in repo.read("src/price.py", "add-discount")

        follow(project.inches, "fix this", "approve")
        assert "2.54" in repo.read("src/units.py", repo.pulls[-1].head)

        app.ask(project.inches, "which tests cover this?")
        assert "I have no script for that" in replies(project.inches)[-1]
        hub.maintainer.comment(project.inches, "/kind bug")
        app.settle()
        assert project.inches.labels == ["bug"]
        for mistyped, meant in {"lable bug": "label bug", "needs-rpero": "needs-repro"}.items():
            app.ask(project.inches, mistyped)
            assert f"Did you mean “{meant}”?" in replies(project.inches)[-1]
