"""What other bots do and this one does not. With no model to try it, the reply says what can be done instead."""

from core.commands.grammar.clause import Clause, NoCommand, command
from core.commands.grammar.phrasings.fragments import IT, REMOVE, THE
from core.domain.call import Call
from core.errors import Problem

NOT_OFFERED = "NOT_OFFERED"


def _not_offered(*phrasings: str, cause: str, fix: str) -> None:
    @command(*phrasings)
    def refuse(clause: Clause) -> list[Call]:
        raise NoCommand(Problem(NOT_OFFERED, f"{cause} Nothing was done.", fix))


_not_offered(
    f"/?(?:rebase|recreate)(?:{IT}| (?:the|this) branch)(?: (?:on|onto|against|with|on top of) .+)?",
    cause="I never rewrite a branch.",
    fix="`update the branch` merges the base into it, and `rebase and merge` merges the pull request by rebasing.",
)
_not_offered(
    f"/?squash(?:{IT}| (?:the |these )?commits)",
    cause="I never rewrite a branch.",
    fix="`squash and merge` merges the pull request as one commit.",
)
_not_offered(
    "/(?:remove-)?lgtm(?: cancel)?",
    cause="I do not approve pull requests.",
    fix="Approve it in a review on GitHub. Then `merge` or `merge when green` merges it, and `hold` keeps it back.",
)
_not_offered(
    r"(?:un)?ignore \S+ (?:dependency|(?:major|minor|patch) version)",
    r"show \S+ ignore conditions",
    cause="I do not manage dependency updates.",
    fix="Say that to `@dependabot`. I can `close` or `merge` this pull request.",
)
_not_offered(
    f"/?transfer(?:-issue)?{IT}(?: (?:over )?to)? .+",
    f"move{IT} to (?:the )?\\S+ repo(?:sitory)?",
    cause="I do nothing in another repository.",
    fix='Use "Transfer issue" in the sidebar on GitHub.',
)
_not_offered(
    f"(?:convert|move|turn){IT} (?:to|into) {THE}discussions?",
    cause="GitHub gives apps no way to convert an issue to a discussion.",
    fix='Use "Convert to discussion" in the sidebar on GitHub.',
)
_not_offered(
    f"(?:add|move|put){IT} (?:to|on|in|into) (?:.+ )?(?:project|board|column)(?: \\S+)?",
    "/project .+",
    cause="No command edits a project board.",
    fix="I can set a milestone, as in `milestone 2.0`, or a label.",
)
_not_offered(
    "(?:close|label|move|lock|assign|merge|reopen) (?:all|every) .+",
    cause="No command edits all the threads that fit a search.",
    fix="Name them, as in `close #12 and #13`. `stale` handles idle ones.",
)
_not_offered(
    f"{REMOVE} (?:all (?:of )?(?:the )?|the )?labels(?: from <it>)?",
    cause="No command removes every label.",
    fix="Name them, as in `unlabel bug and docs`.",
)
_not_offered(
    "(?:hide|minimi[sz]e) .*comments?",
    cause="No command hides comments.",
    fix='Use "Hide" in the menu of the comment. `lock` stops further ones.',
)
_not_offered(
    "/?(?:author|reviewer|waiting[ -]on[ -](?:author|review))",
    cause="Which labels say whose turn it is differs between projects.",
    fix="Name them, as in `label +waiting-on-author -waiting-on-review`, or make that a shortcut in the config.",
)
_not_offered(
    r"/?remind (?:@(?!me\b)\S+|the (?:author|reporter)|him|her|them) .+",
    cause="I remind only the person who asks.",
    fix="Write `remind me in 2 days`, or mention them in a comment of your own.",
)
_not_offered(
    "/override .+",
    cause="I never mark a check as passed.",
    fix="`re-run the failed checks` runs it again.",
)
