"""The application's frames are those that were measured, else those named, else a guess."""

import pytest

from restmeter.faults.application import Application
from restmeter.faults.traces import Frame, Link, Trace

JAVA = [
    Frame("java", "org.apache.commons.Validate.isTrue", "Validate.java", 1),
    Frame("java", "net.rare.Parser.parse", "Parser.java", 2),
    Frame("java", "com.shop.Orders$$Proxy.total", "<generated>", 3),
    Frame("java", "com.shop.Orders$1.lambda$total$0", "Orders.java", 4),
    Frame("java", "org.apache.shop.Api.get", "Api.java", 5),
]
PYTHON = [
    Frame("python", "loads", "/usr/lib/python3.11/json/utils.py", 1),
    Frame("python", "get", "/srv/shop/.venv/lib/python3.11/site-packages/flask/utils.py", 2),
    Frame("python", "find", "/venv/lib/python3.11/site-packages/kinto/core/storage.py", 3),
    Frame("python", "total", "/srv/tools/helper.py", 4),
    Frame("python", "show", "/srv/shop/utils.py", 5),
]
RARE = Frame("python", "plural", "/venv/lib/python3.11/site-packages/inflect/rules.py", 9)


@pytest.mark.parametrize(
    ("frames", "measured", "named", "line"),
    [
        pytest.param(JAVA, [], [], 2, id="a rare library is taken for the application"),
        pytest.param(JAVA, [], ["com.shop"], 4, id="a package"),
        pytest.param(JAVA, [], ["com.sho"], None, id="half a name"),
        pytest.param(JAVA, [], ["*.Api.*"], 5, id="a glob"),
        pytest.param(JAVA, ["com/shop/Orders.java"], ["net.rare"], 4, id="measured comes first"),
        pytest.param(
            JAVA,
            ["com/shop/Orders.java", "org/apache/commons/Validate.java"],
            [],
            4,
            id="a fat jar's libraries",
        ),
        pytest.param(JAVA, ["org/apache/shop/Api.java"], [], 5, id="named like a library"),
        pytest.param(JAVA, ["shop/utils.py"], [], 2, id="another language was measured"),
        pytest.param(PYTHON, [], [], 4, id="not installed"),
        pytest.param(PYTHON[:3], [], [], 3, id="an installed application"),
        pytest.param(PYTHON[:2], [], [], None, id="only a framework"),
        pytest.param(PYTHON, ["utils.py"], [], 5, id="a library's namesake"),
        pytest.param(PYTHON, ["/ci/build/utils.py"], [], 5, id="measured elsewhere"),
        pytest.param(PYTHON, ["kinto/core/storage.py"], [], 3, id="measured and installed"),
        pytest.param(PYTHON, [], ["shop/"], 5, id="a folder, without its virtual environment"),
        pytest.param(PYTHON, [], ["site-packages/kinto/"], 3, id="an installed folder"),
        pytest.param([RARE, *PYTHON[2:0:-1]], [], [], 3, id="an installed application's library"),
        pytest.param(PYTHON, [], ["kinto.core"], 3, id="a module"),
    ],
)
def test_the_innermost_own_frame(frames, measured, named, line):
    frame = Application(measured, named).innermost_frame(Trace((Link("E", "", tuple(frames)),)))
    assert (frame and frame.line) == line
