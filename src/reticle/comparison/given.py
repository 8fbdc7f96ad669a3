"""The values that the user gives for named fields."""

from collections.abc import Mapping, Sequence

from reticle.model import Node


def _plain(name: str) -> str:
    return " ".join(name.casefold().split()).strip(" *:")


def given_values(values: Mapping[str, Sequence[str]], field: Node) -> list[str]:
    """A field is named by its label, name, id, placeholder or test id, in any case."""
    if not values:
        return []
    names = set(map(_plain, (field.name, field.detail.testid, *field.detail.keys))) - {""}
    return [text for name, texts in values.items() if _plain(name) in names for text in texts]
