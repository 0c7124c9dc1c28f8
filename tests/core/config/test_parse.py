import contextlib
import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from core.config.parse import describe, effective_config, json_schema, load_policy
from core.domain.config import Config, Policy
from core.errors import Problem

DOCS = Path(__file__).parents[3] / "docs"
CLEAN = """\
preset: [issue-triage]
require_approval: {add_labels: true, update_issue: auto}
respond_to: write
dry_run: true
instructions: |
  Be brief.
  Be kind.
evaluation: {min_intent: 0.8}
"""


def parse(text, policy=None):
    return effective_config(text.encode(), policy or Policy())


@pytest.fixture
def policy(tmp_path):
    def load(text):
        (tmp_path / "policy.yml").write_text(text)
        return load_policy(tmp_path / "policy.yml")

    return load


@pytest.mark.parametrize("text", ["", "\ufeff", "# nothing yet\n", "---\n", "workers:\nexclude:\n", "preset: Auto"])
def test_saying_nothing_gives_the_defaults(text):
    assert parse(text) == effective_config(None, Policy()) == Config()


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("true", "yes"),
        CLEAN.replace("true", '"TRUE"').replace("auto", "Auto").replace("write", "Write"),
        CLEAN.replace("[issue-triage]", "Issue-Triage"),
        CLEAN.replace("issue-triage", "issue_triage, issueTriage"),
        CLEAN.replace("_", "-"),
        re.sub(r"_(\w)", lambda match: match[1].upper(), CLEAN),
    ],
)
def test_a_file_typed_loosely_reads_as_the_clean_one(typed):
    assert parse(typed) == Config(
        preset=["issue-triage"],
        require_approval={"add_labels": True, "update_issue": "auto"},
        respond_to="write",
        dry_run=True,
        instructions="Be brief.\nBe kind.",
        evaluation={"min_intent": 0.8},
    )


def test_labels_keep_their_spelling():
    assert parse("protected_labels: [no, 1.10, 010, 2027-01-02]").protected_labels == [
        "no",
        "1.10",
        "010",
        "2027-01-02",
    ]


def test_another_name_for_a_tool_is_stored_as_the_tool():
    config = parse(
        "require_approval: {addPullRequestComment: true}\n"
        "automations: [{event: schedule, request: nudge, allow: add_pull_request_comment}]"
    )
    assert config.require_approval == {"add_issue_comment": True}
    assert config.automations[0].allow == ["add_issue_comment"]


