"""The keyboard: the keys' names, and their events."""

import asyncio

from reticle.arguments import unknown
from reticle.browser.cdp import Json, Session

_MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
_SPELLINGS = {
    "ctrl": "Control", "cmd": "Meta", "command": "Meta", "option": "Alt", "esc": "Escape", "space": " ",
    "return": "Enter",
}  # fmt: skip
_KEYS = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Escape": 27, " ": 32, "PageUp": 33,
    "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
    "Insert": 45, "Delete": 46, "Meta": 91, **{f"F{number}": 111 + number for number in range(1, 13)},
}  # fmt: skip


def key_name(given: str) -> str:
    if len(given) == 1:
        return given
    known = {name.lower(): name for name in _KEYS} | _SPELLINGS
    if given.lower() not in known:
        raise unknown("key", given, [name for name in _KEYS if name != " "])
    return known[given.lower()]


def modifier_bits(keys: list[str]) -> int:
    return sum({_MODIFIERS.get(each, 0) for each in keys})


def _physical(key: str) -> tuple[str, int]:
    """A key's `code` and `keyCode` on a US keyboard."""
    if len(key) == 1 and key.isascii() and key.isalnum():
        return f"{'Digit' if key.isdigit() else 'Key'}{key.upper()}", ord(key.upper())
    code = "Space" if key == " " else f"{key}Left" if key in _MODIFIERS else key
    return (code, _KEYS[key]) if key in _KEYS else ("", 0)


def send_key(session: Session, key: str, bits: int = 0, *, down: bool, types: bool = True) -> asyncio.Future[Json]:
    """`bits` are the modifiers that are held."""
    text = "\r" if key == "Enter" else key if len(key) == 1 else ""
    text = text if down and types and not bits & ~_MODIFIERS["Shift"] else ""
    code, number = _physical(key)
    return session.send(
        "Input.dispatchKeyEvent",
        type="keyDown" if text else "rawKeyDown" if down else "keyUp",
        key=key,
        code=code,
        windowsVirtualKeyCode=number,
        text=text,
        modifiers=bits,
    )
