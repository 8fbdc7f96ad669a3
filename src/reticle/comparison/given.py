"""Controls as the user names them, and the values that the user gives for fields."""

from collections.abc import Mapping, Sequence

from reticle.model import Node


def _plain(name: str) -> str:
    return " ".join(name.casefold().split()).strip(" *:")


def is_called(name: str, node: Node) -> bool:
    """By its label, name, id, placeholder or test id, in any case."""
    return any(each and _plain(each) == _plain(name) for each in (node.name, node.detail.testid, *node.detail.keys))


def given_values(values: Mapping[str, Sequence[str]], field: Node) -> list[str]:
    return [text for name, texts in values.items() if is_called(name, field) for text in texts]
