"""Patterns in the style of minimatch either work or are a mistake in the config."""

from tests.core.flows.automations.test_patterns import automate
from tests.harness import replies


def test_alternatives_in_parentheses_or_with_spaces(app, hub, repo):
    conditions = {
        "bug": {"paths": ["src/**/*.@(js|ts)"]},
        "enhancement": {"paths": ["*.{js, ts}"]},
        "documentation": {"paths": ["*.{ md , ts }"]},
        "question": {"paths": ["*.@(j|t)s?(x)"]},
    }
    automate(app, repo, conditions)
    script = hub.writer.open_pull(repo, "Script", files={"src/a.ts": "1"})
    other = hub.writer.open_pull(repo, "Other", files={"src/a.py": "1"})
    app.settle()
    assert (sorted(script.labels), other.labels) == (sorted(conditions), [])


def test_a_group_that_negates_or_repeats_is_a_mistake_with_a_fix(app, repo, issue):
    for pattern in ("!(docs)/**", "src/!(*.md)", "+(a|aa)b", "*(a|b).js"):
        automate(app, repo, {"bug": {"paths": [pattern]}})
        app.ask(issue, "label bug")
        assert '["**", "!docs/**"]' in replies(issue)[-1], pattern
