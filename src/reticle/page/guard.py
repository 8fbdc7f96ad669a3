"""The guard: which controls may destroy something, spend money or end a login."""

import re

from reticle.model import Flag, Node

_DANGEROUS = re.compile(
    r"\b(buy|cancel subscription|close account|confirm order|delete|destroy|drop|erase|pay|payment|place order"
    r"|purchase|refund|remove|reset|revoke|send funds|send money|terminate|transfer|withdraw)\b",
    re.IGNORECASE,
)
_SIGN_OUT = re.compile(r"\b(log|sign) ?(out|off)\b", re.IGNORECASE)


def _words(node: Node) -> str:
    detail = node.detail
    value = "" if detail.type == "password" else node.value
    text = " | ".join((node.name, detail.text, value, detail.title, detail.href, detail.action or ""))
    return re.sub(r"[_-]", " ", text)


def dangerous_word(text: str) -> str | None:
    found = _DANGEROUS.search(text)
    return found[0].lower() if found else None


def guarded_word(node: Node) -> str | None:
    """The word that makes a control too dangerous to press without consent."""
    plain_link = node.role == "link" and node.detail.href and not node.detail.group and not node.flags & Flag.CLICK
    if node.role in ("option", "radio") or plain_link:
        return None
    return dangerous_word(_words(node))


def sounds_destructive(node: Node) -> bool:
    """Stricter than the guard, for exploring unasked: a plain link can destroy something too."""
    return node.role not in ("option", "radio") and dangerous_word(_words(node)) is not None


def signs_out(node: Node) -> bool:
    return _SIGN_OUT.search(_words(node)) is not None
