"""Loading a Hugging Face model that the user has named, and running it on one text."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from tidegauge.errors import InputError

# Memory grows with length, and some models declare no limit.
MOST_TOKENS = 4096


@dataclass(frozen=True)
class Checkpoint:
    tokenizer: Any
    model: Any

    @property
    def window(self) -> int:
        declared = self.tokenizer.model_max_length
        positions = getattr(self.model.config, "max_position_embeddings", 0)
        # RoBERTa's family reserves two of its positions.
        return int(min(positions - 2 if 0 < positions < declared else declared, MOST_TOKENS))

    def encode(
        self, *texts: str, special_tokens: bool = True, most_tokens: int = MOST_TOKENS
    ) -> Any:
        """One text or a pair, never a batch: padding would let rows touch each other's scores."""
        return self.tokenizer(
            *(text.encode(errors="replace").decode() for text in texts),
            add_special_tokens=special_tokens,
            truncation=True,
            max_length=min(self.window, most_tokens),
            return_tensors="pt",
        )

    def run(self, encoded: Any, **options: Any) -> Any:
        import torch

        with torch.inference_mode():
            return self.model(**encoded, **options)


@cache
def load(name: str, loader: str) -> Checkpoint:
    """`name` is on the hub or a folder. `loader` is one of transformers' AutoModel classes."""
    try:
        import torch  # noqa: F401  (transformers imports without it, and fails later)
        import transformers
    except ImportError as error:
        raise InputError(f"{name} needs the extra tidegauge[models]: {error}") from error
    try:
        model, report = getattr(transformers, loader).from_pretrained(
            name, trust_remote_code=False, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # The hub, each weight format and each tokeniser raise their own.
        raise InputError(f"cannot load the model {name}: {str(error)[:500]}") from error
    # transformers fills in what a checkpoint lacks, and the scores would then be noise.
    unused = "pooler." if loader == "AutoModel" else ()
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise InputError(f"cannot use {name} as {loader}: it has no weights for {missing[0]}")
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f"cannot load the model {name}: it has no tokenizer files")
    if tokenizer.chat_template:
        # A reward model reads its verdict at the end of the conversation.
        tokenizer.truncation_side = "left"
    return Checkpoint(tokenizer, model.eval())
