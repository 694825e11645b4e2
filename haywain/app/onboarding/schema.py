"""A JSON Schema of sources.yaml, made from the Structs, so that editors complete and check it."""

import json
from typing import Any

import msgspec
from msgspec import inspect

from haywain import plugins
from haywain.config.publish import Publisher
from haywain.config.push import Senders
from haywain.config.reading import keys_of
from haywain.config.repository import Repository

FILE_NAME = "sources.schema.json"

Schema = dict[str, Any]

_SCALAR = {"type": ["string", "number", "boolean", "null"]}  # the loader reads each of them as text
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def schema_text() -> str:
    by_type = {name: _keys(pipeline.settings) for name, pipeline in plugins.working("pipelines").items()}
    source = {key: schema for keys in by_type.values() for key, schema in keys.items()}
    source["type"] = _choice(list(by_type))
    loader = {"anyOf": [{"enum": sorted(plugins.names("exports") | plugins.target_names())}, _SCALAR]}
    source["load"] = _one_or_many(loader)
    # A key's value is described once, for all types; a type only says which keys it takes.
    own_keys = [
        {
            "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
            "then": {"propertyNames": {"enum": list(keys)}},
        }
        for name, keys in by_type.items()
    ]
    repository = _keys(Repository) | {"type": _choice(sorted(plugins.target_names()))}
    top = {
        "include": _one_or_many(_SCALAR),
        "defaults": {"$ref": "#/definitions/source"},
        "repositories": _named(_mapping(repository) | {"required": ["type"]}),
        "push": _mapping(_keys(Senders)),
        "publish": _mapping(_keys(Publisher)),
        "sources": _named({"allOf": [{"$ref": "#/definitions/source"}, *own_keys]}),
    }
    about = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Haywain's sources.yaml"}
    return json.dumps(about | _mapping(top) | {"definitions": {"source": _mapping(source)}}, indent=1) + "\n"


def _keys(struct: type[msgspec.Struct]) -> dict[str, Schema]:
    kind = inspect.type_info(struct)
    assert isinstance(kind, inspect.StructType)
    keys = {}
    for field in kind.fields:
        default = {"default": field.default} if isinstance(field.default, int | float) else {}
        keys[field.encode_name] = _schema(field.type) | default
    return {key: keys[key] for key in keys_of(struct)}


def _schema(kind: inspect.Type) -> Schema:
    """As lenient as the loader: see `haywain.config.reading`."""
    match kind:
        case inspect.Metadata():
            return _schema(kind.type)
        case inspect.UnionType():
            first, *others = (_schema(one) for one in kind.types if not isinstance(one, inspect.NoneType))
            return {"anyOf": [first, *others]} if others else first
        case inspect.StructType():
            return _mapping(_keys(kind.cls))
        case inspect.DictType():
            return _named(_schema(kind.value_type))
        case inspect.ListType():
            return _one_or_many(_schema(kind.item_type))
        case inspect.LiteralType():
            return _choice([str(value) for value in kind.values])
        case inspect.BoolType():
            return _choice(["yes", "no", "true", "false", "on", "off"], offered=[True, False])
        case inspect.IntType() | inspect.FloatType():
            bounds = {
                name: limit for key, name in _BOUNDS.items() if (limit := getattr(kind, key)) is not None
            }
            number = "integer" if isinstance(kind, inspect.IntType) else "number"
            return {"type": [number, "string", "null"], "pattern": r"^-?[0-9.]+$"} | bounds
        case inspect.StrType():
            return _SCALAR
    return {}


def _mapping(keys: dict[str, Schema]) -> Schema:
    return {"type": ["object", "null"], "properties": keys, "additionalProperties": False}


def _named(value: Schema) -> Schema:
    return {"type": ["object", "null"], "additionalProperties": value}


def _one_or_many(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "array", "items": item}]}


def _choice(words: list[str], offered: list[Any] | None = None) -> Schema:
    any_case = "|".join("".join(f"[{letter.lower()}{letter.upper()}]" for letter in word) for word in words)
    return {"anyOf": [{"enum": offered or words}, {"type": ["string", "null"], "pattern": f"^({any_case})$"}]}
