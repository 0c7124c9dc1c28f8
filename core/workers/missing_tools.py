"""A tool that the lead lacked, and the note that tells the requester how to get it."""

import re

from core.domain.call import Call
from core.domain.config import Config
from core.domain.request import Grant
from core.store.messages import Kind, Message
from core.text.outbound import code
from core.tools.catalog import canonical, tools
from core.tools.declare import Read
from core.tools.presets import presets
from core.workers import delegation
from core.workers.routing.presets import Route

# Ways to say "nothing". Models fill in an optional argument rather than leave it out.
_NOTHING_MISSING = re.compile(
    r"(?:no|none|not|nothing|null|nil|n/?a|false|empty|undefined|unknown|keine?s?|aucune?|ningun[oa]|nenhuma?|无|なし|нет)\b",
    re.IGNORECASE,
)


def asked_for(call: Call) -> list[str]:
    """The catalog's tools that a call needs: its own, or for `finish`, those in its argument `missing_tool`."""
    if call.name != "finish":
        return [call.name] if call.name in tools() else []
    given = call.args.get("missing_tool") if isinstance(call.args, dict) else None
    return [name for name in dict.fromkeys(re.findall(r"\w+", str(given))) if name in tools()]


def named(given: object, route: Route) -> str:
    """The tool in the argument `missing_tool` of `finish`. Empty if it names nothing, or a tool that the model had."""
    if not isinstance(given, str):
        return ""
    name = given.strip(" \t\n`'\"()[]<>*.-–—")
    held = {*map(canonical, route.tools), "finish", *delegation.TOOLS}
    if _NOTHING_MISSING.match(name.replace("_", " ")) or canonical(name) in held:
        return ""
    return name if any(letter.isalpha() for letter in name) else ""


def note(name: str, config: Config, grant: Grant | None) -> Message:
    """It names only a tool of the catalog. It never quotes the model, whose words nobody has judged."""
    # An automation's problems stay in the audit trail, since its thread may be a stranger's.
    kind: Kind = "problem" if grant else "note"
    if name not in tools():
        fix = "Ask for that part in a request of its own, or add its tool with `include:` in `.github/countersign.yml`."
        return Message(kind, f"The model lacked a tool for part of this. {fix}")
    return Message(kind, f"This run did not have the tool `{name}`. {_how_to_get(name, config, grant)}")


def _how_to_get(name: str, config: Config, grant: Grant | None) -> str:
    tool = tools()[name]
    if tool.personal:
        return "Only `countersign ask` offers it."
    if canonical(name) in map(canonical, config.exclude):
        return "Take it out of `exclude:` in `.github/countersign.yml`."
    if grant and not issubclass(tool, Read) and not grant.lists(canonical(name)):
        return f"Add `propose: [{name}]` to the automation in `.github/countersign.yml`."
    holders = [preset.name for preset in presets().values() if preset.routable and name in preset.tools]
    if holders and not config.preset:
        separately = f"Ask for that in a request of its own (preset {code(holders[0])})"
        return f"{separately}, or add `include: [{name}]` to `.github/countersign.yml`."
    return f"Add `include: [{name}]` to `.github/countersign.yml`."
