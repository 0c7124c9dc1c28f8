import pytest

from sandbox import Rules
from tests.sandbox.conftest import client

IN_REPO = 'query($n: Int!) { repository(owner: "acme", name: "widgets") { %s } }'
ADD = "mutation($input: AddDiscussionCommentInput!) { addDiscussionComment(input: $input) { comment { id } } }"


@pytest.fixture
def ask(hub, api):
    return lambda query, **variables: api.post(
        f"{hub.url}/graphql", json={"query": query, "variables": variables}
    ).json()


def test_review_threads_are_listed_resolved_and_hidden(hub, pull, ask):
    root = hub.maintainer.review_comment(pull, "Why?")
    hub.writer.review_comment(pull, "Because.", reply_to=root)
    answer = ask(IN_REPO % "pullRequest(number: $n) { reviewThreads(first: 9) { nodes { id } } }", n=1)
    [thread] = answer["data"]["repository"]["pullRequest"]["reviewThreads"]["nodes"]
    assert [comment["body"] for comment in thread["comments"]["nodes"]] == ["Why?", "Because."]
    assert hub.writes == []
    ask("mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }", id=thread["id"])
    hide = "mutation($id: ID!) { minimizeComment(input: {subjectId: $id, classifier: OUTDATED}) { clientMutationId } }"
    ask(hide, id=pull.reviews[0].node_id)
    assert (root.resolved, pull.reviews[0].minimized, len(hub.writes)) == (True, "outdated", 2)


def test_nodes_are_found_by_id(hub, repo, pull, ask):
    repo.protected["main"] = Rules(reviews=1)
    review = hub.maintainer.review(pull, "No", "CHANGES_REQUESTED")
    nodes = ask("query($ids: [ID!]!) { nodes(ids: $ids) { id } }", ids=[review.node_id, pull.node_id])["data"]["nodes"]
    assert (nodes[0]["lastEditedAt"], nodes[1]["reviewDecision"]) == (None, "CHANGES_REQUESTED")


def test_a_discussion_takes_replies_one_level_deep(hub, repo, ask):
    discussion = hub.stranger.open_discussion(repo, "How?")
    question = hub.maintainer.comment(discussion, "Well?")
    given = {"discussionId": discussion.node_id, "body": "So.", "replyToId": question.node_id}
    reply = ask(ADD, input=given)["data"]["addDiscussionComment"]["comment"]["id"]
    assert ask(ADD, input=given | {"replyToId": reply})["errors"][0]["type"] == "UNPROCESSABLE"
    ask(
        'mutation($id: ID!) { updateDiscussionComment(input: {commentId: $id, body: "Thus."}) { comment { id } } }',
        id=reply,
    )
    ask("mutation($id: ID!) { addReaction(input: {subjectId: $id, content: THUMBS_UP}) { subject { id } } }", id=reply)
    [comment] = ask(IN_REPO % "discussion(number: $n) { id }", n=1)["data"]["repository"]["discussion"]["comments"][
        "nodes"
    ]
    assert [(each["author"]["login"], each["body"]) for each in comment["replies"]["nodes"]] == [
        ("countersign", "Thus.")
    ]
    assert discussion.comments[1].reactions[0].content == "+1"


def test_errors_arrive_inside_a_200(hub, repo):
    discussion = hub.stranger.open_discussion(repo, "How?")
    repo.installation.permissions["discussions"] = "read"
    body = {"query": ADD, "variables": {"input": {"discussionId": discussion.node_id, "body": "No"}}}
    answer = client(hub.url, hub.installation_token(repo)).post("/api/graphql", json=body)
    assert (answer.status_code, answer.json()["errors"][0]["type"]) == (200, "FORBIDDEN")
    assert discussion.comments == hub.writes == []
