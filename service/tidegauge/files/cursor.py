"""A place in a stream of text, from which one can look ahead without holding the whole stream."""

import codecs
import io
import re
from typing import BinaryIO

_CHUNK = 1 << 16
_Decoder = codecs.getincrementaldecoder("utf-8-sig")
# Files that were joined end to end have byte-order marks in the middle.
_SPACE = re.compile(r"[ \t\n\ufeff]*")


class Cursor:
    """Every line ends in "\\n". A byte that is not UTF-8 is a lone surrogate, to be found later."""

    def __init__(self, stream: BinaryIO) -> None:
        self.line = 1
        self._stream = stream
        self._decoder = io.IncrementalNewlineDecoder(_Decoder("surrogateescape"), translate=True)
        self._text = ""
        self._at = 0
        self._ended = False

    def peek(self, size: int) -> str:
        """The next `size` characters: fewer only where the stream ends."""
        if not self._ended and len(self._text) - self._at < size:
            self._fill(size)
        return self._text[self._at : self._at + size]

    def advance(self, size: int) -> None:
        self.line += self._text.count("\n", self._at, self._at + size)
        self._at += size

    def skip_space(self) -> str:
        """Move to the next character that is not blank, and return it; "" at the end."""
        while (character := self.peek(1)) and character in " \t\n\ufeff":
            if space := _SPACE.match(self._text, self._at):
                self.advance(space.end() - self._at)
        return character

    def skip_line(self) -> None:
        while self.peek(1):
            end = self._text.find("\n", self._at)
            if end >= 0:
                self.advance(end + 1 - self._at)
                return
            self._at = len(self._text)

    def _fill(self, size: int) -> None:
        parts = [self._text[self._at :]]
        missing = size - len(parts[0])
        while missing > 0 and not self._ended:
            data = self._stream.read(max(missing, _CHUNK))
            self._ended = not data
            parts.append(self._decoder.decode(data, self._ended))
            missing -= len(parts[-1])
        self._text, self._at = "".join(parts), 0