def test_anchors_and_merges_work():
    config = parse("profiles:\n  a: &a {tool_names: get_issue, system_prompt: A}\n  b: {<<: *a, systemPrompt: B}")
    assert config.profiles["b"].model_dump() == {"tool_names": ["get_issue"], "system_prompt": "B", "model": None}


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("dry_run: true\nrequire_aproval: true", 2, "Did you mean `require_approval`?"),
        ("evaluation:\n  maxPresets: 1\n  max_rsk: 1", 3, "Did you mean `max_risk`?"),
        ("preset:\n- ci-ops\n- isue-triage", 3, "Did you mean `issue-triage`?"),
        ("preset: [auto, ci-ops]", 1, "`auto` alone"),
        ("\nexclude: merge_pull_requests", 2, "Did you mean `merge_pull_request`?"),
        ("requireApproval:\n  addLabel: true", 2, "Did you mean `add_labels`?"),
        ("require_approval:\n  add_labels: maybe", 2, "`maybe` is not a choice"),
        ("require_approval:\n  get_issue: true", 2, "not a tool that writes"),
        ("require_approval:\n  add_issue_comment: true\n  add_pull_request_comment: no", 3, "already set"),
        ("require_approval: false", 1, "{add_labels: false}"),
        ("require_approval: Off", 1, "{add_labels: false}"),
        ("workers:\n  verifier: verfy", 2, "Did you mean `verify`?"),
        ("profiles:\n  p:\n    tool_names: [add_labels]", 3, "only reads"),
        ("respond_to: writers", 1, "Did you mean `write`?"),
        ("dry_run: true\n\ndryRun: false", 3, "already set on line 1"),
        ("dry_run: perhaps", 1, "`true` or `false`"),
        ("protected_labels: ship, hold", 1, "square brackets"),
        ("evaluation:\n  min_intent: 60", 2, "less than or equal to 1"),
        ("budgets: {dollars: nan}", 1, "finite"),
        ("automations:\n- event: schedule\n  request: x\n- event: schedule", 4, "`automations.request` is missing"),
        ("automations:\n- event: schedule\n  request: x\n  if:\n    lable: bug", 5, "Did you mean `label`?"),
        ("workers:\n\tretries: 1", 2, "Indent with spaces"),
        ("dry_run: true\n---\ndry_run: false", 2, "not valid YAML"),
        ("instructions: !important rule", 1, "quotes"),
        ("\ndry_run: \x00", 2, "UTF-8"),
        ("```yaml\ndry_run: true\n```", 1, "Markdown fence"),
        ("dry_run:\u00a0true\npreset: auto", 2, "no-break spaces"),
        ("require_approval:\n  add_labels:", 2, "An empty value"),
        ("automations:\n- event: schedule\n  request: x\n\u00a0\u00a0preset: ci-ops", 4, "no-break spaces"),
        ("- preset", 1, "key: value"),
        ("a: " + "[" * 100_000, 1, "nest"),
        ("a: " + "[" * 20 + "]" * 20, 1, "nested more than 16"),
        ("a: &a [*a]", 1, "nested"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), 1, "aliases"),
        (f"a: &a {'x' * 60_000}\nb: [{'*a,' * 5000}]", 1, "aliases"),
        ("#" * 200_000, None, "larger than 128 KB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_mistake_is_named_with_its_line_and_fix(text, line, words):
    with pytest.raises(Problem) as caught:
        parse(text)
    assert caught.value.code == "CONFIG_INVALID"
    assert caught.value.cause.startswith(f"`.github/countersign.yml`{f', line {line}' if line else ''}: ")
    assert words in str(caught.value)


def test_words_from_the_file_stay_in_their_code_span():
    with pytest.raises(Problem, match="`a @all b` is not a key"):
        parse('"a` @all\\n`b": 1')


def test_the_file_goes_over_the_operators_defaults(policy):
    operator = policy("defaults: {dryRun: yes, preset: ci-ops, evaluation: {min_intent: 0.9, max_presets: 1}}")
    config = parse("preset: auto\nevaluation: {maxPresets: 3}", operator)
    assert (config.dry_run, config.preset) == (True, [])
    assert (config.evaluation.min_intent, config.evaluation.max_presets) == (0.9, 3)
    assert effective_config(None, operator).preset == ["ci-ops"]


def test_naming_one_tool_frees_no_other(policy):
    config = parse("require_approval: {add_labels: auto}", policy("defaults: {require_approval: true}"))
    assert (config.approval_for("add_labels"), config.approval_for("add_issue_comment")) == ("auto", True)


def test_a_repository_stays_within_the_ceilings(policy):
    text = (
        "evaluation: {max_risk: 2}\nbudgets: {dollars: 50, turns: 5}\n"
        "profiles: {a: {tool_names: [], model: openai:dear}, b: {tool_names: [], model: openai:cheap}}"
    )
    config = parse(text, policy("ceilings: {models: openai:cheap}"))
    assert (config.evaluation.max_risk, config.budgets.dollars, config.budgets.turns) == (1, 2, 5)
    assert [profile.model for profile in config.profiles.values()] == [None, "openai:cheap"]
    assert effective_config(None, policy("ceilings: {max_risk: 0}")).evaluation.max_risk == 0


def test_a_raised_budget_applies_at_once_but_a_raised_risk_only_on_request(policy):
    operator = policy("ceilings: {max_risk: 2, budgets: {dollars: 25}}")
    config = effective_config(None, operator)
    assert (config.budgets.dollars, config.budgets.dollars_per_day, operator.ceilings.dollars_per_day) == (25, 25, 25)
    assert config.evaluation.max_risk == 1
    assert parse("evaluation: {max_risk: 2}", operator).evaluation.max_risk == 2
    assert policy("ceilings: {dollars_per_day: 2, budgets: {dollars: 25}}").ceilings.dollars_per_day == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("acounts: [acme]", "line 1: .* `accounts`"),
        ("defaults:\n  presets: ci-ops", "line 2: .* `preset`"),
        ("defaults:\n  budgets:\n    dollars: 3", "line 3: .* `ceilings.budgets.dollars`"),
    ],
)
def test_a_mistake_in_the_policy_is_named(policy, text, words):
    with pytest.raises(Problem, match=f"CONFIG_INVALID: `policy.yml`, {words}"):
        policy(text)


def test_a_missing_policy_is_not_taken_for_an_empty_one(tmp_path):
    with pytest.raises(Problem, match="COUNTERSIGN_POLICY"):
        load_policy(tmp_path / "missing.yml")


@given(st.text(), st.lists(st.text(min_size=1, max_size=20).filter(str.strip), max_size=3))
def test_a_description_reads_back_the_same(instructions, labels):
    config = parse(yaml.safe_dump({"instructions": instructions, "protected_labels": labels}))
    assert config.instructions == instructions.strip()
    assert parse(describe(config)) == config


WORDS = st.sampled_from([*Config.model_fields, "<<", "if", "event", "tool_names", "auto", "add_labels", "1", ""])
VALUES = st.recursive(WORDS | st.none(), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner))


@given(st.binary() | st.dictionaries(WORDS, VALUES, max_size=2).map(lambda data: json.dumps(data).encode()))
def test_any_file_is_read_or_refused_in_words(data):
    with contextlib.suppress(Problem):
        assert effective_config(data, Policy()).evaluation.max_risk <= 1


def test_the_published_schema_is_current():
    assert json.loads((DOCS / "countersign.schema.json").read_text()) == json_schema(), "See docs/config.md"


def test_the_examples_in_the_docs_are_valid(policy):
    *files, operator = re.findall(r"```yaml\n(.*?)```", (DOCS / "config.md").read_text(), re.DOTALL)
    assert len(files) >= 2
    for text in files:
        jsonschema.validate(yaml.safe_load(text), json_schema())
        assert parse(describe(parse(text))) == parse(text) != Config()
    assert policy(operator).accounts == ["acme-labs"]
