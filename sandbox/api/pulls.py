"""Pull requests, their reviews and merging."""

from functools import partial
from typing import Any

from sandbox import git
from sandbox.api.issues import find_comment, listed, page_comments, update_thread
from sandbox.api.routing import Api, by_id, one_of, repo_route
from sandbox.state import Comment, Json, Pull, Refusal, Review, invalid

REVIEW_STATES = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}


@repo_route("GET /pulls", "pull_requests")
def list_pulls(api: Api) -> Any:
    head = api.query.get("head", "")
    pulls = [
        pull
        for pull in api.repo.pulls
        # GitHub ignores a head filter that lacks the owner.
        if (":" not in head or head == f"{(pull.fork or pull.repo).owner}:{pull.head}")
        and api.query.get("base") in (None, pull.base)
    ]
    direction = "desc" if api.query.get("sort", "created") == "created" else "asc"
    return api.page(listed(api, pulls, direction), api.shapes.listed_pull)


@repo_route("POST /pulls", "pull_requests")
def create_pull(api: Api) -> Any:
    repo, body = api.repo, api.body
    head = one_of("head", body["head"].removeprefix(f"{repo.owner}:"), repo.branches)
    base = one_of("base", body["base"], repo.branches)
    if any((pull.head, pull.base, pull.state, pull.fork) == (head, base, "open", None) for pull in repo.pulls):
        raise invalid("head", f"A pull request already exists for {repo.owner}:{head}.", "custom")
    if not git.history(repo, repo.branches[head], repo.branches[base]):
        raise invalid("head", f"No commits between {base} and {head}", "custom")
    text, draft = body.get("body") or "", body.get("draft", False)
    return api.shapes.pull(api.actor.open_pull(repo, body["title"], text, branch=head, base=base, draft=draft)), 201


@repo_route("GET /pulls/<int:number>", "pull_requests contents")
def get_pull(api: Api, number: int) -> Any:
    return api.shapes.pull(api.pull(number))


@repo_route("PATCH /pulls/<int:number>", "pull_requests")
def update_pull(api: Api, number: int) -> Any:
    update_thread(api, api.pull(number))
    return get_pull(api, number)


@repo_route("GET /pulls/<int:number>/files", "pull_requests")
def list_files(api: Api, number: int) -> Any:
    return api.page(git.pull_changes(api.pull(number))[:3000], partial(api.shapes.change, api.repo))


@repo_route("GET /pulls/<int:number>/commits", "pull_requests")
def list_commits(api: Api, number: int) -> Any:
    pull = api.pull(number)
    return api.page(git.history(api.repo, pull.head_sha, pull.base_sha)[::-1], partial(api.shapes.commit, api.repo))


def review_shape(api: Api, review: Review) -> Json:
    return api.shapes.review(review) | {"state": review.state}


def draft_comment(api: Api, pull: Pull, given: Json) -> Comment:
    place = {name: given[name] for name in ("line", "start_line", "side") if name in given}
    return Comment(pull, api.actor.login, given["body"], path=given["path"], **place)


@repo_route("GET /pulls/<int:number>/reviews", "pull_requests")
def list_reviews(api: Api, number: int) -> Any:
    return api.page(api.pull(number).reviews, partial(review_shape, api))


@repo_route("POST /pulls/<int:number>/reviews", "pull_requests", "read")
def create_review(api: Api, number: int) -> Any:
    pull, state = api.pull(number), REVIEW_STATES[one_of("event", api.body["event"], REVIEW_STATES)]
    one_of("commit_id", api.body.get("commit_id", pull.head_sha), api.repo.commits)
    comments = [draft_comment(api, pull, given) for given in api.body.get("comments", [])]
    if state != "COMMENTED" and pull.author == api.actor.login:
        raise Refusal(422, "Unprocessable Entity", ["Can not approve or request changes on your own pull request"])
    body = api.body.get("body", "") if comments or state == "APPROVED" else api.body["body"]
    return review_shape(api, api.actor.review(pull, body, state, comments))


