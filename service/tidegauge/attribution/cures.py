"""Which of a trace's tool errors a later call made good."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.calls import Call, call_of, digest
from tidegauge.attribution.evidence import Evidence
from tidegauge.traces.fields import as_text
from tidegauge.traces.shapes import mapping, parsed
from tidegauge.traces.steps import Selection, Tool

_READ_OF_AN_ERROR = 2_000
_MOST_CORRECTIONS = 20
_ERROR_PRICE = 250  # Of a character.
_BLAMES_THE_ARGUMENTS = re.compile(
    r"invalid|validation|malformed|argument|param|format|schema|syntax|pars(?:e|ing)|missing|required"
    r"|unknown|unrecogni[sz]ed|unsupported|unexpected (?:key|field|value|token)|expected |ambiguous"
    r"|must |should be|did you mean|incorrect|wrong (?!while|when)\w|mismatch|out of range|exceeds"
    r"|too (?:long|short|large|small|high|low|big)|bad request|unprocessable|\b(?:400|404|422)\b"
    r"|not.?found|no such|no .{1,40} (?:found|named?|called|with|match)|sold out"
    r"|in the past|insufficient (?!funds)"
    r"|(?:not|n't) (?:an? )?(?:valid|exist|match|add up|enough|available|allowed|supported|be used)"
    r"|(?:value|type|key|lookup|index|zerodivision|name)error|-32602"
    r"|ungültig|nicht gefunden|fehlt|inv[aá]lid|no válid|n[oã]o? encontrad|introuvable|manquant"
    r"|无效|参数|格式|不存在|未找到|找不到|缺少|不正确|無効|不正|引数|見つかりません|形式"
)
# Whatever else such an error says, other arguments were not the remedy.
_BLAMES_THE_SERVICE = re.compile(
    r"timed? ?out|deadline|connection|unreachable|temporar|rate.?limit|too many requests|overload"
    r"|service (?:is )?(?:not |un)available|internal (?:server )?error|bad gateway|api.?key"
    r"|unauthori[sz]ed|credential|(?:http|status|code|error)\W{0,3}(?:429|5\d\d)\b|超时|タイムアウト"
    r"|upstream|gateway|\bhost\b|\bdns\b|\bssl\b|socket|(?:invalid|malformed|unexpected).{0,20}response"
)
_ID = re.compile(
    r"(?i:(?:^|_)(?:id|order|booking|reservation|invoice|account|customer|user|ticket)$)|[a-z]Id$"
)
_PER_ATTEMPT = re.compile(
    r"(?:request|trace|call|correlation)_?id|nonce|attempt|retry|timeout", re.I
)


def uncured_errors(evidence: Evidence) -> list[tuple[int, Tool]]:
    """A later success of the same call cures one. So does a corrected call, if it was at fault."""
    failing = {step.name for step in evidence.tools.values() if step.error}
    batches = dict(_batches(evidence))
    succeeded: set[Call] = set()
    later: defaultdict[str | None, list[int]] = defaultdict(list)
    uncured = []
    for index, step in reversed(evidence.tools.items()):
        if step.name not in failing:
            continue
        same_call = {call_of(step), (step.name, _what_is_asked(step))}
        if not step.error:
            succeeded |= same_call
            later[step.name].append(index)
        elif succeeded.isdisjoint(same_call) and not any(
            _corrects(evidence.tools[each], step, evidence.allowance)
            for each in later[step.name][-_MOST_CORRECTIONS:]
            if batches[each] != batches[index]
        ):
            uncured.append((index, step))
    return uncured[::-1]


def _what_is_asked(step: Tool) -> str:
    """A digest of the arguments, less those that differ from one attempt to the next."""
    arguments = parsed(step.arguments)
    if not isinstance(arguments, dict):
        return digest(arguments)
    asked = {key: value for key, value in arguments.items() if not _PER_ATTEMPT.fullmatch(key)}
    return digest(
        {k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in asked.items()}
    )


def _batches(evidence: Evidence) -> Iterator[tuple[int, int]]:
    """Calls that the model made at once share a number: none of them can correct another."""
    chosen_at, waiting = 0, Counter[str | None]()
    for index, step in evidence.work.items():
        if isinstance(step, Selection):
            chosen_at, waiting = index, Counter(step.choices)
        elif isinstance(step, Tool):
            yield index, chosen_at if waiting[step.name] > 0 else index
            waiting[step.name] -= 1


def _corrects(success: Tool, failure: Tool, allowance: Allowance) -> bool:
    if success.arguments is None or failure.arguments is None:
        # Without arguments, only their keys can tell the two calls apart.
        return not (success.idempotency_key and failure.idempotency_key)
    error = (failure.error or "")[:_READ_OF_AN_ERROR].lower()
    allowance.spend(_ERROR_PRICE * (len(error) + 10))
    if _BLAMES_THE_SERVICE.search(error) or not _BLAMES_THE_ARGUMENTS.search(error):
        return False
    allowance.read(map(as_text, (failure.arguments, success.arguments)), _ERROR_PRICE)
    # "Invalid amount" for order A is not corrected by a good amount for order B.
    old, new = mapping(failure.arguments), mapping(success.arguments)
    ids = [key for key in old if _ID.search(key)]
    named = {key for key in old if key.lower().removesuffix("id").strip("_") in error}
    has_other_subject = bool(ids) and all(key in new and new[key] != old[key] for key in ids)
    return not (has_other_subject and named and named.isdisjoint(ids))
