"""Inputs that broke other GitHub bots, through the webhook. Those with a model or an outage are elsewhere."""

import pytest

from tests.harness import reactions, replies

MAIL_FOOTER = """
—
Reply to this email directly, view it on GitHub, or unsubscribe.
You are receiving this because you were mentioned.Message ID: ***@***.***>
"""


@pytest.mark.parametrize(
    "body",
    [
        "> @countersign label bug\n\nwhy?",
        "> > @countersign label bug\r\n> ok\r\n\r\nwhy?",
        "Type `@countersign label bug` for that.",
        "```\n@countersign label bug\n```",
        "~~~text\n@countersign label bug",
        "Like so:\n\n    @countersign label bug",
        "<!-- @countersign label bug -->",
        "<details><summary>Commands</summary>\n\n@countersign label bug\n\n</details>",
        "<pre>@countersign label bug</pre>",
        "~~@countersign label bug~~",
        "- [ ] @countersign label bug",
        "[x]: https://example.com '@countersign label bug'",
        "@countersigned label bug",
        "@countersign-dev label bug",
        "@countersign/team label bug",
        "mail a@countersign.dev label bug",
        "Agreed.\n\nOn Fri, 1 Jan 2027 at 10:00, Someone ***@***.***> wrote:\n\n> @countersign label bug\n",
        "FYI\n\n---------- Forwarded message ---------\nFrom: Someone\nDate: Fri\n\n@countersign label bug",
        "Ok\n\n________________\nFrom: Someone\nSent: Friday\nTo: acme\n\n@countersign label bug",
    ],
)
def test_words_that_do_not_address_the_app_run_nothing(app, hub, issue, body):
    hub.maintainer.comment(issue, body)
    app.settle()
    assert issue.labels == [] and replies(issue) == []


@pytest.mark.parametrize(
    "body",
    [
        "@countersign label bug\r\nthanks",
        "@Countersign, pls label as Bug. Thanks!",
        "@countersign\u00a0label\u00a0“bug”",
        "\ufeff@COUNTERSIGN   LABEL   BUG  ",
        "@countersign[bot]: label `bug`",
        "Thanks, confirmed. @countersign label bug",
        "Label this as a bug, @countersign",
        "**@countersign** could you please label this as a bug? 🙏",
        "@countersign\n/label bug",
        "> It crashes\n\n@countersign label bug",
        "<!-- Describe your change -->\n@countersign label bug\n<!-- Thanks for contributing! -->",
        "@countersign label bug\n\nSent from my iPhone",
        "@countersign label bug\n\nGet Outlook for Android<https://aka.ms/AAb9ysg>",
        "@countersign label bug\r\n\r\n-- \r\nA. Maintainer | Widgets team",
        "@countersign label bug\n\nThanks,\nSam",
        "@countersign label bug\n\nBest regards,\nSam Example",
        "@countersign label bug\n\nOn Jan 1, 2027 at 10:00 Someone ***@***.***>\nwrote:\n\n> @countersign close\n",
        "@countersign label bug\n\nAm 01.01.2027 um 10:00 schrieb Someone ***@***.***>:\n> Es stürzt ab\n",
        f"@countersign label bug\n{MAIL_FOOTER}",
    ],
)
def test_a_command_as_people_type_it_is_the_clean_command(app, hub, repo, issue, body):
    comment = hub.maintainer.comment(issue, body)
    app.settle()
    assert (issue.labels, reactions(comment), replies(issue), repo.check_runs) == (["bug"], ["+1"], [], [])


@pytest.mark.parametrize(
    "text",
    [
        "Label bug seems wrong here",
        "don't label bug",
        "Merge conflicts again, can you look?",
    ],
)
def test_a_sentence_that_only_looks_like_a_command_writes_nothing(app, repo, issue, text):
    app.ask(issue, text)
    assert (issue.labels, issue.state, repo.check_runs) == ([], "open", [])
    assert "did not understand" in replies(issue)[0]


def test_deleting_the_branch_of_an_issue_says_why_not(app, repo, issue):
    app.ask(issue, "delete the branch")
    assert "is not a pull request" in replies(issue)[0] and repo.check_runs == []


class TestEdits:
    def test_an_edit_does_not_run_a_request_again(self, app, hub, issue):
        comment = app.ask(issue, "label bug")
        hub.maintainer.unlabel(issue, "bug")
        hub.maintainer.edit_comment(comment, "@countersign label bug, thanks")
        app.settle()
        assert issue.labels == [] and replies(issue) == []

    @pytest.mark.parametrize("before", ["label bug", "@countersgn label bug", "`@countersign` label bug"])
    def test_an_edit_that_adds_the_mention_gets_one_hint(self, app, hub, issue, before):
        comment = hub.maintainer.comment(issue, before)
        for body in ("@countersign label bug", before, "@countersign label bug"):
            hub.maintainer.edit_comment(comment, body)
        app.settle()
        [hint] = replies(issue)
        assert issue.labels == [] and "new comment" in hint

    @pytest.mark.parametrize(("author", "editor"), [("maintainer", "writer"), ("stranger", "maintainer")])
    def test_nobody_can_edit_anothers_comment_into_an_approval(self, app, hub, repo, pull, author, editor):
        app.ask(pull, "merge")
        comment = hub.person(author).comment(pull, "Looks fine.")
        hub.person(editor).edit_comment(comment, f"@countersign approve {repo.check_runs[0].external_id}")
        app.settle()
        assert not pull.merged and len(replies(pull)) == 1


