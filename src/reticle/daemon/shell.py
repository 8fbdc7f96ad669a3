"""A tool as a shell command. The daemon reads the words and does the work, so that this can start at once."""

import os
import sys

from reticle.daemon.client import find, reach
from reticle.daemon.home import choose_port
lazy from reticle.daemon.commands import Exit, parse


def pack(words: list[str]) -> bytes:
    """With the folder and the environment, which have no NUL in them either."""
    parts = [os.getcwd(), str(len(words)), *words, *(part for pair in os.environ.items() for part in pair)]
    return "\0".join(parts).encode(errors="surrogatepass")


def unpack(body: bytes) -> tuple[str, list[str], dict[str, str]]:
    folder, count, *rest = body.decode(errors="surrogatepass").split("\0")
    words, pairs = rest[: int(count)], rest[int(count) :]
    return folder, words, dict(zip(pairs[::2], pairs[1::2], strict=True))


def _port_flag(words: list[str]) -> str | None:
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word == "--port" or word.startswith("--port="):
            return word[7:] or following
    return None


def _say(code: int, text: str) -> int:
    try:
        print(text, file=sys.stderr if code == 2 else sys.stdout, flush=True)
    except BrokenPipeError:
        sys.stdout = None
    return code


def run(words: list[str]) -> int:
    port = choose_port(_port_flag(words))
    if not (door := find(port)):
        try:
            parse(words)  # Help and mistakes need no daemon.
        except Exit as ended:
            return _say(ended.code, ended.text)
    with door or reach(port) as door:
        headers, text = door.post("shell", pack(words))
    return _say(int(headers["reticle-exit"]), text.decode())
