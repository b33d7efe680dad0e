import pytest

from restmeter.formats.shapes import Shape


def shape_of(*values, data_keys=()):
    shape = Shape()
    for value in values:
        shape.add(value, data_keys)
    return shape


@pytest.mark.parametrize(
    ("values", "outline"),
    [
        pytest.param([{"a": 2, "b": 1}, {"a": 2.5}], {"a": "number"}, id="what all have"),
        pytest.param([{"a": None}], {"a": "any"}, id="null says nothing"),
        pytest.param([{"a": "****"}], {"a": "any"}, id="nor does a mask"),
        pytest.param([{"by_tag": {"red": 1}}], {"by_tag": {}}, id="named as a map"),
        pytest.param([[], [True, "a"]], ["boolean or string"], id="a list"),
        pytest.param([{"17": 1, "a@b.org": 2, "ada": 3}], {}, id="keys that are data"),
    ],
)
def test_outline(values, outline):
    assert shape_of(*values, data_keys={"ada"}).outline() == outline


@pytest.mark.parametrize(
    ("value", "breaches"),
    [
        ({"a": [{"b": 1, "c": 2}]}, []),
        ({"a": []}, []),
        ({"a": None}, []),
        ({"a": [{"c": 1}]}, ["a[].b is missing"]),
        ({"a": [{}]}, []),
        ({"a": [{"b": True}]}, ["a[].b is of type boolean, not number"]),
        ([], ["the body is of type array, not object"]),
    ],
)
def test_breaches(value, breaches):
    assert list(shape_of(value).breaches({"a": [{"b": "number"}]})) == breaches


def test_merging_is_as_adding():
    merged = shape_of({"a": [1], "b": "***"})
    merged.merge(shape_of({"a": ["x"], "b": 1, "c": 1}))
    assert merged.outline() == {"a": ["number or string"], "b": "number"}
    assert merged.fields["b"].known_types == {"number"}


def test_a_deep_or_wide_document_is_bounded():
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert str(shape_of(deep).outline()).count("[") < 20
    assert shape_of({"k" + "x" * (n % 60) + chr(300 + n): n for n in range(999)}).is_full
