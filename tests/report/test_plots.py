import random
import re

import pytest
from lxml import etree
from matplotlib.ticker import MaxNLocator

from restmeter.report import drawing, plots, shapes
from restmeter.report.svg import inline_svg


@pytest.mark.parametrize("whole", [True, False])
def test_ticks_are_those_that_matplotlib_would_choose(whole):
    rng = random.Random(0)
    for _ in range(500):
        span, most = 10 ** rng.uniform(0.35 if whole else -2, 6), rng.choice([3, 5])
        start = rng.choice([0, -0.03 * span, rng.uniform(0, 50 * span)])
        theirs = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(
            start, start + span
        )
        expected = [tick for tick in theirs if start <= tick <= start + span]
        assert shapes.round_ticks(start, start + span, most, whole=whole) == pytest.approx(expected)


def test_a_box_spans_the_middle_half_and_its_whiskers_the_rest():
    plot = plots.draw_boxes("requests", {"a": [1, 2, 4, 8, 16, 32]}, drawing.looks(["a"]))
    box, left, right, middle, _ = ({x for x, _ in mark.points} for mark in plot.marks)
    assert (box, left, right, middle) == ({2.5, 14}, {1, 2.5}, {14, 32}, {6})


def test_a_curve_keeps_each_value_until_the_next():
    row = {"tool": "a", "x": [0, 10, 20, 30], "faults": [[0] * 3, [1, 2, 3], [1, 2, 3], [4] * 3]}
    band, curve = plots.draw_curves("faults", "requests", [row], drawing.looks(["a"])).marks
    assert curve.points == [(0, 0), (10, 0), (10, 2), (30, 2), (30, 4)]
    assert {y for x, y in band.points if x == 10} == {0, 1, 3}


def test_a_dot_stands_at_the_tick_of_its_value_and_names_stay_text():
    values = {"<b>&amp;": [4], "other": [0]}
    svg = etree.fromstring(
        inline_svg(plots.draw_boxes("requests", values, drawing.looks([*values])))
    )
    texts = {text.text: text for text in svg.iter("{*}text")}
    dots = [path for path in svg.iter("{*}path") if "linecap:round" in path.get("style")]
    (x, y), (other_x, other_y) = (re.findall(r"[\d.]+", dot.get("d"))[:2] for dot in dots)
    assert (x, other_x) == (texts["4"].get("x"), texts["0"].get("x"))
    assert float(y) < float(texts["<b>&amp;"].get("y")) < float(other_y)
