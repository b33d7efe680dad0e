import json
import pickle
import re
import tomllib

import pytest
from places import ROOT

from restmeter.config.fault_rules import FaultRules
from restmeter.errors import RestmeterError
from restmeter.faults.buckets import Bucketer
from restmeter.faults.preprocessing import build_step
from restmeter.faults.presets import preset
from restmeter.faults.signatures import parse_rules
from restmeter.ingest.manifests import manifest_rules


def words(rules, text):
    for step in json.loads(rules.to_json())["preprocessing"] or []:
        text = build_step(step)(text)
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("api", "body", "expected"),
    [
        ("features-service", "<html><body>a b</body></html>", "<body>a b"),
        ("features-service", "<html><body>a b", "<html><body>a b"),
        ("languagetool", "Error: Internal Error: bad 'x1' in \"y\" 42!\nat Foo", "bad in"),
        ("languagetool", "saw (''' (code 39)) near 'x' here", "saw code near here"),
        ("person-controller", '{"a":[1,2]}', "a 1 2"),
        ("market", '{"message": "no [a] b [c] d\\ne [f]"}', "no d e"),
        ("market", "plain [x] text", "plain text"),
        ("blog", '{"message": "broke"}', "broke"),
        ("blog", '{"message": " oops "}', '{"message": " oops "}'),
        ("user-management", '{"message": null}', '{"message": null}'),
        ("erc20", '{"message": ""}', ""),
        ("gestao-hospital", '["message"]', '["message"]'),
        ("pet-clinic", '{"title": "ab", "detail": "cd"}', "ab cd"),
        ("pet-clinic", '{"title": "only this"}', '{"title": "only this"}'),
        pytest.param("blog", "[" * 100_000, "[" * 100_000, id="JSON nested too deep"),
        ("unheard-of", '{"message": "kept"}', '{"message": "kept"}'),
    ],
)
def test_presets(api, body, expected):
    assert words(preset(api), body) == expected


def test_masks_apply_in_a_safe_order():
    step = build_step({"mask": ["numbers", "timestamps", "uuids"]})
    text = "123e4567-e89b-12d3-a456-426614174000 2026-01-02T03:04:05.678+01:00 id=-4.5e3 a-7"
    assert step(text) == "<uuid> <timestamp> id=<number> a-<number>"


def test_a_replacement_is_plain_text():
    assert build_step({"replace": {"text": "(.)", "with": r"\1"}})("a(.)b") == r"a\1b"


def test_the_bucketer_preprocesses():
    bucketer = Bucketer(FaultRules.parse({"preprocessing": [{"mask": ["numbers"]}]}, "here"))
    assert [bucketer.add(text) for text in ("no pet 1", "no pet 2", "no owner 2")] == [0, 0, 1]


def test_said_fields_win_even_when_empty():
    said = FaultRules.parse({"similarity_threshold": 0, "preprocessing": [], "spec": "x"}, "here")
    assert said.over(preset("erc20")) == FaultRules(0.0, ())
    assert FaultRules(0.5).over(preset("erc20")) == FaultRules(0.5, preset("erc20").preprocessing)
    assert FaultRules().over(preset("erc20")).threshold == 0.8


@pytest.mark.parametrize("rules", [FaultRules(), FaultRules(1.0, ()), preset("languagetool")])
def test_rules_survive_storage(rules):
    assert {FaultRules.from_json(rules.to_json()), pickle.loads(pickle.dumps(rules))} == {rules}


@pytest.mark.parametrize("threshold", [70, -0.1, "high", True, float("nan")])
def test_a_bad_threshold_is_named(threshold):
    with pytest.raises(RestmeterError, match=f"my.toml: similarity_threshold is {threshold!r}"):
        FaultRules.parse({"similarity_threshold": threshold}, "my.toml")


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("first_line", "Write a list"),
        (["first_line", {"stem": True}], "step 2: unknown step 'stem'"),
        ([{"mask": ["emails"]}], "does not know 'emails'"),
        ([{"mask": [], "first_line": None}], "one name with its settings"),
        (["json_fields"], "needs a table"),
        ([{"json_fields": {"field": ["a"]}}], "no setting 'field'"),
        ([{"json_fields": {"fields": "a"}}], "needs a list for fields"),
        ([{"json_fields": {"fields": [1]}}], "needs names"),
        ([{"between": {"start": "a"}}], "needs a value for end"),
        ([{"replace": {"pattern": "("}}], "no regular expression"),
        ([{"replace": {"with": ""}}], "either text or pattern"),
        ([{"drop_prefix": 3}], "needs text"),
        ([{"first_line": False}], "takes no settings"),
    ],
)
def test_a_bad_step_is_named(steps, message):
    with pytest.raises(RestmeterError, match=f"my.toml: preprocessing.*{message}"):
        FaultRules.parse({"preprocessing": steps}, "my.toml")


def test_the_manual_agrees_with_the_presets_and_its_examples_parse():
    manual = (ROOT / "docs/faults.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `([a-z0-9-]+)` \| (0\.\d) \|", manual, re.MULTILINE))
    presets = tomllib.loads((ROOT / "restmeter/faults/presets.toml").read_text())["api"]
    assert listed == {api: str(preset(api).threshold) for api in presets}
    own, signatures, example = map(tomllib.loads, re.findall(r"(?s)```toml\n(.*?)```", manual))
    assert list(own) == ["application_code"]
    assert len(parse_rules(signatures["signatures"], "the manual")) == 3
    rules = FaultRules.parse(example["api"]["shop"], "the manual")
    assert words(rules, '{"error": "Oops", "message": "no order 17"}') == "Oops no order <number>"


MANIFEST = """
name: shop
server_errors:
  preprocessing:
    - json_fields: {fields: [title, detail], separator: " - ", min_length: 5}
    - mask: [uuids, timestamps, numbers]
"""


def test_a_manifest_comes_before_the_config_file(tmp_path):
    assert manifest_rules(tmp_path) == FaultRules()
    (tmp_path / "restgym-api-config.yml").write_text("jaccard_similarity_threshold: 0.6")
    (tmp_path / "restgym-api-manifest.yaml").write_text(MANIFEST)
    rules = manifest_rules(tmp_path)
    assert rules.threshold == 0.6
    assert words(rules, '{"title": "Bad", "detail": "pet 7"}') == "Bad - pet <number>"
    (tmp_path / "restgym-api-manifest.yaml").write_text(MANIFEST + "  similarity_threshold: 0.9")
    assert manifest_rules(tmp_path).threshold == 0.9


@pytest.mark.parametrize("text", ["", "# nothing", "enabled: true", "server_errors:"])
def test_files_that_say_nothing(tmp_path, text):
    (tmp_path / "restgym-api-config.yml").write_text(text)
    (tmp_path / "restgym-api-manifest.yaml").write_text(text)
    assert manifest_rules(tmp_path) == FaultRules()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("restgym-api-manifest.yaml", MANIFEST + "    - shout", "unknown step 'shout'"),
        ("restgym-api-manifest.yaml", "server_errors: [1]", "server_errors holds no settings"),
        ("restgym-api-config.yml", "jaccard_similarity_threshold: 0,7", "threshold is '0,7'"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(RestmeterError, match=f"{name}.*{message}"):
        manifest_rules(tmp_path)
