from itertools import combinations

import covertable
from hypothesis import example, given, settings
from hypothesis import strategies as st

from restmeter.suites.generation.pairwise import cover


@settings(max_examples=30, derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(1, 5), max_size=7), st.integers(0, 99))
@example([2, 3, 1, 2] * 12, 0)
def test_every_pair_is_covered(sizes, seed):
    rows = cover(sizes, seed)
    assert rows
    for a, size in enumerate(sizes):
        assert {row[a] for row in rows} == set(range(size))
    for a, b in combinations(range(len(sizes)), 2):
        assert len({(row[a], row[b]) for row in rows}) == sizes[a] * sizes[b]


def test_six_fields_of_three_values_take_at_most_twenty_tests():
    assert max(len(cover([3] * 6, seed)) for seed in range(30)) <= 20


@settings(max_examples=30, derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(2, 6), min_size=2, max_size=7), st.integers(0, 99))
def test_the_rows_are_those_of_covertables_own_criterion(sizes, seed):
    sizes.sort(reverse=True)
    rows = covertable.make([list(range(size)) for size in sizes], salt=str(seed))
    assert cover(sizes, seed) == sorted(set(map(tuple, rows)))
