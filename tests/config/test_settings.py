"""What `restmeter.toml` and the options accept, and when each part is checked."""

import re
import tomllib

import pytest
from places import ROOT

from restmeter import queries
from restmeter.config import audit
from restmeter.config.fault_rules import FaultRules
from restmeter.config.fault_tables import MASKS, PreprocessingStep
from restmeter.config.settings import Settings
from restmeter.config.settings_file import COMMAND_TABLES, CheckTable
from restmeter.errors import RestmeterError
from restmeter.faults.preprocessing import STEP_BUILDERS, build_step
from restmeter.faults.presets import preset
from restmeter.faults.signatures import parse_rules, rules_for


@pytest.fixture
def settings(write):
    return lambda text, **options: Settings({"config": write(text, "restmeter.toml"), **options})


@pytest.mark.parametrize("name", COMMAND_TABLES)
def test_a_commands_table_is_checked_only_when_it_is_used(settings, name):
    found = settings(f"[{name}]\nnonsense = 1")
    with pytest.raises(RestmeterError, match=rf"\[{name}\]: unknown setting 'nonsense'"):
        found.command_table(name)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("budget = 60", {"max_requests": 5}),
        ("max_requests = 0", {"until": "1m"}),
        ("definitions = 'mine'", {"definitions": "restgym"}),
        ("apis = 'gone'", {"apis": "."}),
    ],
)
def test_a_key_that_an_option_replaces_is_not_read(settings, text, options):
    settings(text, **options)
    with pytest.raises(RestmeterError, match=f"restmeter.toml: {text.split()[0]} is"):
        settings(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bugdet": "1m"}, "unknown setting 'bugdet'. Did you mean budget?"),
        ({"jobs": True}, "--jobs is True, but must be a whole number above 0."),
        ({"base_path": [1]}, "--base-path is [1], but must be text or a list of texts."),
        ({"spec": "~nobody-here/a"}, "--spec is ~nobody-here/a, which does not exist."),
    ],
)
def test_a_bad_option_is_named_by_its_flag(settings, options, message):
    with pytest.raises(RestmeterError, match=re.escape(message)):
        settings("", **options)


def test_rules_are_stored_as_written_so_that_no_study_is_labelled_again(settings):
    found = settings(
        "similarity_threshold = 1\n"
        "preprocessing = ['first_line', {mask = 'uuids'}, {replace = {with = '', text = 'a'}}]\n"
        "signatures = [{operation = 'GET /a', ignore = true}]"
    )
    assert found.for_api(None).rules.to_json() == (
        '{"similarity_threshold": 1.0, "preprocessing": '
        '["first_line", {"mask": "uuids"}, {"replace": {"text": "a", "with": ""}}]}'
    )
    rules = parse_rules(found.table["signatures"], "here")
    assert rules_for("pets", rules) == '[{"ignore": true, "operation": "GET /a"}]'


def test_the_presets_pass_the_check_that_they_are_spared():
    presets = tomllib.loads((ROOT / "restmeter/faults/presets.toml").read_text())["api"]
    for api, table in presets.items():
        assert FaultRules.parse(table, api) == preset(api)


def test_every_step_and_mask_that_passes_the_check_is_carried_out():
    assert PreprocessingStep.model_fields.keys() == STEP_BUILDERS.keys()
    text = "123e4567-e89b-12d3-a456-426614174000 2026-01-02 7"
    assert all(build_step({"mask": mask})(text) != text for mask in MASKS)


def test_each_bound_can_be_set_and_is_read_by_the_sql(settings):
    assert set(CheckTable.model_fields) == {*audit.BOUNDS, "severity"}
    views = ("audit_findings", "fault_findings", "findings")
    sql = "".join(queries.read(f"internal/{view}") for view in views)
    for bound in audit.BOUNDS:
        value = "'1s'" if bound in ("grace", "max_clock_offset") else "1"
        found = audit.audit_variables(settings(f"check.{bound} = {value}"))
        assert found == {f"check_{bound}": "1.0"}
    assert set(re.findall(r"getvariable\('check_(\w+)'\)", sql)) == set(audit.BOUNDS)
