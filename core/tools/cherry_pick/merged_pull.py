"""What a merged pull request did to its base, whether it was merged, squashed or rebased."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from core.parallel import parallel
from core.tools.arguments import invalid
from core.tools.builtin.pulls import seen_pull
from core.tools.context import Context
from core.tools.merge_commits import merge_commits

MOST_COMMITS = 250  # GitHub lists no more of a pull request


@dataclass(frozen=True)
class MergedPull:
    """Its whole change is the difference between the commits `before` and `after`."""

    pull: dict[str, Any]
    before: str
    after: str
    is_merge_commit: bool
    commits: list[dict[str, Any]]  # with the `author` and `message` of each that reached the base, oldest first

    @property
    def is_range(self) -> bool:
        """Whether it was rebased, as several commits."""
        return not self.is_merge_commit and len(self.commits) > 1

    @property
    def git_arguments(self) -> str:
        """How `git cherry-pick` and `git revert` are told of this change."""
        if self.is_merge_commit:
            return f"-m 1 {self.after}"
        return f"{self.before}..{self.after}" if self.is_range else self.after


def merged_pull(context: Context, number: int) -> MergedPull:
    pull = seen_pull(context, number)
    if not pull["merged"]:
        state = "is not merged yet" if pull["state"] == "open" else "was closed without being merged"
        raise invalid(f"#{number} {state}.", "Ask once it is merged.")
    after = merge_commits(context.api, [pull]).get(number)
    if not after:
        raise invalid(f"GitHub does not say by which commit #{number} was merged.", "Do this one by hand.")
    last, listed = parallel(
        lambda: context.once(git_commit, after),
        lambda: list(islice(context.api.every("pulls/{}/commits", number), MOST_COMMITS)),
    )
    written = [each["commit"] for each in listed if len(each["parents"]) == 1]
    is_merge_commit = len(last["parents"]) > 1
    landed = [last] if is_merge_commit else _squashed_or_rebased(context, number, last, written)
    if not landed[0]["parents"]:
        raise invalid(f"#{number} holds the repository's first commit.", "Do this one by hand.")
    commits = written if is_merge_commit and written else landed
    return MergedPull(pull, landed[0]["parents"][0]["sha"], after, is_merge_commit, commits)


def git_commit(context: Context, sha: str) -> Any:
    return context.api.get("git/commits/{}", sha)


def _squashed_or_rebased(context: Context, number: int, last: Any, written: list[Any]) -> list[Any]:
    """GitHub does not say which it was. A rebase leaves up to as many commits as were written, with `last` on top."""
    landed = [last]
    while len(landed) < len(written) and landed[0]["parents"]:
        parent = _if_brought_by(context, number, landed[0]["parents"][0]["sha"], written)
        if parent is None:
            break
        landed.insert(0, parent)
    return landed


def _if_brought_by(context: Context, number: int, sha: str, written: list[Any]) -> Any:
    """The commit, if this pull request brought it to the base."""
    commit, pulls = parallel(lambda: git_commit(context, sha), lambda: context.api.get("commits/{}/pulls", sha))
    if merged := [pull["number"] for pull in pulls if pull["merged_at"]]:
        return commit if number in merged else None
    # Just after a merge, GitHub may not know yet. A rebase keeps each commit's author, date and message.
    is_a_copy = any((each["author"], each["message"]) == (commit["author"], commit["message"]) for each in written)
    return commit if is_a_copy else None
