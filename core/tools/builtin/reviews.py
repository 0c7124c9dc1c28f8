"""Reviews and their threads."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field, model_validator

from core.domain.roles import Role
from core.errors import Problem, RetryLater, Unavailable
from core.parallel import parallel
from core.text.markers import REVIEWED, reviewed
from core.tools.already import already_so
from core.tools.arguments import Id, Name, Page, invalid, refused
from core.tools.builtin.comments import Body, thread_of
from core.tools.builtin.pulls import open_pull, seen_pull
from core.tools.changed import Changed
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Read, Step, Write
from core.tools.evidence import created, marked, marked_since
from core.tools.grounds import unedited
from core.tools.review_findings import Finding
from core.tools.shape import PAGE, paged, pick
from core.tools.show import block, names
from core.tools.threads import as_rest, posts, reviews_of

_THREADS_PER_PAGE = 15
_MOST_COLLAPSED = 3  # earlier reviews of ours, after a new one

_THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 50, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id path line isResolved isOutdated resolvedBy { login } comments(first: 20) { totalCount
      nodes { fullDatabaseId body createdAt lastEditedAt author { __typename login } } } } } } } }"""
_THREAD = """query($id: ID!) { node(id: $id) { ... on PullRequestReviewThread {
  isResolved path line pullRequest { number } repository { nameWithOwner }
  comments(last: 100) { nodes { id createdAt lastEditedAt author { __typename login } } } } } }"""
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }"
_COLLAPSE = "mutation($id: ID!) { minimizeComment(input: {subjectId: $id, classifier: OUTDATED}) { clientMutationId } }"


def review_threads(context: Context, number: int) -> Iterator[dict[str, Any]]:
    after = None
    while True:
        found = context.query(_THREADS, number=number, after=after)["pullRequest"]["reviewThreads"]
        yield from found["nodes"]
        if not found["pageInfo"]["hasNextPage"]:
            return
        after = found["pageInfo"]["endCursor"]


def _review_thread(context: Context, thread_id: str) -> Any:
    return context.api.graphql(_THREAD, id=thread_id)["node"]


class ListPullRequestReviews(Read):
    """List a pull request's reviews."""

    permissions = ("pull_requests",)
    number: Id | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        number = context.number(self.number)
        found, more = context.api.page("pulls/{}/reviews", number, per_page=PAGE, page=self.page)
        return paged(reviews_of(context, number, found), self.page, more)


class ListPullRequestReviewThreads(Read):
    """List inline review threads, unresolved first."""

    permissions = ("pull_requests",)
    number: Id | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        number = context.number(self.number)
        threads = sorted(review_threads(context, number), key=lambda thread: thread["isResolved"])
        end = self.page * _THREADS_PER_PAGE
        fields = "thread_id=id path line resolved=isResolved outdated=isOutdated count=comments.totalCount"
        shown = []
        for thread in threads[end - _THREADS_PER_PAGE : end]:
            comments = posts(context, number, map(as_rest, thread["comments"]["nodes"]))
            shown.append(pick(thread, fields) | {"comments": comments})
        return paged(shown, self.page, more=len(threads) > end)


