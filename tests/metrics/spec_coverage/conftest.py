import pytest
from builders import write_run

from restmeter import Study


@pytest.fixture(scope="module")
def results(request, tmp_path_factory):
    """All of a module's CASES as one study, each an API of its own: the views are bound once."""
    root = tmp_path_factory.mktemp("cases")
    names = {case: f"api{number}" for number, case in enumerate(request.module.CASES)}
    for case, (spec, requests, *_) in request.module.CASES.items():
        write_run(root, requests, name=f"{names[case]}/tool/1", spec=spec)
    with Study(root / "results") as study:
        views = {
            "items": study.spec_coverage(items=True),
            "undocumented": study.spec_coverage(undocumented=True),
            "coverage": study.spec_coverage(),
        }
    return lambda case, view: views[view].filter(api=names[case])
