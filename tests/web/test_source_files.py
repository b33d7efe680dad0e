import pytest

from restmeter import RestmeterError
from restmeter.web.source_files import SourceFiles


@pytest.mark.parametrize(
    ("name", "on_disk"),
    [
        ("com/shop/Cart.java", "api/src/main/java/com/shop/Cart.java"),
        ("/ci/build/src/cart.js", "src/cart.js"),
        ("code/cart.py", "cart.py"),
    ],
)
def test_a_file_is_found_by_the_end_of_either_path(tmp_path, write, name, on_disk):
    write("right", f"code/{on_disk}")
    write("wrong", f"code/other/{on_disk.rpartition('/')[2]}")
    assert SourceFiles([tmp_path / "code"]).read_lines(name, {name}) == ["right"]


def test_two_files_that_fit_are_not_guessed_between(tmp_path, write):
    for module in "ab":
        write("", f"{module}/shop/Cart.java")
    with pytest.raises(RestmeterError, match="2 files fit"):
        SourceFiles([tmp_path]).read_lines("shop/Cart.java", {"shop/Cart.java"})


@pytest.mark.parametrize(
    "content",
    [
        "#\né\x0c\n".encode(),
        "#\r\né\x0c".encode("utf-8-sig"),
        "#\ré\x0c\r".encode(),
        "# coding: latin-1\né\x0c\n".encode("latin-1"),
    ],
)
def test_lines_are_numbered_as_a_compiler_does(tmp_path, content):
    (tmp_path / "a.py").write_bytes(content)
    assert SourceFiles([tmp_path]).read_lines("a.py", {"a.py"})[1:] == ["é\x0c"]
