"""Writing a pick as a commit. Nothing shows in the repository until a branch points to it."""

from base64 import b64encode
from typing import Any

from core.tools.cherry_pick.merged_pull import git_commit
from core.tools.cherry_pick.pick import Pick
from core.tools.context import Context
from core.tools.git_trees import SUBMODULE, File
from core.tools.own_commits import app_identity


def write_commit(context: Context, pick: Pick, parent: str, message: str, author: dict[str, str] | None) -> str:
    """With no `author`, it is the config's, or else the app."""
    api = context.api
    # Deletions come first, so that a folder can take the place of a file, and a file that of a folder.
    entries = [_entry(path, file) | {"sha": None} for path, file in pick.before.items() if path not in pick.after]
    entries += [_entry(path, file) | _source(context, pick, file) for path, file in pick.after.items()]
    tree = api.send("POST", "git/trees", base_tree=git_commit(context, parent)["tree"]["sha"], tree=entries)["sha"]
    people = context.config.commits.model_dump(exclude={"co_authors"})
    if author:  # GitHub would name the author as the committer too
        people = {"author": author, "committer": people["committer"] or app_identity(context)}
    return str(api.send("POST", "git/commits", message=message, tree=tree, parents=[parent], **people)["sha"])


def _entry(path: str, file: File) -> dict[str, Any]:
    return {"path": path, "mode": file.mode, "type": "commit" if file.mode == SUBMODULE else "blob"}


def _source(context: Context, pick: Pick, file: File) -> dict[str, Any]:
    """GitHub has every blob but those that were merged here. Of those, it takes UTF-8 text within the tree's call."""
    content = pick.contents.get(file.sha)
    if content is None:
        return {"sha": file.sha}
    try:
        return {"content": content.decode()}
    except UnicodeDecodeError:
        blob = context.api.send("POST", "git/blobs", content=b64encode(content).decode(), encoding="base64")
        return {"sha": blob["sha"]}