@repo_route("GET /pulls/<int:number>/comments", "pull_requests")
def list_review_comments(api: Api, number: int) -> Any:
    return page_comments(api, api.pull(number).review_comments)


@repo_route("POST /pulls/<int:number>/comments", "pull_requests", "read")
def create_review_comment(api: Api, number: int) -> Any:
    if "in_reply_to" in api.body:
        return reply(api, number, api.body["in_reply_to"])
    one_of("commit_id", api.body["commit_id"], api.repo.commits)
    comment = draft_comment(api, api.pull(number), api.body)
    api.actor.review(api.pull(number), comments=[comment])
    return api.shapes.comment(comment), 201


@repo_route("POST /pulls/<int:number>/comments/<int:parent>/replies", "pull_requests", "read")
def reply(api: Api, number: int, parent: int) -> Any:
    pull = api.pull(number)
    comment = api.actor.review_comment(pull, api.body["body"], reply_to=by_id(pull.review_comments, parent))
    return api.shapes.comment(comment), 201


@repo_route("GET /pulls/comments/<int:number>", "pull_requests")
def get_review_comment(api: Api, number: int) -> Any:
    return api.shapes.comment(find_comment(api, number, on_diff=True))


@repo_route("PATCH /pulls/comments/<int:number>", "pull_requests")
def update_review_comment(api: Api, number: int) -> Any:
    api.actor.edit_comment(find_comment(api, number, on_diff=True), api.body["body"])
    return get_review_comment(api, number)


@repo_route("DELETE /pulls/comments/<int:number>", "pull_requests")
def delete_review_comment(api: Api, number: int) -> None:
    api.actor.delete_comment(find_comment(api, number, on_diff=True))


@repo_route("GET /pulls/<int:number>/requested_reviewers", "pull_requests")
def list_requested_reviewers(api: Api, number: int) -> Any:
    shape = api.shapes.listed_pull(api.pull(number))
    return {"users": shape["requested_reviewers"], "teams": shape["requested_teams"]}


@repo_route("POST /pulls/<int:number>/requested_reviewers", "pull_requests", "triage")
def request_reviewers(api: Api, number: int) -> Any:
    pull, collaborators = api.pull(number), {login.lower(): login for login in api.repo.roles}
    wanted = [login.lower() for login in api.body.get("reviewers", [])]
    if pull.author.lower() in wanted:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    teams = [slug.lower() for slug in api.body.get("team_reviewers", [])]
    if not set(teams) <= set(api.repo.teams) or not set(wanted) <= set(collaborators):
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    for slug in teams:
        if slug not in pull.requested_teams:
            pull.requested_teams.append(slug)
            api.actor.add_event(pull, "review_requested", requested_team=api.shapes.team(api.repo, slug))
    for login in map(collaborators.__getitem__, wanted):
        if login not in pull.requested_reviewers:
            pull.requested_reviewers.append(login)
            api.actor.record(pull, "review_requested", requested_reviewer=api.shapes.user(login))
    return api.shapes.listed_pull(pull), 201


@repo_route("DELETE /pulls/<int:number>/requested_reviewers", "pull_requests", "triage")
def withdraw_reviewers(api: Api, number: int) -> Any:
    pull = api.pull(number)
    people = {login.lower() for login in api.body["reviewers"]}
    teams = {slug.lower() for slug in api.body.get("team_reviewers", [])}
    for login in [login for login in pull.requested_reviewers if login.lower() in people]:
        pull.requested_reviewers.remove(login)
        api.actor.add_event(pull, "review_request_removed", requested_reviewer=api.shapes.user(login))
    for slug in [slug for slug in pull.requested_teams if slug in teams]:
        pull.requested_teams.remove(slug)
        api.actor.add_event(pull, "review_request_removed", requested_team=api.shapes.team(api.repo, slug))
    return api.shapes.listed_pull(pull)
