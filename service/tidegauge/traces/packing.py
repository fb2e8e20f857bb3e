"""What was sent, whole and compressed, so that a trace can be assessed again."""

import threading
from typing import NamedTuple

import zstandard

from tidegauge.vocabulary import Word


class Encoding(Word):
    NATIVE = "native"
    SPANS = "spans"  # An OTLP export request, in protobuf.
    LOGS = "logs"


class Fragment(NamedTuple):
    trace_id: str
    number: int
    encoding: Encoding
    packed: bytes

    def unpack(self) -> bytes:
        return zstandard.decompress(self.packed)


class _Packer(threading.local):
    """A compressor is costly to make and cannot be shared, so each thread keeps one."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress


_packer = _Packer()


def pack(payload: bytes) -> bytes:
    return _packer.compress(payload)
