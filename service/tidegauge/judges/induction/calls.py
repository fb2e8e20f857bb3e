"""A model whose every reply is written down at once, so that no call is paid for twice."""

import hashlib
import threading
from collections.abc import Callable
from pathlib import Path

import orjson
from pydantic import TypeAdapter, ValidationError

from tidegauge.config.judges import JudgeSettings
from tidegauge.judges.llm import Call, Messages, Model, Schema

_CALL = TypeAdapter(tuple[str, Call])


class CachedModel(Model):
    def __init__(self, settings: JudgeSettings, path: Path) -> None:
        super().__init__(settings)
        self.path = path
        self.on_call: Callable[[int], None] = lambda calls: None
        self._lock = threading.Lock()
        self._known: dict[str, Call] = {}
        for line in path.read_bytes().split(b"\n") if path.exists() else ():
            try:
                key, call = _CALL.validate_json(line)
            except ValidationError:  # A run that was killed may have left half a line.
                continue
            self._known[key] = call

    @property
    def kept(self) -> int:
        return len(self._known)

    def ask(self, prompt: Messages, schema: Schema) -> Call:
        asked = self.name, self.settings.decoding, self.settings.response_format, prompt, schema
        key = hashlib.blake2b(orjson.dumps(asked), digest_size=16).hexdigest()
        if (call := self._known.get(key)) is None:
            call = super().ask(prompt, schema)
            if not call.fault:  # A setting may mend that.
                with self._lock, self.path.open("ab") as file:
                    file.write(b"\n" + _CALL.dump_json((key, call)))
                    self._known[key] = call
        self.on_call(1)
        return call
