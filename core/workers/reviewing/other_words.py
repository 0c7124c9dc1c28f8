"""A reviewer may put its findings in its answer or in a comment. Those words are checked as a review's are."""

from core.errors import Problem
from core.run import Run
from core.store import actions, runs
from core.tools.builtin.pulls import seen_pull
from core.tools.builtin.reviews import CreatePullRequestReview
from core.workers.reviewing import checking
from core.workers.reviewing.privacy import review_of
from core.workers.reviewing.scope import Scope
from core.workers.reviewing.sifting import Fate, Sieve


def add_nothing(run: Run) -> bool:
    """Whether a review was all that was asked for, and has been given."""
    asked = review_of(run)
    if asked is None or not asked.is_all or run.in_terminal:
        return False
    reviews = [each for each in run.journal.read(actions.of_run) if each.plan.tool == CreatePullRequestReview.tool_name]
    return any(each.state in ("done", "waiting") for each in reviews)


def may_be_posted(run: Run, words: str) -> bool:
    """True in a run that is no review. Words that reveal an older weakness make it go on as a security review."""
    asked = review_of(run)
    if asked is None or run.in_terminal:
        return True
    try:
        scope = Scope(seen_pull(run.context, asked.number))
        sieve = Sieve.of(run.context, scope, [], is_sealed=False)
    except Problem as problem:
        return problem.code == "NOT_FOUND"  # it is no pull request, so there is no change to hold the words against
    verdict = checking.of_other_words(run, sieve, words)
    if verdict.fate == Fate.PRIVATE:
        run.journal.write(runs.seal_but_for_a_review)
    return verdict.fate in (Fate.HOLDS, Fate.REPEATS)
