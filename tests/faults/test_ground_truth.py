import pytest
from ground_truth import failures, fuzz, groupings, pairwise


def test_pairwise_scores():
    assert pairwise("aaabb", "xxyyy") == (2 / 4, 2 / 4)


@pytest.mark.slow
def test_signatures_find_the_lines_that_threw(tmp_path):
    found = []
    for traces in ("never", "always"):
        fuzz(tmp_path / f"{traces}.har", traces, examples=10)
        found += failures(tmp_path / f"{traces}.har")
    truth = [cause for cause, _ in found]
    groups = groupings([exchange for _, exchange in found])
    scores = {name: pairwise(truth, labels) for name, labels in groups.items()}
    assert len(set(truth)) >= 7
    assert scores["signatures"][1] >= 0.95 > scores["Jaccard at 0.7"][1]
    # Two lines throw the same exception with the same message, which only a rule tells apart.
    assert min(scores["signatures, one split rule"]) >= 0.95
