"""Telling from a reply's usage that the model was given only a part of the prompt.

Ollama cuts a long prompt to its context window, or to half of it, and answers as usual. The only
trace is a count of tokens that is too small for the text. We do not have the model's tokenizer, so
the count is held against the fewest tokens that one would make.
"""

import re
from typing import Any

_HAN = "\u3400-\u9fff"
_SYLLABLES = "\u3040-\u30ff\uac00-\ud7af"  # Kana and Hangul.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese and Khmer.
_MARKS = r"!-/:-@\[-`{-~"
_PIECE = re.compile(
    rf"[{_HAN}]{{1,2}}[{_SYLLABLES}]{{0,3}}|[{_SYLLABLES}]{{1,5}}|[{_UNSPACED}]{{1,8}}|[0-9]{{1,3}}"
    rf"|[^\s0-9{_MARKS}{_HAN}{_SYLLABLES}{_UNSPACED}]{{1,14}}"
    rf"|[{_MARKS}]++(?!\w)"  # Before a word, a mark may be part of its token.
)
_REPEATED = re.compile(r"(\D)\1{2,}")  # A ruled line may be a single token.
_SMALLEST_WINDOW = 500
_NEAR = 5


def found_in(answer: dict[str, Any], text: str) -> str:
    """What went wrong and what to set, or nothing if the model may have read all of `text`."""
    read = _tokens_read(answer)
    if read < _SMALLEST_WINDOW - _NEAR:  # No count, or only of what a cache did not hold.
        return ""
    fewest = fewest_tokens(text)
    # Windows have round sizes. Any other count must be far too small before it is doubted.
    is_round = any((read + _NEAR) % step <= 2 * _NEAR for step in (500, 512))
    if read >= fewest * (0.9 if is_round else 0.5):
        return ""
    enough = 1 << (2 * fewest).bit_length()
    return (
        f"the server read only {read:,} tokens of a prompt of {fewest:,} or more. Raise its "
        f"context length: for Ollama, set OLLAMA_CONTEXT_LENGTH={enough}, or the model's `num_ctx`"
    )


def fewest_tokens(text: str) -> int:
    """One for each word or number, and for every few characters of a script without spaces."""
    return len(_PIECE.findall(_REPEATED.sub(r"\1", text)))


def _tokens_read(answer: dict[str, Any]) -> int:
    """Ollama's count includes cached tokens. Another server's may not, so there they are added."""
    usage = answer.get("usage")
    counted = _count(usage, "prompt_tokens")
    cached = _count(usage and usage.get("prompt_tokens_details"), "cached_tokens")
    if answer.get("system_fingerprint") == "fp_ollama" and cached <= counted:
        return counted
    apart = _count(usage, "cache_read_input_tokens") + _count(usage, "cache_creation_input_tokens")
    return counted + cached + apart


def _count(counts: object, name: str) -> int:
    found = counts.get(name) if isinstance(counts, dict) else None
    return found if isinstance(found, int) else 0
