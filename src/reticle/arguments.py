"""Turning a caller's JSON into typed records, or into an error that names the nearest right word."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from reticle.errors import Refusal
from reticle.files import nearest


def unknown(what: str, word: object, known: Iterable[str]) -> Refusal:
    known = list(known)
    guess = nearest(str(word), known)
    advice = f"Did you mean '{guess}'? " if guess else ""
    return Refusal(f"unknown {what} {word!r}", f"{advice}Known: {', '.join(known) or 'none'}.")


def renamed(given: object, aliases: Mapping[str, str], where: str) -> dict[str, Any]:
    """An object's fields under their proper names. A null is a field left out, except as `equals`."""
    if not isinstance(given, dict):
        raise Refusal(f"{where} must be an object, not {type(given).__name__}")
    fields: dict[str, Any] = {}
    for key, value in given.items():
        if value is None and key != "equals":
            continue
        if (name := aliases.get(key, key)) in fields:
            raise Refusal(f"{where} has '{name}' twice, under two of its names")
        fields[name] = value
    return fields


def parse[T: msgspec.Struct](record: type[T], given: object, where: str, aliases: Mapping[str, str] | None = None) -> T:
    fields = renamed(given, aliases or {}, where)
    for key in fields:
        if key not in record.__struct_encode_fields__:
            raise unknown(f"field of {where}", key, record.__struct_encode_fields__)
    try:
        return msgspec.convert(fields, record)
    except msgspec.ValidationError as error:
        for field in msgspec.inspect.type_info(record).fields:  # type: ignore[attr-defined]
            value = fields.get(field.encode_name)
            for kind in getattr(field.type, "types", [field.type]):
                choices = getattr(getattr(kind, "type", kind), "values", ())
                if choices and value is not None and value not in choices:
                    raise unknown(f"{field.encode_name} of {where}", value, choices) from None
        raise Refusal(f"{where}: {error}".replace("$.", "")) from None
