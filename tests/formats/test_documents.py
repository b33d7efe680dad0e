import json

import pytest

from restmeter.errors import RestmeterError
from restmeter.formats.documents import MAX_DEPTH, load_document

LAUGHS = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)
DEEP_ALIASES = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("", None),
        ("[on, no, 2024-01-02, 12:30, 1_0, =]", ["on", "no", "2024-01-02", "12:30", "1_0", "="]),
        ("[~, True, 010, 0x1F, 0o17, 1e3, -.5]", [None, True, 10, 31, 15, 1000.0, -0.5]),
        ("['1', !!str 2, !!int '3', .inf, 1e999]", ["1", "2", 3, ".inf", "1e999"]),
        ("200: a\n1.10: b\nnull: c\nTrue: d", {"200": "a", "1.10": "b", "null": "c", "True": "d"}),
        ("a: !!python/name:os.getcwd ''\nb: !Sub x", {"a": "", "b": "x"}),
        ("- &a {x: 1, y: 1}\n- {x: 2, <<: *a}", [{"x": 1, "y": 1}, {"x": 2, "y": 1}]),
        ("<<: [{x: 1}, {x: 2, y: 2}]\ny: 3\n'<<': 4", {"x": 1, "y": 3, "<<": 4}),
        ("---\na: 1\n...\n---\n", {"a": 1}),
        ("a: b\x9dc", {"a": "b\x9dc"}),
        ("```yaml\na: 1\n```\n", {"a": 1}),
        ('```json\r\n{"a": 1}\r\n```', {"a": 1}),
        ("{a: 1}", {"a": 1}),
        ('\ufeff{"a":\t[1e2, NaN, "x\ty"]}', {"a": [100.0, "NaN", "x\ty"]}),
        ('// top\n{"a": "//b,]", /* c */ "d": [1,],}', {"a": "//b,]", "d": [1]}),
        ('{"a": ' + "9" * 5000 + "}", {"a": "9" * 5000}),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_values(write, caplog, text, value):
    assert json.dumps(load_document(write(text))) == json.dumps(value)
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3, column 1: not valid JSON"),
        ('{"a": "cut', "line 1, column 7: not valid JSON"),
        ("a: 1\n b: 2", "line 2, column 3: not valid YAML"),
        ("é: ü\na:\n\tb: 2", "line 3, column 1: .*tab"),
        ("a: 'open\nb: 2\n", "from line 1"),
        ('a: "\\UFFFFFFFF"', "not valid YAML"),
        ("a: 1\n---\nb: 2", "line 2: a second YAML document"),
        ("a: 1\nb: {{ x }}", "line 2: a key is a list or a mapping"),
        ("a: &a [*a]", r"line 1: \*a names no anchor"),
        ("a:\xa01\nb: 2", "line 1 has a no-break space"),
        ("a:\n\xa0\xa0b: 2", "line 2: indented with a no-break space"),
        ("<<: 1", "merges mappings only"),
        ("PK\3\4\0\0x", "binary file"),
        (LAUGHS, "aliases expand past the limit"),
        (DEEP_ALIASES, "nested past the limit"),
        ("[" * 100_000, "nested past the limit"),
        ('{"a":' * 100_000, "nested past the limit"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_errors_name_the_file_and_the_place(write, text, message):
    with pytest.raises(RestmeterError, match=rf"api\.yaml.*{message}"):
        load_document(write(text))


@pytest.mark.parametrize("start", ["", "# YAML\n"])
def test_the_depth_limit_is_exact(write, start):
    deepest = "[" * MAX_DEPTH + "]" * MAX_DEPTH
    assert json.dumps(load_document(write(start + deepest))) == deepest
    with pytest.raises(RestmeterError, match="nested past the limit"):
        load_document(write(f"{start}[{deepest}]"))


@pytest.mark.parametrize("text", ["a: 1\na: 2", '{"a": 1, "a": 2}'])
def test_a_repeated_key_is_reported(write, caplog, text):
    assert load_document(write(text)) == {"a": 2}
    assert "'a' is repeated" in caplog.text
