"""How a report rounds. Medians are rounded by their metric, and never until two of them tie."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from restmeter.output.cells import cells_of
from restmeter.output.values import Column
from restmeter.queries.registry import SHARES

UNKNOWN = "\N{EN DASH}"
IN_UNITS_OF_METRIC = ("median", "median_a", "median_b", "next_median", "ci_low", "ci_high")
_MOST_DECIMALS = 12
_YES_OR_NO = {True: "yes", False: "no", None: UNKNOWN}


def shown_cells(columns: Sequence[Column]) -> list[list[str]]:
    """Each column's cells for a page, where shares are percentages."""
    return [
        [_YES_OR_NO[value] for value in column.values]
        if all(value is None or isinstance(value, bool) for value in column.values)
        else cells_of(column, UNKNOWN, column.name in SHARES)
        for column in _rounded_by_metric(columns)
    ]


def _rounded_by_metric(columns: Sequence[Column]) -> list[Column]:
    """The columns, with text in those whose unit is that of each row's `metric`."""
    metrics = next((column.values for column in columns if column.name == "metric"), None)
    measured = [c for c in columns if c.is_number and c.name in IN_UNITS_OF_METRIC]
    if metrics is None or not measured:
        return list(columns)
    values: dict[str, set[float]] = {}
    for column in measured:
        for metric, value in zip(metrics, column.values, strict=True):
            values.setdefault(metric, set()).update(() if value is None else [value])
    texts = {m: told_apart(m, own) for m, own in values.items()}
    return [
        replace(c, values=[texts[m].get(v) for m, v in zip(metrics, c.values, strict=True)])
        if c in measured
        else c
        for c in columns
    ]


def told_apart(metric: str, values: Collection[float]) -> dict[float, str]:
    """A text for each of one metric's values, with as few decimals as keep them all different."""
    decimals, unit = decimals_apart(metric, values), "%" * (metric in SHARES)
    return {value: f"{in_shown_unit(metric, value):.{decimals}f}{unit}" for value in values}


def decimals_apart(metric: str, values: Collection[float]) -> int:
    """The fewest decimals that keep one metric's values different, with shares in percent."""
    is_share = metric in SHARES
    least = int(is_share or any(value % 1 for value in values))
    # None and all mean exactly that.
    kept_apart = {*(in_shown_unit(metric, value) for value in values), 0, *[100] * is_share}
    return next(
        (
            decimals
            for decimals in range(least, _MOST_DECIMALS)
            if len({round(value, decimals) for value in kept_apart}) == len(kept_apart)
        ),
        _MOST_DECIMALS,
    )


def in_shown_unit(metric: str, value: float) -> float:
    """A share in percent. Floats that differ only by the error of their sums become one value."""
    return float(f"{value * (100 if metric in SHARES else 1):.11g}")
