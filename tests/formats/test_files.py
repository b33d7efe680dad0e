import gzip
import lzma
import random

import pytest
import zstandard

from restmeter.errors import RestmeterError
from restmeter.formats.files import open_binary, read_bytes, read_text

CONTENT = random.Random(1).randbytes(5000) + b"\nline\n" * 40_000
packers = pytest.mark.parametrize(
    "pack",
    [gzip.compress, lzma.compress, zstandard.ZstdCompressor(write_checksum=True).compress],
    ids=["gzip", "xz", "zstd"],
)


@pytest.fixture
def file_of(tmp_path):
    def write(content):
        path = tmp_path / "input.dat"
        path.write_bytes(content)
        return path

    return write


@packers
def test_compression_is_known_by_content_and_parts_are_joined(file_of, pack):
    with open_binary(file_of(pack(CONTENT) + pack(b"") + pack(b"end"))) as file:
        assert file.read(3) + file.readline() + file.read() == CONTENT + b"end"


def test_zstd_may_start_with_a_skippable_frame(file_of):
    path = file_of(b"\x50\x2a\x4d\x18\x02\0\0\0hi" + zstandard.compress(b"text"))
    assert read_text(path) == "text"


@packers
@pytest.mark.parametrize("keep", [8, 2000, -1])
def test_a_cut_file_never_passes_for_a_whole_one(file_of, pack, keep):
    with open_binary(file_of(pack(CONTENT)[:keep])) as file:
        for _ in range(2):
            with pytest.raises(RestmeterError, match=r"input\.dat is a damaged or incomplete"):
                file.read()


@packers
def test_a_changed_byte_is_damage(file_of, pack):
    packed = bytearray(pack(CONTENT))
    packed[1000] ^= 0xFF
    with pytest.raises(RestmeterError, match="damaged"):
        read_bytes(file_of(packed), 10**6)


@packers
def test_the_limit_is_on_the_unpacked_size(file_of, pack):
    path = file_of(pack(bytes(100_000)))
    assert read_bytes(path, 100_000) == bytes(100_000)
    with pytest.raises(RestmeterError, match=r"input\.dat holds more than 99,999 bytes"):
        read_bytes(path, 99_999)


@pytest.mark.parametrize("name", ["absent", "."])
def test_what_cannot_be_opened_is_named(tmp_path, name):
    with pytest.raises(RestmeterError, match=f"cannot read .*{tmp_path.name}"):
        open_binary(tmp_path / name)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("text", ["", "title: Café “€”\r\n"])
def test_encodings(file_of, encoding, text):
    assert read_text(file_of(text.encode(encoding))) == text


def test_one_stray_byte_does_not_garble_the_rest(file_of):
    assert read_text(file_of("naïve ".encode() + b"caf\xe9")) == "naïve café"


def test_cut_utf16_is_refused(file_of):
    with pytest.raises(RestmeterError, match="byte 6: not valid UTF-16"):
        read_text(file_of("abc".encode("utf-16")[:-1]))
