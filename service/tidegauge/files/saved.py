"""From a file as it was saved to its text: gzip and encodings."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO, cast

from tidegauge.errors import InputError

# The fewer there are to choose from, the less often a short table is taken for another.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030", "cp932", "cp1251")
_GZIP, _XLSX, _XLS = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@contextmanager
def unpacked(stream: BinaryIO) -> Iterator[BinaryIO]:
    start = stream.read(4)
    stream.seek(0)
    if start in (_XLSX, _XLS):
        kind = "an Excel workbook (.xlsx or .xls) or a zip archive"
        raise InputError(f"the file is {kind}: save the sheet as CSV UTF-8, or unzip", "workbook")
    try:
        yield (
            cast(BinaryIO, gzip.GzipFile(None, "rb", fileobj=stream))
            if start[:2] == _GZIP
            else stream
        )
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged: {error}") from None


def encoding_of(stream: BinaryIO) -> str:
    """Judged by the first cells that are not ASCII, however late: digits and repeats mislead."""
    import chardet

    lines = b"".join(islice((line for line in stream if not line.isascii()), 1000))
    cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", lines))
    sample = b" ".join(cell for cell in cells if not cell.isascii())
    stream.seek(0)
    found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8-sig"  # It names none for text with control characters.