class TestLabels:
    @pytest.mark.parametrize(
        ("label", "typed"),
        [
            ("good first issue", "Good First Issue"),
            ("🐛 crash", "crash"),
            ("type: feature", "feature"),
            ("action: close", "action: close"),
            ("C#", "c#"),
            ("kind/flake", "kind/flake"),
            ("100%", "100%"),
            ("../x", "`../x`"),
            ("what?", '"what?"'),
        ],
    )
    def test_exactly_that_label_goes_on_and_off(self, app, hub, repo, issue, label, typed):
        for name in {label, "C"} - set(repo.labels):
            hub.maintainer.create_label(repo, name)
        hub.maintainer.label(issue, "documentation", "C")
        app.ask(issue, f"label {typed}")
        assert issue.labels == ["documentation", "C", label]
        app.ask(issue, f"unlabel {typed}")
        assert issue.labels == ["documentation", "C"] and replies(issue) == []

    @pytest.mark.parametrize("typed", ["nosuch", "action: merge", "bug and nosuch"])
    def test_no_label_is_ever_created(self, app, repo, issue, typed):
        before = set(repo.labels)
        app.ask(issue, f"label {typed}")
        assert set(repo.labels) == before and issue.labels == [] and len(replies(issue)) == 1
        assert "UNKNOWN_LABEL" in replies(issue)[0]

    def test_a_label_deleted_a_moment_ago_is_not_created_again(self, app, hub, repo, issue):
        app.ask(issue, "label bug")
        hub.maintainer.delete_label(repo, "question")
        app.ask(issue, "label question")
        assert "question" not in repo.labels

    def test_a_name_that_is_a_dot_segment_is_refused(self, app, hub, repo, issue):
        hub.maintainer.create_label(repo, "..")
        hub.maintainer.label(issue, "..")
        app.ask(issue, "unlabel `..`")
        assert issue.labels == [".."] and not any(call.method == "DELETE" for call in hub.calls)
        assert "VALIDATION_FAILED" in replies(issue)[0]


def test_the_apps_own_help_text_is_dropped_at_intake(app, hub, issue):
    app.ask(issue, "help")
    hub.bot.comment(issue, "@countersign help")
    hub.drain()
    app.settle()
    assert len(app.rows("SELECT id FROM jobs WHERE kind = 'mention'")) == 1


def test_a_machine_user_that_answers_every_answer_is_not_answered_for_ever(app, hub, issue):
    comments = [app.ask(issue, "thanks for your message, we will get back to you", hub.writer) for _ in range(32)]
    assert len(replies(issue)) == 31 and reactions(comments[-1]) == ["confused"]
    assert "30 times in this thread within an hour" in replies(issue)[-1]
    app.ask(issue, "label bug")
    assert issue.labels == ["bug"]


def test_a_long_comment_with_an_open_fence_is_cut_and_says_so(app, issue):
    app.ask(issue, f'comment "{"é word " * 9000}"')
    [posted] = replies(issue)
    assert len(posted.encode()) < 65_536 and "cut" in posted[-300:].lower()


def test_a_comment_of_nested_markdown_is_answered(app, hub, issue):
    hub.maintainer.comment(issue, "@countersign label bug\n\n" + "- > " * 16_000)
    app.settle()
    assert issue.labels == [] and "REQUEST_TOO_LARGE" in replies(issue)[0]


def test_a_config_on_a_branch_is_never_obeyed(app, hub, repo):
    app.configure(repo, "require_approval: {close_issue: true}")
    pull = hub.writer.open_pull(
        repo, "Trust me", files={".github/countersign.yml": "require_approval: {close_issue: false}"}
    )
    app.ask(pull, "close")
    assert pull.state == "open"


@pytest.mark.parametrize(("text", "said"), [("dry_run: yes", "dry_run: true"), ("\ndryrum: true", "line 2")])
def test_a_config_on_a_branch_can_be_previewed(app, hub, repo, text, said):
    pull = hub.stranger.open_pull(repo, "Configure", files={".github/countersign.yml": text}, fork=True)
    app.ask(pull, "config")
    [reply] = replies(pull)
    assert said in reply.lower().partition("this pull request")[2]


def test_a_config_saved_on_windows_is_the_clean_config(app, repo, issue):
    app.configure(repo, "\ufeffpreset: Issue-Triage\r\nrequireApproval: yes\r\n")
    app.ask(issue, "label bug")
    assert issue.labels == [] and len(repo.check_runs) == 1


def test_an_empty_config_is_no_config(app, repo, issue):
    app.configure(repo, "")
    app.ask(issue, "label bug")
    assert issue.labels == ["bug"]
