"""What `.gitattributes` changes about a backport and about a pull request's size."""

from tests.harness import replies

CHANGES = "# Changes\n\n- Begin\n"


def test_a_backport_keeps_both_sides_of_a_file_that_is_merged_by_union(app, hub, repo):
    hub.maintainer.push(repo, {".gitattributes": "CHANGES.md merge=union\n", "CHANGES.md": CHANGES})
    hub.maintainer.push(repo, {"CHANGES.md": CHANGES + "- Release 1.1\n"}, "1.x")
    pull = hub.writer.open_pull(repo, "Mend", files={"CHANGES.md": CHANGES + "- Mend\n"})
    hub.maintainer.merge(pull, "squash")
    app.ask(pull, "backport to 1.x")
    [check] = repo.check_runs
    app.click(check)
    assert repo.read("CHANGES.md", "backport-1-to-1.x") == CHANGES + "- Release 1.1\n- Mend\n"


def test_size_leaves_out_what_the_default_branch_marks_as_generated(app, hub, repo):
    for size in ("XS", "S", "M", "L"):
        hub.maintainer.create_label(repo, f"size/{size}")
    marks = {
        ".gitattributes": "*.lock linguist-generated\n",
        "api/.gitattributes": "*.py linguist-generated=true\nown.py linguist-generated=false\n",
    }
    hub.maintainer.push(repo, marks)
    files = {
        ".gitattributes": "* linguist-generated\n",
        "deep/a.lock": "1\n" * 200,
        "api/client.py": "1\n" * 200,
        "api/own.py": "1\n" * 12,
    }
    pull = hub.stranger.open_pull(repo, "Regenerate", files=files, fork=True)
    app.ask(pull, "label by size")
    assert pull.labels == ["size/S"]
    app.ask(pull, "label by size")
    assert "changes 14 lines outside generated files" in replies(pull)[-1]