class CreatePullRequestReview(Write):
    """Post one review that only comments. line is in the new file, or with side LEFT the old. A ```suggestion block
    in a comment replaces its lines."""

    permissions = ("pull_requests",)
    risk = 1
    role = Role.READ
    repeatable = True
    number: Id | None = None
    body: Body
    comments: Annotated[list[Finding], Field(max_length=60)] = []

    @model_validator(mode="before")
    @classmethod
    def _without_verdict(cls, given: Any) -> Any:
        """Models know GitHub's `event` argument and pass it unasked. Whatever it says, the review only comments."""
        return {key: value for key, value in given.items() if key != "event"} if isinstance(given, dict) else given

    def plan(self, context: Context) -> Plan:
        number = context.number(self.number)
        paths = {finding.path for finding in self.comments}
        changed = Changed(context.api, number)  # afresh, since the head may have moved
        pull, files = parallel(
            lambda: seen_pull(context, number),
            lambda: changed.until(lambda listed: paths <= {file["filename"] for file in listed}) if paths else [],
        )
        patches = {file["filename"]: file.get("patch") or "" for file in files}
        body = self.body
        inline = []
        for finding in (each.ordered() for each in self.comments):
            if finding.is_within(patches.get(finding.path, "")):
                inline.append(finding)
            else:  # one such comment would make GitHub refuse the whole review
                body += f"\n\n{finding.for_review_body()}"
        parts = ["It neither approves nor blocks.", block(body)]
        parts += [f"{finding.place}\n\n{block(finding.body)}" for finding in inline]
        title = f"Review #{number}"
        if inline:
            title += " with 1 inline comment" if len(inline) == 1 else f" with {len(inline)} inline comments"
        call = self.having(number=number, body=body, comments=inline)
        return call.planned(title, preview="\n\n".join(parts), target=number, pins={"head": pull["head"]["sha"]})

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        open_pull(context, self.number)
        return ()

    def execute(self, context: Context, step: Step) -> Outcome:
        comments = [finding.for_github() for finding in self.comments]
        focus = step.pins.get("focus", "")
        covered = f"\n\n{REVIEWED.format(focus, step.pins['reviewed'])}" if focus else ""
        review = {
            "event": "COMMENT",
            "commit_id": step.pins["head"],
            "body": step.mark(self.body + covered),
            "comments": comments,
        }
        posted = context.api.send("POST", "pulls/{}/reviews", self.number, **review)
        # The review is posted, so no failure from here on may make it look otherwise.
        with suppress(Problem, RetryLater, Unavailable):
            if focus and not step.pins["since"]:
                self.collapse_earlier(context, posted["id"], focus)
        return created(posted)

    def collapse_earlier(self, context: Context, new_id: int, focus: str) -> None:
        """This review covers everything, so mark our last ones with the same focus as outdated."""
        earlier = [
            review
            for review in context.api.every("pulls/{}/reviews", self.number)
            if context.wrote(review["user"]) and reviewed(review["body"])[0] == focus and review["id"] != new_id
        ]
        for review in earlier[-_MOST_COLLAPSED:]:
            context.api.graphql(_COLLAPSE, id=review["node_id"])

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return marked(context, step, context.api.every("pulls/{}/reviews", self.number))


class ReplyToReviewComment(Write):
    """Reply to an inline review comment."""

    permissions = ("pull_requests",)
    routine = True
    risk = 1
    role = Role.READ
    repeatable = True
    comment_id: Id
    body: Body

    def plan(self, context: Context) -> Plan:
        comment = context.api.get("pulls/comments/{}", self.comment_id)
        number = thread_of(comment)
        first = comment.get("in_reply_to_id") or comment["id"]  # replies cannot nest
        title = f"Reply to review comment {first} on #{number}"
        return self.having(comment_id=first).planned(
            title, preview=block(self.body), target=number, pins={"pull": number}
        )

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        comment = context.api.get("pulls/comments/{}", self.comment_id)
        return [unedited("comment", comment["body"], "the comment that it answers")]

    def execute(self, context: Context, step: Step) -> Outcome:
        path = "pulls/{}/comments/{}/replies"
        return created(context.api.send("POST", path, step.pins["pull"], self.comment_id, body=step.mark(self.body)))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        since = marked_since(context, step)
        return marked(context, step, context.api.every("pulls/{}/comments", step.pins["pull"], since=since))


class ResolveReviewThread(Write):
    """Resolve a review thread."""

    permissions = ("pull_requests", "contents")  # GitHub lets only those who can push resolve a thread
    risk = 1
    repeatable = True
    thread_id: Annotated[Name, Field(pattern=r"^[\w=+/-]+$")]

    def plan(self, context: Context) -> Plan:
        thread = context.once(_review_thread, self.thread_id)
        if not thread:
            raise invalid("That is not a review thread.", "Take a thread_id from list_pull_request_review_threads.")
        if thread["repository"]["nameWithOwner"].lower() != context.repository.name.lower():
            raise refused("That thread is in another repository.", "Name one in this repository.")
        number = thread["pullRequest"]["number"]
        place = names([f"{thread['path']}:{thread['line'] or 'outdated'}"])
        return self.planned(f"Resolve a review thread on #{number}", preview=f"At {place}.", target=number)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        thread = context.once(_review_thread, self.thread_id)
        if not thread:
            raise invalid("The review thread is gone.", "There is nothing to resolve.")
        if thread["isResolved"]:
            raise already_so("The review thread is already resolved.")
        # The app's own reply may be posted between this proposal and its approval.
        count = sum(not context.wrote(as_rest(comment)["user"]) for comment in thread["comments"]["nodes"])
        return [Ground(name="comments", value=count, text=f"Comments by others in the review thread: {count}.")]

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.graphql(_RESOLVE, id=self.thread_id)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return Outcome() if _review_thread(context, self.thread_id)["isResolved"] else None
