"""The LaTeX of the method, and of the document that shows every table and figure."""

from collections.abc import Sequence

from restmeter.output.latex_wrapping import breakable, wrapped

_LONGEST_WORD = 12  # in em. A longer one may break, so that it fits a heading or a narrow column.
_PREAMBLE = r"""% Needs the packages booktabs, graphicx and longtable. Run pdflatex on it twice.
\documentclass{article}
\usepackage{booktabs,graphicx,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\LTleft}{0pt}
\newcommand{\needlines}[1]{\par\penalty0
  \ifdim\dimexpr\pagegoal-\pagetotal<#1\baselineskip\newpage\fi}
\begin{document}
\raggedright"""


def method_text(paragraphs: Sequence[str]) -> str:
    """The method's paragraphs as a file to `\\input`."""
    text = "\n\n".join(map(_prose, paragraphs))
    return f"% Needs no package.\n\\begin{{sloppypar}}\n{text}\n\\end{{sloppypar}}\n"


def document_text(title: str, body: Sequence[str]) -> str:
    """A whole document: the method, and then `body`, which the functions below make."""
    start = [_PREAMBLE, rf"{{\LARGE {_prose(title)}\par}}", r"\input{./method.tex}"]
    return "\n\n".join([*start, *body, "\\end{document}\n"])


def heading(title: str) -> str:
    return rf"\needlines{{18}}\section*{{{_prose(title)}}}"


def table(title: str, note: str, stem: str) -> str:
    return _introduction(title, f"{note} File: {stem}.tex") + rf"\input{{./{stem}.tex}}"


def figures(title: str, note: str, stems: Sequence[str]) -> str:
    size = r"width=.49\linewidth,height=.8\textheight,keepaspectratio"
    return _introduction(title, note) + "\n".join(
        rf"\includegraphics[{size}]{{./{stem}.pdf}}" for stem in stems
    )


def _introduction(title: str, note: str) -> str:
    said = rf"{{\small {_prose(note.strip())}\par}}\nopagebreak" * bool(note)
    return f"\\needlines{{12}}\\subsection*{{{_prose(title)}}}\n{said}\n"


def _prose(text: str) -> str:
    return breakable(wrapped(text, _LONGEST_WORD))
