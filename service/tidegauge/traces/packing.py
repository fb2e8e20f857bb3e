"""What was sent, whole and compressed, so that a trace can be assessed again."""

import threading
from typing import NamedTuple

import zstandard

from tidegauge.traces.boilerplate import BOILERPLATE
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
        return _packer.decompress(self.packed)


class _Packer(threading.local):
    """A compressor is costly to make and cannot be shared, so each thread keeps one."""

    def __init__(self) -> None:
        known = zstandard.ZstdCompressionDict(BOILERPLATE, zstandard.DICT_TYPE_RAWCONTENT)
        self.compress = zstandard.ZstdCompressor(1, known).compress
        self.decompress = zstandard.ZstdDecompressor(known).decompress  # Also what had none.


_packer = _Packer()


def pack(payload: bytes) -> bytes:
    return _packer.compress(payload)
