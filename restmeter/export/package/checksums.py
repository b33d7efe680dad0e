"""The hashes of a package's files."""

from pathlib import Path

from restmeter.formats.hashes import hash_file


def write_checksums(folder: Path) -> None:
    """Write SHA256SUMS as `sha256sum` does. No name in a package needs its escapes."""
    lines = [f"{hash_file(folder / name)}  {name}\n" for name in names_in(folder)]
    (folder / "SHA256SUMS").write_bytes("".join(lines).encode())


def names_in(folder: Path) -> list[str]:
    """The paths of all the files below a folder."""
    files = filter(Path.is_file, folder.rglob("*"))
    return sorted(path.relative_to(folder).as_posix() for path in files)
