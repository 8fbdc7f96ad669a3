"""On generated pages full of noise, any one edit is confirmed as a difference, and nothing else is."""

import random
import re
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from reticle.comparison.diff import Pair
from reticle.comparison.noise import Noise, Rounds, Ruling
from reticle.comparison.reading import Reading
from reticle.model import Line, Snapshot

TREES = "oak ash elm fir yew pine teak larch beech birch".split()
ROWS = [
    ["{name}"],
    ["order {n}"],
    ["{name}", "${price}.00"],
    ["{name}", 'button "edit"'],
    ["key <uuid>"],
    ["ticket <random>"],
    ["made <stamp {n}>"],
    ['link "{name}" -> /posts/<seeded {list}{n}>'],
    ["{name} ticket <random> costs {price}"],
]
AMOUNT = r"(?<=[ $])\d+(?!\d*>)"


def some_lists(chance):
    """Lines with their slots. What stands in angle brackets varies by load or by build."""
    lines = []
    for number in range(1, chance.randint(2, 6)):
        row = chance.choice(ROWS)
        for n in range(chance.choice([1, 1, 2, 4, 8])):
            values = {"name": f"{chance.choice(TREES)} {TREES[n]}", "n": n, "price": chance.randint(1, 99)}
            lines += [(number * 10 + part, text.format(list=number, **values)) for part, text in enumerate(row)]
    return lines


def edited(chance, lines, edit):
    lines, here, there = list(lines), chance.randrange(len(lines)), chance.randrange(len(lines))
    slot, text = lines[here]
    match edit:
        case "drop":
            del lines[here]
        case "double":
            lines.insert(here, lines[here])
        case "swap":
            lines[here], lines[there] = lines[there], lines[here]
        case "move":
            lines.insert(there, lines.pop(here))
        case "word":
            lines[here] = slot, f"walnut {text.partition(' ')[2]}"
        case "number":
            lines[here] = slot, re.sub(AMOUNT, lambda found: str(int(found[0]) + 1), text)
        case "shift":
            del lines[here]
            lines.insert(there, (slot, re.sub(AMOUNT, "100", text)))
    return lines


def loaded(chance, lines, build, began):
    def value(found):
        match found[1].split():
            case ["uuid"]:
                return str(uuid.UUID(int=chance.getrandbits(128)))
            case ["random"]:
                return str(chance.randrange(10**5, 10**6))
            case ["stamp", n]:
                return (began - timedelta(seconds=int(n) + 3 * build)).isoformat(timespec="seconds").lower()
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{found[1]} {build}"))

    texts = [(re.sub(r"<([\w ]+)>", value, text), slot) for slot, text in lines]
    return Reading(Snapshot("", "", []), page=[Line(text, text, slot) for text, slot in texts])


def rulings(chance, ours, theirs):
    began = datetime.now(UTC)

    def pair():
        return Pair(loaded(chance, ours, 0, began), loaded(chance, theirs, 1, began))

    noise, rounds = Noise(), Rounds(pair())
    found = dict.fromkeys(noise.unexplained(rounds.pairs[0]), Ruling.OPEN)
    while pending := [spot for spot, ruling in found.items() if ruling is Ruling.OPEN]:
        rounds.pairs.append(pair())
        found |= {spot: noise.rule(rounds, spot, writes=False) for spot in pending}
    return set(found.values())


def as_seen(lines):
    return [re.sub(r"<[\w ]+>", "", text) for _, text in lines]


@pytest.mark.parametrize("edit", ["drop", "double", "swap", "move", "word", "number", "shift"])
def test_edit_is_a_difference_if_it_shows(edit):
    for seed in range(100):
        chance = random.Random(seed)
        ours = some_lists(chance)
        theirs = edited(chance, ours, edit)
        if as_seen(ours) == as_seen(theirs):
            assert rulings(chance, ours, ours) <= {Ruling.NOISE}, ours
        else:
            assert Ruling.DIFFERENT in rulings(chance, ours, theirs), (ours, theirs)
