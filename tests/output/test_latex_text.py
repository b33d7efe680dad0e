import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restmeter.output.latex_text import escape_latex, latex_characters
from restmeter.output.latex_wrapping import breakable, wrapped


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("café ï", r"caf\'{e} \"{\i}"),
        ("中", r"\ensuremath{\langle}4E2D\ensuremath{\rangle}"),
        ("\n", r"\ensuremath{\langle}000A\ensuremath{\rangle}"),
        (r"\n", r"\textbackslash{}n"),
        ("^^M", r"\textasciicircum{}\textasciicircum{}M"),
        ("a  b ", r"a\textvisiblespace{} b\textvisiblespace{}"),
        ("''", "'{}'"),
    ],
)
def test_worked_examples(text, latex):
    assert escape_latex(text) == latex


def test_no_two_characters_come_out_alike():
    forms = latex_characters("".join(map(chr, range(0x3000))))
    assert len(set(forms)) == 0x3000


@given(st.text(), st.floats(5, 40))
def test_wrapping_loses_nothing(text, room):
    latex = breakable(wrapped(text, room))
    assert re.fullmatch("[ -~]*", latex)
    assert latex.replace(r"\allowbreak{}", "") == escape_latex(text)
