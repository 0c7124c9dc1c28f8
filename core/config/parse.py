"""From the operator's policy and a repository's file to the config that holds for that repository."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails, PydanticCustomError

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

_EXPECTED = {
    "model_type": "Write `key: value` lines here.",
    "dict_type": "Write `key: value` lines here.",
    "list_type": "Write a list, such as `[one, two]`.",
    "string_type": "Write text, in quotes if it holds `: ` or starts with `#` or a bracket.",
    "string_pattern_mismatch": "Write a name on one line, and an address such as `dev@example.com`.",
    "bool": "Write `true` or `false`.",
    "int": "Write a whole number, in digits only.",
    "float": "Write a number, such as `0.5`.",
}


def load_policy(path: Path | None) -> Policy:
    if path is None:
        return Policy()
    try:
        data = path.read_bytes()
    except OSError as error:
        cause = f"`COUNTERSIGN_POLICY` names {shown(path)}, which cannot be read ({error.strerror})."
        raise Problem("CONFIG_INVALID", cause, "Correct the path, or unset it.") from None
    document = _document(shown(path.name))
    with _located(document):
        policy = Policy.model_validate(document.read(data))
    with _located(document, "defaults"):
        defaults = _stated(policy.defaults)
        policy = policy.model_copy(update={"defaults": defaults, "ceilings": _widened(policy.ceilings)})
        for place, ceiling in _lower(_stated(defaults), policy.ceilings):
            raise mistake(f"{shown(place[-1])} is beyond the ceiling.", f"Allow it in `ceilings.{ceiling}`.", *place)
        _settled(_stated(defaults), policy.ceilings)
    return policy


def effective_config(data: bytes | None, policy: Policy, name: str = CONFIG_PATH) -> Config:
    """The file (None if there is none) over the operator's defaults, within the operator's ceilings."""
    defaults = _stated(policy.defaults)
    if data is None:
        return _settled(defaults, policy.ceilings)
    document = _document(code(name))
    with _located(document):
        stated = _stated(document.read(data))
        if defaults.get("require_approval") is True and isinstance(stated.get("require_approval"), dict):
            defaults["require_approval"] = dict.fromkeys(write_tools(), True)  # naming one tool frees no other
        return _settled(_merged(defaults, stated), policy.ceilings)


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
    import yaml

    data = config.model_dump(by_alias=True)
    for section in (data, *data["automations"]):
        section["preset"] = section["preset"] or "auto"
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=100)


def json_schema() -> dict[str, Any]:
    """The repository's file, for editors."""
    schema = Config.model_json_schema()
    for section in (schema, *schema["$defs"].values()):
        for field in section["properties"].values():
            field.pop("title", None)
            if field.get("items", {}).get("type") == "string":
                field["type"] = ["array", "string"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": CONFIG_PATH}


def _document(name: str) -> "Document":
    from core.config.document import Document  # most repositories have no file, and so need no YAML

    return Document(name)


def _stated(data: Any) -> dict[str, Any]:
    """Only what the data itself sets, checked and in its proper spelling."""
    stated = Config.model_validate(data).model_dump(by_alias=True, exclude_unset=True)
    settle_names(stated)
    return stated


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        spelling = {fold(key): key for key in under}
        over = {spelling.get(fold(key), key): value for key, value in over.items()}
        return under | {key: _merged(under.get(key), value) for key, value in over.items()}
    return over


def _settled(stated: dict[str, Any], ceilings: Ceilings) -> Config:
    # A budget that nobody set is the ceiling. Risk is not: a higher ceiling only lets a repository opt in.
    usual = {"budgets": ceilings.budgets.model_dump(), "evaluation": {"max_risk": min(1, ceilings.max_risk)}}
    config = _merged(usual, stated)
    _lower(config, ceilings)
    if verifier := config.get("workers", {}).get("verifier"):
        profiles = [*SHIPPED_PROFILES, *config.get("profiles", {})]
        config["workers"]["verifier"] = choose(verifier, profiles, "a profile", "workers", "verifier")
    return Config.model_validate(config)


def _lower(config: dict[str, Any], ceilings: Ceilings) -> list[tuple[Place, str]]:
    """Bring the config within the ceilings. Returns each place that changed, with its ceiling's name."""
    lowered: list[tuple[Place, str]] = []
    limits = [("budgets", key, limit, f"budgets.{key}") for key, limit in ceilings.budgets]
    for section, key, limit, name in [("evaluation", "max_risk", ceilings.max_risk, "max_risk"), *limits]:
        if config.get(section, {}).get(key, 0) > limit:
            config[section][key] = limit
            lowered.append(((section, key), name))
    for name, profile in config.get("profiles", {}).items():
        if profile.get("model") not in (None, *ceilings.models):
            profile["model"] = None
            lowered.append((("profiles", name, "model"), "models"))
    return lowered


def _widened(ceilings: Ceilings) -> Ceilings:
    """A daily ceiling that the operator left alone must not undercut a narrower one that they raised."""
    budgets = ceilings.budgets
    if "dollars_per_day" not in budgets.model_fields_set:
        daily = max(budgets.dollars_per_day, budgets.dollars, budgets.automation_dollars_per_day)
        budgets = budgets.model_copy(update={"dollars_per_day": daily})
    total = ceilings.dollars_per_day
    if "dollars_per_day" not in ceilings.model_fields_set:
        total = max(total, budgets.dollars_per_day)
    return ceilings.model_copy(update={"budgets": budgets, "dollars_per_day": total})


@contextmanager
def _located(document: "Document", *within: str) -> Iterator[None]:
    """Turn the first fault into a Problem that gives its line."""
    try:
        yield
    except ValidationError as error:
        place, cause, fix = _explained(error.errors()[0])
        raise document.problem(document.line_of((*within, *place)), cause, fix) from None
    except PydanticCustomError as error:
        fault = error.context or {}
        raise document.problem(document.line_of((*within, *fault["place"])), fault["cause"], fault["fix"]) from None


def _explained(error: ErrorDetails) -> tuple[Place, str, str]:
    place, kind = error["loc"], error["type"]
    if kind == "mistake":
        return (*place, *error["ctx"]["place"]), error["ctx"]["cause"], error["ctx"]["fix"]
    name = shown(".".join(key for key in place if isinstance(key, str))) if place else "The file"
    if kind == "missing":
        return place, f"{name} is missing.", "Add it."
    fix = _EXPECTED.get(kind) or _EXPECTED.get(kind.partition("_")[0]) or f"{error['msg'].replace('Input', 'It')}."
    given = f"cannot be {shown(error['input'])}" if isinstance(error["input"], str) else "has the wrong form"
    return place, f"{name} {given}.", fix
