"""From the operator's policy and a repository's file to the config that holds for that repository."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.config.mistakes import explaining_mistakes
from core.config.names import settle_names, write_tools
from core.config.profiles import SHIPPED_PROFILES
from core.domain.config import Ceilings, Config, Policy
from core.domain.config_section import Place, choose, fold, mistake, shown
from core.errors import Problem
from core.text.outbound import code

if TYPE_CHECKING:
    from core.config.document import Document

CONFIG_PATH = ".github/countersign.yml"
CONFIG_PATHS = (CONFIG_PATH, ".github/countersign.yaml")  # a repository may have either


def load_policy(path: Path | None) -> Policy:
    if path is None:
        return Policy()
    try:
        data = path.read_bytes()
    except OSError as error:
        cause = f"`COUNTERSIGN_POLICY` names {shown(path)}, which cannot be read ({error.strerror})."
        raise Problem("CONFIG_INVALID", cause, "Correct the path, or unset it.") from None
    document = _document(shown(path.name))
    with explaining_mistakes(document):
        policy = Policy.model_validate(document.read(data))
    with explaining_mistakes(document, "defaults"):
        defaults = _stated(policy.defaults)
        policy = policy.model_copy(update={"defaults": defaults, "ceilings": _widened(policy.ceilings)})
        # A repository's file is lowered to the ceilings in silence. In the operator's own defaults, that is an error.
        lowered = _lower_to_ceilings(deepcopy(defaults), policy.ceilings)
        if lowered:
            place, ceiling = lowered[0]
            raise mistake(f"{shown(place[-1])} is beyond the ceiling.", f"Allow it in `ceilings.{ceiling}`.", *place)
        _completed(deepcopy(defaults), policy.ceilings)  # fails now if the defaults alone make no valid config
    return policy


def effective_config(data: bytes | None, policy: Policy, name: str = CONFIG_PATH) -> Config:
    """The file (None if there is none) over the operator's defaults, within the operator's ceilings."""
    defaults = _stated(policy.defaults)
    if data is None:
        return _completed(defaults, policy.ceilings)
    document = _document(code(name))
    with explaining_mistakes(document):
        stated = _stated(document.read(data))
        _require_whole_shortcuts(document)
        if defaults.get("require_approval") is True and isinstance(stated.get("require_approval"), dict):
            # The file's choices cover only the tools that it names. All others still ask.
            defaults["require_approval"] = dict.fromkeys(write_tools(), True)
        return _completed(_merged(defaults, stated), policy.ceilings)


def repository_config(files: Mapping[str, bytes], policy: Policy) -> Config:
    """The effective config, given the content of each of CONFIG_PATHS that a repository has."""
    if not files:
        return effective_config(None, policy)
    if len(files) > 1:
        names = " and ".join(map(code, files))
        raise Problem("CONFIG_INVALID", f"There are two config files, {names}.", "Keep one, and delete the other.")
    [(path, data)] = files.items()
    return effective_config(data, policy, path)


def describe(config: Config) -> str:
    """The config as YAML that reads back the same."""
    data = config.model_dump(by_alias=True)
    for section in (data, *data["automations"]):
        section["preset"] = section["preset"] or "auto"
    return _as_yaml(data)


def describe_changes(config: Config) -> str:
    """The same, with only what differs from the defaults. Empty if nothing does."""
    data = config.model_dump(by_alias=True, exclude_defaults=True)
    return _as_yaml(data) if data else ""


def _as_yaml(data: dict[str, Any]) -> str:
    import yaml

    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=100)


def json_schema() -> dict[str, Any]:
    """The repository's file, for editors."""
    schema = Config.model_json_schema()
    for section in (schema, *schema["$defs"].values()):
        for field in section["properties"].values():
            field.pop("title", None)
            if field.get("items", {}).get("type") == "string":
                field["type"] = ["array", "string"]  # a list of one may be written without brackets
    shortcuts = schema["properties"]["shortcuts"]
    shortcuts["additionalProperties"] = {"anyOf": [{"type": "string"}, shortcuts["additionalProperties"]]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": CONFIG_PATH}


def _document(name: str) -> "Document":
    from core.config.document import Document  # most repositories have no file, and so need no YAML

    return Document(name)


def _require_whole_shortcuts(document: "Document") -> None:
    """Without quotes, `close #12` is read as `close`, which would close another thread than was meant."""
    for place in document.cut_short:
        if place[:1] == ("shortcuts",) and place[2:] in ((), ("do",)):
            cause = "YAML takes `#` and all after it for a comment, so this shortcut would end there."
            raise mistake(cause, "Put its commands in single quotes.", *place)


def _stated(data: Any) -> dict[str, Any]:
    """Only what the data itself sets, checked and in its proper spelling."""
    stated = Config.model_validate(data).model_dump(by_alias=True, exclude_unset=True)
    settle_names(stated)
    return stated


def _merged(under: Any, over: Any) -> Any:
    """`over` laid on `under`. Mappings merge key by key, however a key is spelt, and any other value replaces."""
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    spellings = {fold(key): key for key in under}
    merged = dict(under)
    for typed, value in over.items():
        key = spellings.get(fold(typed), typed)
        merged[key] = _merged(under.get(key), value)
    return merged


def _completed(stated: dict[str, Any], ceilings: Ceilings) -> Config:
    """The whole config: what was stated, with defaults for the rest, and within the ceilings."""
    # A budget defaults to its ceiling. `max_risk` defaults to 1 even under a higher one, so a repository must opt in.
    usual = {"budgets": ceilings.budgets.model_dump(), "evaluation": {"max_risk": min(1, ceilings.max_risk)}}
    config = _merged(usual, stated)
    _lower_to_ceilings(config, ceilings)
    if verifier := config.get("workers", {}).get("verifier"):
        profiles = [*SHIPPED_PROFILES, *config.get("profiles", {})]
        config["workers"]["verifier"] = choose(verifier, profiles, "a profile", "workers", "verifier")
    return Config.model_validate(config)


def _lower_to_ceilings(config: dict[str, Any], ceilings: Ceilings) -> list[tuple[Place, str]]:
    """Bring the config within the ceilings. Returns each place that changed, with its ceiling's name."""
    lowered: list[tuple[Place, str]] = []
    limits = [("evaluation", "max_risk", ceilings.max_risk, "max_risk")]
    limits += [("budgets", key, limit, f"budgets.{key}") for key, limit in ceilings.budgets]
    for section, key, limit, name in limits:
        if config.get(section, {}).get(key, 0) > limit:
            config[section][key] = limit
            lowered.append(((section, key), name))
    for name, profile in config.get("profiles", {}).items():
        if profile.get("model") not in (None, *ceilings.models):
            profile["model"] = None
            lowered.append((("profiles", name, "model"), "models"))
    return lowered


def _widened(ceilings: Ceilings) -> Ceilings:
    """Raise the daily ceilings that the operator did not set, so that one run's budget, say, always fits in a day's."""
    budgets = ceilings.budgets
    if "dollars_per_day" not in budgets.model_fields_set:
        daily = max(budgets.dollars_per_day, budgets.dollars, budgets.automation_dollars_per_day)
        budgets = budgets.model_copy(update={"dollars_per_day": daily})
    total = ceilings.dollars_per_day
    if "dollars_per_day" not in ceilings.model_fields_set:
        total = max(total, budgets.dollars_per_day)
    return ceilings.model_copy(update={"budgets": budgets, "dollars_per_day": total})
