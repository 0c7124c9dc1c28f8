"""The app's own calls, outside its tools, held to GitHub's OpenAPI description and GraphQL schema."""

import graphql
import pytest

from core.actions import reply_targets
from tests.core.tools.witness import Witness, conform, graphql_schema, openapi, resolved
from tests.harness import reactions, replies
from webapp.setup import manifest


@pytest.fixture
def witnessed(hub, launch, monkeypatch):
    # The description wants an installation's account to be a user and an enterprise at once.
    fields = openapi()["components"]["schemas"]["installation"]["properties"]
    monkeypatch.setitem(fields, "account", {"anyOf": fields["account"]["allOf"]})
    witness = Witness(hub)
    yield launch(env={"GITHUB_API_URL": witness.url})
    witness.server.stop()
    assert not witness.faults


@pytest.mark.parametrize("name", ["_EDIT_IN_DISCUSSION", "_REACT"])
def test_graphql_documents(name):
    assert not graphql.validate(graphql_schema(), graphql.parse(getattr(reply_targets, name)))


@pytest.mark.parametrize("kind", ["Discussion", "DiscussionComment", "PullRequestReview"])
def test_what_gets_a_reaction_by_graphql_can_take_one(kind):
    schema = graphql_schema()
    assert schema.type_map["Reactable"] in schema.type_map[kind].interfaces
    assert {*reply_targets._REACTIONS.values()} <= schema.type_map["ReactionContent"].values.keys()


def test_tokens_replies_and_check_runs_with_their_read_backs(witnessed, hub, repo, pull):
    assert reactions(witnessed.ask(pull, "label bug")) == ["+1"]
    faults = [hub.inject("error_after", "POST", path) for path in ("*/check-runs", "*/comments", "*/replies")]
    witnessed.ask(pull, "close\n\nOnly if nobody minds.")
    witnessed.click(repo.check_runs[0])
    hub.maintainer.review_comment(pull, "@countersign status")
    witnessed.settle()
    assert (pull.state, len(replies(pull)), [fault.hits for fault in faults]) == ("closed", 1, [1, 1, 1])


def test_a_token_holds_only_permissions_that_are_in_use(app, hub, repo, issue):
    repo.installation.permissions.update(profile="write", organization_secrets="write", single_file="write")
    app.services.app.forget(repo.installation.id)
    app.ask(issue, "label bug")
    asked = {name for call in hub.calls if call.path.endswith("/access_tokens") for name in call.body["permissions"]}
    assert issue.labels == ["bug"] and asked <= manifest.permissions(triage_only=False).keys()


def test_the_manifest_names_real_permissions_and_events():
    built = manifest.build("app", "https://bot.example.com", "https://bot.example.com", False, True)
    schema = resolved({"$ref": "#/components/schemas/app-permissions"})
    conform(built["default_permissions"], schema | {"additionalProperties": False})
    hooks = {name.removeprefix("webhook-").replace("-", "_") for name in openapi()["components"]["schemas"]}
    assert all(any(hook.startswith(event) for hook in hooks) for event in built["default_events"])
