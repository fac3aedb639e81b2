"""The arrays of one call, on their way into the guest's memory and back."""
from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexsim._handle import Buffer, Handle
from hexsim._types import CType


class Argument(NamedTuple):
    name: str
    array: NDArray[Any]
    is_const: bool


def as_array(value: Any, target: CType) -> NDArray[Any]:
    """What a pointer to `target` is to point at. It shares the value's memory if the guest may change that."""
    if isinstance(value, (bytes, bytearray)):
        return np.frombuffer(value if isinstance(value, bytearray) else value + b"\0" * (target.size == 1), np.uint8)
    if isinstance(value, str) and target.size == 1:
        return as_array(value.encode(errors="surrogateescape"), target)
    if isinstance(value, (list, tuple, dict)) and target.size:
        if not target.const:
            raise TypeError(f"the function may write there, so give an array and not a {type(value).__name__}")
        one_struct = target.kind == "struct" and not isinstance(value, list)
        return np.frombuffer(b"".join(map(target.to_bytes, [value] if one_struct else value)), np.uint8)
    try:
        array = np.asarray(value if isinstance(value, (np.ndarray, np.generic)) else memoryview(value))
    except TypeError:
        raise TypeError(f"expected an array of {target}, not {type(value).__name__}") from None
    if not target.accepts(array.dtype):
        raise TypeError(f"expected an array of {target}, not of {array.dtype}")
    if isinstance(value, np.generic):
        array.flags.writeable = False  # it is a copy
    return array


def _overlapping_groups(arguments: list[Argument]) -> list[list[Argument]]:
    groups: list[list[Argument]] = []
    for argument in arguments:
        merged, apart = [argument], []
        for group in groups:
            if any(np.shares_memory(argument.array, other.array) for other in group):
                merged += group
            else:
                apart.append(group)
        groups = [*apart, merged]
    return groups


class Transfer:
    """Each array is copied straight into a buffer of its own size. Arrays that overlap do so in the guest too."""

    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        self.addresses: dict[str, int] = {}
        self.buffers: list[tuple[str, Buffer]] = []
        self.outputs: list[tuple[Argument, NDArray[Any]]] = []

    def copy_in(self, arguments: list[Argument]) -> None:
        outside = []
        for argument in arguments:
            address = self.handle.address_of(argument.array) if argument.array.flags.c_contiguous else None
            if address is None:
                outside.append(argument)
            else:
                self.addresses[argument.name] = address
        for group in _overlapping_groups(outside):
            first = group[0].array.__array_interface__ if len(group) > 1 else None
            if not first or all(argument.array.__array_interface__ == first for argument in group):
                self._place(group, [0] * len(group))
            elif all(argument.array.flags.c_contiguous for argument in group):
                starts = [argument.array.ctypes.data for argument in group]
                self._place(group, [start - min(starts) for start in starts])
            elif all(argument.is_const for argument in group):
                for argument in group:
                    self._place([argument], [0])
            else:
                names = " and ".join(sorted(argument.name for argument in group))
                raise ValueError(f"{names} overlap, so they must be contiguous")

    def _place(self, group: list[Argument], offsets: list[int]) -> None:
        buffer = Buffer(self.handle, max(offset + argument.array.nbytes for argument, offset in zip(group, offsets)))
        self.buffers.append((" and ".join(sorted(argument.name for argument in group)), buffer))
        copied: list[tuple[int, int]] = []
        for argument, offset in sorted(zip(group, offsets), key=lambda pair: pair[0].is_const):
            array = argument.array
            self.addresses[argument.name] = buffer.address + offset
            if (offset, array.nbytes) in copied and array.flags.writeable:
                continue
            copied.append((offset, array.nbytes))
            inside = buffer.array(array.shape, array.dtype, offset)
            np.copyto(inside, array)
            if not argument.is_const:
                self.outputs.append((argument, inside))

    def copy_out(self) -> list[str]:
        """Gives the names of the arrays that the guest has changed, but which are read-only."""
        lost = []
        for argument, inside in self.outputs:
            if argument.array.flags.writeable:
                np.copyto(argument.array, inside)
            elif argument.array.tobytes() != inside.tobytes():
                lost.append(argument.name)
        return lost

    def legend(self) -> str:
        """Names the buffers, which a report knows by their addresses."""
        return "".join(f"\n  {name} is the buffer of {buffer.size} bytes at {buffer.address:#010x}."
                       for name, buffer in self.buffers)

    def free(self) -> None:
        for _, buffer in self.buffers:
            buffer.free()
