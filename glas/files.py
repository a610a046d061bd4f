"""Reading within limits, and writing whole files or nothing."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glas.errors import InputError

MAX_TEXT_BYTES = 32 * 2**20


def check_readable(path: Path, max_bytes: int) -> None:
    """Refuse anything but a plain file of at most `max_bytes`."""
    if not path.is_file():
        raise InputError("is not a file" if path.exists() else "no such file")
    if path.stat().st_size > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes // 2**20} MB")


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, without byte-order mark and with plain line ends."""
    check_readable(path, MAX_TEXT_BYTES)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it as UTF-8") from None


def check_writable(path: Path, *suffixes: str) -> None:
    """Refuse a bad output path before any work is spent on its content."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write; it takes the place of `path` once the block succeeds."""
    check_writable(path)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file atomically."""
    with replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def scratch_file() -> Iterator[Path]:
    """Yield a path that is free to write, and gone after the block."""
    with tempfile.TemporaryDirectory(prefix="glas-") as folder:
        yield Path(folder, "scratch")
