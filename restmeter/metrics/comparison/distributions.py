"""The three distributions that the tests need. The test suite holds each against scipy's.

That library takes a second to import, and 140 MB to install.
"""

import math
from functools import cache

import numpy as np

# The trapezoid rule is exact to the last digits for a smooth function that dies away at both ends.
_STEP = 1 / 16
_GRID = np.arange(-10, 10, _STEP)


def normal_tail(z: float) -> float:
    """The chance that a standard normal variable is above `z`."""
    return math.erfc(z / math.sqrt(2)) / 2


def chi_squared_tail(x: float, degrees: int) -> float:
    """The chance that a chi-squared variable is above `x`.

    See Abramowitz and Stegun (1964), "Handbook of Mathematical Functions", 26.4.4 and 26.4.5.
    """
    if x <= 0:
        return 1.0
    powers = (n / 2 for n in range(degrees % 2, degrees, 2))
    terms = (math.exp(n * math.log(x / 2) - x / 2 - math.lgamma(n + 1)) for n in powers)
    return min(1.0, math.fsum([degrees % 2 * 2 * normal_tail(math.sqrt(x)), *terms]))


@cache
def normal_range_quantile(share: float, size: int) -> float:
    """What the range of `size` standard normal variables stays under, that share of the time.

    It is the quantile of the studentized range with infinite degrees of freedom.
    """
    tail = np.vectorize(normal_tail)
    density, above = np.exp(-(_GRID**2) / 2) / math.sqrt(2 * math.pi), tail(_GRID)
    low, high = 0.0, 16.0
    for _ in range(50):
        width = (low + high) / 2
        # One of them is the lowest, and all the others lie within the width above it.
        chance = size * _STEP * (density * (above - tail(_GRID + width)) ** (size - 1)).sum()
        low, high = (width, high) if chance < share else (low, width)
    return high
