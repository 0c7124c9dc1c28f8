"""Labels that are known by their kind, whatever their exact words."""

from tests.core.commands.test_stale_exemptions import warned


def test_a_word_for_stale_beside_one_that_exempts_spares_an_issue(app, hub, repo):
    sparing = [
        *("stale/never", "prevent-stale", "bypass-stale", "anti-stale", "stale-proof", "disable-stale-bot"),
        *("Stalebot Immune", "neverStale", "staleproof", "un-stale-able", "stale: no", "won’t go stale"),
    ]
    others = ["stale", "lifecycle/stale", "stale: no response", "no-issue-activity", "notify stale", "bulletproof"]
    for label in sparing + others:
        hub.maintainer.create_label(repo, label)
        hub.stranger.open_issue(repo, label).labels = [label]
    assert warned(app, repo) == others


def test_a_label_that_starts_a_merge_waits(app, hub, repo):
    merging = ["merge", "🚀 Merge", "bors-merge", "ready to ship", "action: merge", "commit-queue", "safe to merge"]
    others = ["merge conflict", "area/merge", "do not merge", "unable to merge", "shipping", "needs merge"]
    applied = []
    for label in merging + others:
        hub.maintainer.create_label(repo, label)
        pull = hub.writer.open_pull(repo, "Fix")
        app.ask(pull, f'label "{label}"', hub.triager)
        applied += pull.labels
    assert applied == others
    assert len(repo.check_runs) == len(merging)
