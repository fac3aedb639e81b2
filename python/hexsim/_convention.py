"""Hexagon's calling convention: where each argument goes."""
from __future__ import annotations

from hexsim._types import CType

WORD, PAIR, REGISTER_BYTES, VECTOR_REGISTERS = 4, 8, 24, 16


def is_hvx(type: CType) -> bool:
    return type.kind == "vector" and type.size > PAIR


def is_returned_in_memory(type: CType) -> bool:
    return type.size > PAIR and not is_hvx(type)


def _round_up(number: int, multiple: int) -> int:
    return number + -number % multiple


class Layout:
    """Places in the bytes that hexsim_call takes, which are r0 to r5 and then the stack, and vector registers."""

    def __init__(self, types: list[CType], result: CType, vector_length: int) -> None:
        # The address of a result in memory takes r0. clang overlooks that when it decides how to pass a struct.
        self._registers, self._registers_for_clang = WORD * is_returned_in_memory(result), 0
        self._stack = REGISTER_BYTES
        self._vectors: set[int] = set()
        self.places = [self._take_vectors(type, vector_length) if is_hvx(type) else self._take_bytes(type)
                       for type in types]
        self.size = _round_up(self._stack, WORD) if self._stack > REGISTER_BYTES else self._registers

    def _take_vectors(self, type: CType, vector_length: int) -> int:
        count = type.size // vector_length
        if type.size in (vector_length, 2 * vector_length):
            for first in range(0, VECTOR_REGISTERS, count):
                if self._vectors.isdisjoint(range(first, first + count)):
                    self._vectors.update(range(first, first + count))
                    return first
        raise TypeError(f"a {type} does not go in a register here: pass it by a pointer")

    def _take_bytes(self, type: CType) -> int:
        if not type.size:
            return 0
        width, copied_whole = WORD if type.size <= WORD else PAIR, type.size > PAIR
        if not copied_whole:
            self._registers_for_clang = _round_up(self._registers_for_clang, width) + width
            copied_whole = self._registers_for_clang > REGISTER_BYTES and type.size > type.alignment
        if not copied_whole:
            place = _round_up(self._registers, width)
            self._registers = min(place + width, REGISTER_BYTES)
            if place + width <= REGISTER_BYTES:
                return place
        place = _round_up(self._stack, type.alignment if copied_whole else width)
        self._stack = place + (max(type.size, PAIR) if copied_whole else width)
        return place
