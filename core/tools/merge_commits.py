"""The commit by which a pull request was merged. Version 2026-03-10 of the REST API leaves it out."""

from collections.abc import Sequence
from typing import Any

from core.github.client import Client

AT_ONCE = 100  # GraphQL's limit

_QUERY = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequest { number mergeCommit { oid } } } }"


def merge_commits(api: Client, merged: Sequence[dict[str, Any]]) -> dict[int, str]:
    """By number, for pull requests that are merged."""
    found = {pull["number"]: pull["merge_commit_sha"] for pull in merged if "merge_commit_sha" in pull}
    unknown = [pull["node_id"] for pull in merged if pull["number"] not in found]
    for start in range(0, len(unknown), AT_ONCE):
        for node in api.graphql(_QUERY, ids=unknown[start : start + AT_ONCE])["nodes"]:
            if node and node["mergeCommit"]:
                found[node["number"]] = node["mergeCommit"]["oid"]
    return found
