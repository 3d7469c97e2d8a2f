"""Makes up signatures from all the kinds of type, and a value for each parameter."""

import random
from dataclasses import dataclass, field

INTEGERS = {
    f"{sign}{bits}": (-(1 << bits - 1), (1 << bits - 1) - 1)
    if sign == "i"
    else (0, (1 << bits) - 1)
    for sign in "iu"
    for bits in (8, 16, 32, 64)
} | {"isize": (-(1 << 63), (1 << 63) - 1), "usize": (0, (1 << 63) - 1)}
SCALARS = [*INTEGERS, "f32", "f64", "bool"]
# The members of the enum `Colour`.
COLOURS = ["Red", "Green", "Blue"]
TEXTS = ["", "a", "naïve 漢字 🦀", 'a "quote" and a \\', "line\nbreak"]
LEAVES = ["scalar", "enum", "text", "path", "blob", "tensor", "object"]
KINDS = [*LEAVES, "array", "optional", "list", "tuple", "record"]


@dataclass(frozen=True)
class Type:
    """
    | kind | `name` | `parts` | a value |
    | --- | --- | --- | --- |
    | scalar | its Rust type | | a number or a bool |
    | enum | | | one of `COLOURS` |
    | text, path | | | a str |
    | blob | | | bytes |
    | tensor | i32 or f64 | | a list of numbers, for one axis |
    | object | | | the int that a `Thing` is made from |
    | optional | | the content | None, or the content's value |
    | list | | the item | a list |
    | array, tuple | | each item | a list |
    | record | its own | the fields `f0`, `f1` and so on | a list |
    """

    kind: str
    name: str = ""
    parts: tuple["Type", ...] = ()

    def kinds(self):
        return {self.kind}.union(*(part.kinds() for part in self.parts))


@dataclass
class Signature:
    """
    For the signature `s3`, the library has these, and a driver calls each:

    - `check_s3(p0, p1, ...)`, which fails unless it gets `values`
    - `make_s3_p0()` and so on, which return those, and whose results go to `check_s3`
    - if `has_relay`, `relay_s3(callback)`, whose callback must give its argument back
    """

    name: str
    types: list[Type]
    values: list[object]

    @property
    def has_relay(self):
        return "object" not in self.types[0].kinds()


@dataclass
class Maker:
    random: random.Random
    records: list[Type] = field(default_factory=list)

    def type(self, depth, around=()):
        """`around` has the kinds that it is inside, from the outermost."""
        kinds = set(KINDS if depth else LEAVES)
        # An object goes in by reference, so a record with one could not go both ways.
        if "record" in around:
            kinds.discard("object")
        # Outside a record, an array in a result or in a list is a tensor.
        if around[-1:] != ("record",):
            kinds.discard("array")
        if around[-1:] == ("list",):
            kinds.discard("scalar")
        if around[-1:] == ("optional",):
            kinds.discard("optional")
        kinds = sorted(kinds)
        weights = [1 if kind in LEAVES[1:] else 3 for kind in kinds]
        [kind] = self.random.choices(kinds, weights)

        def parts(least, most):
            count = self.random.randint(least, most)
            return tuple(self.type(depth - 1, (*around, kind)) for _ in range(count))

        match kind:
            case "scalar":
                return Type(kind, self.random.choice(SCALARS))
            case "tensor":
                return Type(kind, self.random.choice(["i32", "f64"]))
            case "array":
                item = Type("scalar", self.random.choice(SCALARS))
                return Type(kind, parts=(item,) * self.random.randint(1, 3))
            case "optional" | "list":
                return Type(kind, parts=parts(1, 1))
            case "tuple":
                return Type(kind, parts=parts(2, 3))
            case "record":
                fields = parts(1, 4)
                self.records.append(Type(kind, f"Record{len(self.records)}", fields))
                return self.records[-1]
        return Type(kind)

    def value(self, type):
        choose, count = self.random.choice, self.random.choice([0, 1, 2, 2])
        match type.kind:
            case "scalar" if type.name == "bool":
                return choose([False, True])
            case "scalar" if type.name in INTEGERS:
                lowest, highest = INTEGERS[type.name]
                return choose([lowest, highest, self.random.randint(lowest, highest)])
            case "scalar":
                return self.random.randint(-999, 999) / 8
            case "enum":
                return choose(COLOURS)
            case "text":
                return choose(TEXTS)
            case "path":
                return choose(["a.bin", "folder/b c"])
            case "blob":
                return self.random.randbytes(count)
            case "tensor":
                return [self.value(Type("scalar", type.name)) for _ in range(count)]
            case "object":
                return self.random.randint(0, 99)
            case "optional":
                return self.value(type.parts[0]) if count else None
            case "list":
                return [self.value(type.parts[0]) for _ in range(count)]
        return [self.value(part) for part in type.parts]


def make_up(seed, count):
    """At least `count` signatures, which have every kind between them; and their records."""
    maker, signatures, kinds = Maker(random.Random(seed)), [], set()
    while len(signatures) < count or kinds != set(KINDS):
        types = [maker.type(depth=3) for _ in range(maker.random.randint(1, 3))]
        values = [maker.value(type) for type in types]
        signatures.append(Signature(f"s{len(signatures)}", types, values))
        kinds.update(*(type.kinds() for type in types))
    return signatures, maker.records
