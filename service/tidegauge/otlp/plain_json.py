"""OTLP's JSON as exporters write it, read by compiled code. Protobuf's own reader is Python.

The schema is made from protobuf's description of the message, and allows one spelling of each
field. Whatever it refuses is left to that reader, which forgives more and names the fault.
"""

from functools import cache
from typing import TypeVar

import orjson
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from pydantic_core import CoreSchema, SchemaValidator
from pydantic_core import core_schema as schema

M = TypeVar("M", bound=Message)

_IDS = ("trace_id", "span_id", "parent_span_id")
_DEPTH = 13  # Of messages within messages: a span's attribute may hold a mapping of mappings.
_INTEGER = schema.int_schema(strict=True)
_DIGITS = schema.str_schema(strict=True, pattern=r"^-?[0-9]{1,20}$")
_SCALARS: dict[int, CoreSchema] = {
    FieldDescriptor.TYPE_STRING: schema.str_schema(strict=True),
    FieldDescriptor.TYPE_BOOL: schema.bool_schema(strict=True),
    FieldDescriptor.TYPE_DOUBLE: schema.float_schema(strict=True),
}
_WHOLE_NUMBER = schema.union_schema(
    [_INTEGER, schema.chain_schema([_DIGITS, schema.int_schema()])], mode="left_to_right"
)
_HEX = schema.no_info_after_validator_function(bytes.fromhex, schema.str_schema(strict=True))


def read_plain(body: bytes, kind: type[M]) -> M | None:
    try:
        return kind(**_validator(kind.DESCRIPTOR).validate_python(orjson.loads(body)))
    except ValueError:
        return None


@cache
def _validator(message: Descriptor) -> SchemaValidator:
    return SchemaValidator(_message(message, _DEPTH))


def _message(message: Descriptor, depth: int) -> CoreSchema:
    fields = {
        field.name: schema.typed_dict_field(value, required=False, validation_alias=field.json_name)
        for field in message.fields
        if (value := _value(field, depth))
    }
    known = schema.typed_dict_schema(fields, extra_behavior="forbid", strict=True)
    # Counting first spares an error for each of countless unknown keys. A `oneof` has one field.
    few = schema.dict_schema(max_length=1 if message.oneofs else len(fields), strict=True)
    return schema.chain_schema([few, known])


def _value(field: FieldDescriptor, depth: int) -> CoreSchema | None:
    one: CoreSchema | None
    if field.message_type:
        one = _message(field.message_type, depth - 1) if depth else None
    elif field.enum_type:
        names = schema.literal_schema([*field.enum_type.values_by_name])
        one = schema.union_schema([_INTEGER, names], mode="left_to_right")
    elif field.type == FieldDescriptor.TYPE_BYTES:
        one = _HEX if field.name in _IDS else None
    else:
        one = _SCALARS.get(field.type, _WHOLE_NUMBER)
    is_list = isinstance(field.default_value, list)
    return schema.list_schema(one, strict=True, fail_fast=True) if one and is_list else one
