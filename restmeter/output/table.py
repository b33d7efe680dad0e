"""The default format: decides which columns stand together, so that each part fits the screen."""

from collections.abc import Iterator

from restmeter.output.cells import cells_of
from restmeter.output.details import detail_lines
from restmeter.output.grid import Strip, fit_widths, grid_lines, record_lines
from restmeter.output.layouts import Block, Layout
from restmeter.output.text import one_line, wrap
from restmeter.output.values import Column

UNKNOWN = "-"
LONGEST_TEXT = 1000


def table_lines(columns: list[Column], layout: Layout, room: int) -> Iterator[str]:
    """The rows as the layout arranges them, for a screen that is `room` columns wide."""
    shown = {column.name: column for column in columns if column.name not in layout.hidden}
    shown = {name: shown[name] for name in layout.order if name in shown} | shown
    if not any(column.values for column in shown.values()):
        yield from wrap(one_line(f"No rows. Columns: {', '.join(shown)}"), room)
        return
    shown = {name: column for name, column in shown.items() if name not in layout.details}
    notes = [layout.summary] if layout.summary else []
    for name, sentence in layout.notes.items():
        if name in shown and len(cells := set(cells_of(shown[name], unknown=""))) == 1:
            del shown[name]
            notes += [sentence.format(cell) for cell in cells if cell]
    if layout.blocks:
        yield from _block_lines(shown, layout, room)
    else:
        yield from _grid_or_records([_to_strip(column, layout) for column in shown.values()], room)
    if notes:
        yield ""
        yield from wrap(" ".join(notes), room)
    if layout.details:
        yield from detail_lines(columns, layout)


def _block_lines(shown: dict[str, Column], layout: Layout, room: int) -> Iterator[str]:
    """Each block under its title, with the key columns, split further if it is too wide."""
    keys = [_to_strip(shown[name], layout) for name in layout.keys if name in shown]
    placed = {*layout.keys, *(name for block in layout.blocks for name in block.columns)}
    parts: list[tuple[str, list[Strip]]] = []
    for block in (*layout.blocks, Block("Other", [name for name in shown if name not in placed])):
        if members := [shown[name] for name in block.columns if name in shown]:
            known = any(value not in (None, []) for column in members for value in column.values)
            parts.append((block.title, [_to_strip(c, layout) for c in members if known]))
    if not parts:
        yield from _grid_or_records(keys, room)
    sections = None
    if len(keys) > 1 and not all(fit_widths(keys + strips, room) for _, strips in parts):
        sections, *keys = keys  # the first key moves above its rows, to make room
    for number, (title, strips) in enumerate(parts):
        if number:
            yield ""
        yield title if strips else f"{title}: no data"
        if strips and not all(fit_widths([*keys, strip], room) for strip in strips):
            yield from record_lines([*filter(None, [sections]), *keys, *strips], room)
            continue
        while strips:
            count = max(n for n in range(1, len(strips) + 1) if fit_widths(keys + strips[:n], room))
            yield from _grid_or_records(keys + strips[:count], room, sections)
            if strips := strips[count:]:
                yield ""


def _grid_or_records(
    strips: list[Strip], room: int, sections: Strip | None = None
) -> Iterator[str]:
    widths = fit_widths(strips, room)
    return grid_lines(strips, widths, sections) if widths else record_lines(strips, room)


def _to_strip(column: Column, layout: Layout) -> Strip:
    name = column.name
    heading = layout.headings[name].split("\n") if name in layout.headings else [one_line(name)]
    cells = cells_of(column, UNKNOWN, percent=name in layout.percent)
    whole = column.is_number or column.is_time or name in layout.keys or name in layout.whole
    return Strip(
        heading, cells if whole else list(map(_shorten_cell, cells)), column.is_number, not whole
    )


def _shorten_cell(cell: str) -> str:
    rest = len(cell) - LONGEST_TEXT
    return cell if rest <= 0 else f"{cell[:LONGEST_TEXT]}... ({rest} more; see --format json)"
