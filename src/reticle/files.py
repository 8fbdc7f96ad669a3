"""The user's files: reading JSON with errors that name the place, and writing nothing by halves."""

import difflib
import json
import math
import os
import re
import secrets
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
lazy from msgspec import inspect

from reticle.errors import UsageError

_MOST_BYTES = 200_000_000


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError(f'the key "{Counter(key for key, _ in pairs).most_common(1)[0][0]}" is given twice')
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _keys(kind: inspect.Type, place: str = "$") -> Iterator[tuple[str, str]]:
    """Every key that a type has, with the place of its object."""
    match kind:
        case inspect.StructType(fields=fields):
            for field in fields:
                yield place, field.encode_name
                yield from _keys(field.type, f"{place}.{field.encode_name}")
        case inspect.Metadata(type=inner):
            yield from _keys(inner, place)
        case inspect.CollectionType(item_type=inner):
            yield from _keys(inner, f"{place}[]")
        case inspect.UnionType(types=types):
            for each in types:
                yield from _keys(each, place)


def nearest(word: str, known: list[str]) -> str | None:
    by_case = {each.casefold(): each for each in known}
    return next((by_case[each] for each in difflib.get_close_matches(word.casefold(), by_case, 1)), None)


def _advice(problem: str, kind: type) -> str:
    unknown = re.fullmatch(r"Object contains unknown field `(.*?)`(?: - at `(.*)`)?", problem, re.DOTALL)
    if not unknown:
        return ""
    here = re.sub(r"\d+", "", unknown[2] or "$")
    known = [key for place, key in _keys(inspect.type_info(kind)) if place == here]
    return f' Did you mean "{key}"?' if (key := nearest(unknown[1], known)) else f" Known keys: {', '.join(known)}."


def read_json[T](path: str | Path, kind: type[T], what: str) -> T:
    """`what` says what the file should be, as in "a storage state"."""
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise UsageError(f"{path} is over the limit of {_MOST_BYTES // 10**6} MB for {what}.")
        plain = json.loads(content, object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite)
        return msgspec.convert(plain, kind)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be {what}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: not valid UTF-8. Save the file as UTF-8.") from None
    except (msgspec.ValidationError, ValueError) as error:
        raise UsageError(f"{path} is not {what}: {error}.{_advice(str(error), kind)}") from None


def as_json(value: object) -> str:
    return json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False) + "\n"


def _draft(path: Path, mode: int) -> tuple[Path, int]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".reticle-{secrets.token_hex(4)}")
    return draft, os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)


def _refusal(path: Path, error: OSError) -> UsageError:
    why = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
    return UsageError(f"Cannot write {path}: {why}.")


def check_writable(path: Path) -> None:
    """Refuse now what `write` would refuse later. This makes the missing folders."""
    try:
        draft, descriptor = _draft(path.resolve(), 0o600)
        os.close(descriptor)
        draft.unlink()
        if path.exists() and not path.is_file():
            raise UsageError(f"Cannot write {path}: it is not a file.")
    except OSError as error:
        raise _refusal(path, error) from None


def write(path: Path, text: str, *, private: bool = False) -> None:
    """Replace the file whole, or not at all. Only its owner can read a `private` one."""
    try:
        draft, descriptor = _draft(path.resolve(), 0o600 if private else 0o666)
        try:
            with open(descriptor, "w", encoding="utf-8", errors="replace", newline="\n") as file:
                file.write(text)
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _refusal(path, error) from None
