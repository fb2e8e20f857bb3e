"""ColBERT's late interaction: each token of a query is matched with a document's most similar."""

import json
import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.checkpoints import Checkpoint, load

LIBRARIES = ("torch", "transformers")
_PROJECTION = "linear.weight"


class _Training(BaseModel):
    """How a checkpoint was trained to read, from its `artifact.metadata`, or ColBERT's defaults."""

    query_token_id: str = "[unused0]"
    doc_token_id: str = "[unused1]"
    query_maxlen: int = 32
    attend_to_mask_tokens: bool = False
    mask_punctuation: bool = True


@dataclass(frozen=True)
class Encoder:
    """With no `projection` it is a plain encoder, which never learned the markers or the masks."""

    checkpoint: Checkpoint
    projection: Any
    training: _Training

    def relevance(self, query: str, documents: Sequence[str]) -> list[float]:
        asked = self._query(query)
        return [float((asked @ self._document(each).T).amax(1).sum()) for each in documents]

    def _query(self, text: str) -> Any:
        """Masks fill a short query, and learn to expand it. A long one is not cut to their span."""
        ids = self._ids(text, self.training.query_token_id)
        span = min(self.training.query_maxlen, self.checkpoint.window)
        masks = 0 if self.projection is None else max(0, span - len(ids))
        attended = [1] * len(ids) + [int(self.training.attend_to_mask_tokens)] * masks
        return self._embed(ids + [self.checkpoint.tokenizer.mask_token_id] * masks, attended)

    def _document(self, text: str) -> Any:
        ids = self._ids(text, self.training.doc_token_id)
        skipped = set(string.punctuation if self.training.mask_punctuation else ())
        tokens = self.checkpoint.tokenizer.convert_ids_to_tokens(ids)
        return self._embed(ids, [1] * len(ids))[[token not in skipped for token in tokens]]

    def _ids(self, text: str, marker: str) -> list[int]:
        ids: list[int] = self.checkpoint.encode(text)["input_ids"][0].tolist()
        if self.projection is None:
            return ids
        first, *inner, last = ids
        marked = self.checkpoint.tokenizer.convert_tokens_to_ids(marker)
        return [first, marked, *inner[: self.checkpoint.window - 3], last]

    def _embed(self, ids: list[int], attended: list[int]) -> Any:
        import torch

        given = {"input_ids": torch.tensor([ids]), "attention_mask": torch.tensor([attended])}
        states = self.checkpoint.run(given).last_hidden_state[0].float()
        if self.projection is not None:
            states = states @ self.projection.float().T
        return torch.nn.functional.normalize(states, dim=-1)


@cache
def encoder(name: str) -> Encoder:
    """`name` is on the hub or a folder."""
    checkpoint = _load_quietly(name)
    if checkpoint.model.config.is_encoder_decoder or not checkpoint.tokenizer.mask_token:
        raise InputError(f"a retriever is an encoder such as ColBERT, and {name} is not one")
    try:
        projection = _projection(name)
        described = None if projection is None else _file(name, "artifact.metadata")
        given = json.loads(described.read_bytes()) if described else {}
        return Encoder(checkpoint, projection, _Training.model_validate(given))
    except Exception as error:  # The hub and each weight format raise their own.
        raise InputError(f"cannot load the model {name}: {str(error)[:500]}") from error


def _load_quietly(name: str) -> Checkpoint:
    """transformers would report the projection as a weight that it did not expect."""
    try:
        from transformers import logging
    except ImportError as error:
        raise InputError(f"{name} needs the extra tidegauge[models]: {error}") from error
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        return load(name, "AutoModel")
    finally:
        logging.set_verbosity(verbosity)


def _projection(name: str) -> Any:
    import torch
    from safetensors import safe_open

    if path := _file(name, "model.safetensors"):
        with safe_open(path, "pt") as weights:
            names = weights.keys()
            return weights.get_tensor(_PROJECTION) if _PROJECTION in names else None
    path = _file(name, "pytorch_model.bin")
    return path and torch.load(path, map_location="cpu", weights_only=True).get(_PROJECTION)


def _file(name: str, file: str) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    if Path(name).is_dir():
        return path if (path := Path(name, file)).is_file() else None
    try:
        return Path(hf_hub_download(name, file))
    except EntryNotFoundError:
        return None
