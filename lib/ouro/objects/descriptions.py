"""`describe`: one object, field by field."""

from typing import Any, NamedTuple

import _objects

from .text import Report, bases_of, brief, is_a, is_scalar, mro_of, name_of, plural, printable, table

HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8
LIMB_BITS = 64


class Field(NamedTuple):
    offset: int | None  # None for an attribute in the overflow array.
    name: str
    value: str


class Slot(NamedTuple):
    method: str
    slot: str  # The field of the C struct `Type`.
    owner: type


def is_mutable(thing: object) -> bool:
    if is_a(thing, type):
        flags: int = vars(type)["__flags__"].__get__(thing)
        return flags & (HEAP_TYPE | IMMUTABLE_TYPE) == HEAP_TYPE
    return not is_scalar(thing) and not any(
        type(thing) is kind for kind in (tuple, frozenset, range, slice, object)
    )


def show_field(name: str, is_reference: bool, value: Any) -> str:
    if is_reference:
        return brief(value)
    if value is None:
        return "(points to a separate block)"
    return f"{value:#018x}" if name.startswith("limbs") else brief(value)


class Description(Report):
    """Facts about an object at one moment. It holds no reference to the object or to its contents."""

    def __init__(self, thing: Any, refcount: int | None) -> None:
        facts = _objects.layout(thing)
        self.summary = brief(thing)
        self.type: type = type(thing)
        self.refcount = refcount  # None if none is kept.
        self.size: int = facts["size"]  # In bytes, with any array or table of its own.
        self.word: int | None = facts["word"]  # The 64 bits that stand for it; None in a sandbox.
        self.immediate: bool = facts["immediate"]
        self.immortal: bool = facts["immortal"]
        self.interned: bool = facts["interned"]
        self.tracked: bool = facts["tracked"]
        self.variable_size: bool = facts["variable_size"]
        self.mutable = is_mutable(thing)
        self.shape: tuple[str, ...] | None = facts["shape"]
        self.table: tuple[int, int, int, bool] | None = facts["table"]  # Slots, used, room, has hashes.
        self.fields = self._read_fields(facts["fields"])
        numbers = {name: value for _, name, is_reference, value in facts["fields"] if not is_reference}
        self.capacity: int | None = numbers.get("capacity")
        self.limbs = self._split(thing) if "signed_length" in numbers else None
        is_class = is_a(thing, type)
        self.bases = bases_of(thing) if is_class else None
        self.mro = mro_of(thing) if is_class else None
        self.metaclass = self.type if is_class else None
        self.slots = [Slot(*row) for row in _objects.slots(thing)] if is_class else None

    def _read_fields(self, rows: list[tuple[int, str, bool, object]]) -> list[Field]:
        if self.immediate:
            return []
        count = "immortal" if self.immortal else str(self.refcount)
        flags = [
            "tracked" if self.tracked else "not tracked",
            *(["has a shape"] if self.shape is not None else []),
        ]
        header = [
            Field(0, "refcount", count),
            Field(4, "flags", ", ".join(flags)),
            Field(8, "type", name_of(self.type)),
        ]
        fields = [
            Field(offset if offset >= 0 else None, printable(name), show_field(name, is_reference, value))
            for offset, name, is_reference, value in rows
        ]
        return header + sorted(
            dict.fromkeys(fields), key=lambda field: (field.offset is None, field.offset or 0)
        )

    @staticmethod
    def _split(number: int) -> tuple[int, ...]:
        step = LIMB_BITS // 8
        data = int.__abs__(number).to_bytes(-(-int.bit_length(number) // LIMB_BITS) * step, "little")
        return tuple(int.from_bytes(data[i : i + step], "little") for i in range(0, len(data), step))

    def _storage(self) -> str:
        if self.immediate:
            word = "" if self.word is None else f" {self.word:#018x}"
            return f"immediate: it is the word{word} itself, and takes no memory"
        return plural(self.size, "byte") + ("" if self.word is None else f" at {self.word:#x}")

    def _facts(self) -> list[tuple[str, str]]:
        traits = [
            "mutable" if self.mutable else "immutable",
            "variable in size" if self.variable_size else "fixed in size",
            *(name for name in ("immortal", "interned") if getattr(self, name)),
        ]
        facts = [("type", name_of(self.type)), ("storage", self._storage()), ("traits", ", ".join(traits))]
        if self.limbs is not None:
            facts.append(("limbs", f"{len(self.limbs):,} of {LIMB_BITS} bits, the lowest first"))
        if self.shape is not None:
            facts.append(("shape", ", ".join(map(printable, self.shape)) or "no attributes yet"))
        if self.table:
            slots, used, room, has_hashes = self.table
            hashes = "hashes stored" if has_hashes else "no hashes stored"
            facts.append(("table", f"{slots:,} index slots, {used:,} of {room:,} entries used, {hashes}"))
        if self.bases is not None and self.mro is not None:
            facts[0] = ("metaclass", name_of(self.type))
            facts.append(("bases", ", ".join(map(name_of, self.bases)) or "none"))
            facts.append(("MRO", ", ".join(map(name_of, self.mro))))
        return facts

    def __str__(self) -> str:
        lines = [self.summary, *table(self._facts(), "<<", "  ")]
        if self.fields:
            rows = [("overflow" if at is None else str(at), name, value) for at, name, value in self.fields]
            lines += ["", *table([("offset", "field", "value"), *rows], "><<", "  ")]
        if self.slots:
            rows = [(method, slot, name_of(owner)) for method, slot, owner in self.slots]
            lines += ["", *table([("method", "slot", "from"), *rows], "<<<", "  ")]
        return "\n".join(lines)


def describe(thing: object) -> Description:
    """Tell how an object is stored. The reference count leaves out the references made by this call."""
    probe = object()  # Has just the references that this function makes to a variable's value.
    count = _objects.reference_count(thing)
    own = _objects.reference_count(probe)
    return Description(thing, None if count is None or own is None else count - own)
