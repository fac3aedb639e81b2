"""The arrays of one call, on their way into the guest's memory and back."""
from __future__ import annotations

import ctypes
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexsim._handle import Buffer, Handle
from hexsim._library import lib
from hexsim._types import CType

_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]


class Argument(NamedTuple):
    name: str
    array: NDArray[Any]
    is_const: bool
    has_padding: bool  # or may have, as a struct does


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


def _same_bytes(array: NDArray[Any], inside: NDArray[Any]) -> bool:
    if array.flags.c_contiguous and inside.flags.c_contiguous and not array.dtype.names:
        return not _memcmp(array.ctypes.data, inside.ctypes.data, array.nbytes)
    if array.dtype.names:  # NumPy does not copy their padding
        return all(_same_bytes(array[name], inside[name]) for name in array.dtype.names)
    pieces = np.nditer([array, inside], ["external_loop", "buffered", "zerosize_ok"])
    return all(ours.tobytes() == theirs.tobytes() for ours, theirs in pieces)


def _names(group: list[Argument]) -> str:
    return " and ".join(sorted(argument.name for argument in group))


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
        self.copies: list[tuple[Argument, NDArray[Any]]] = []

    def copy_in(self, arguments: list[Argument]) -> None:
        for group in _overlapping_groups(arguments):
            arrays = [argument.array for argument in group]
            contiguous = all(array.flags.c_contiguous for array in arrays)
            resident = [self.handle.address_of(array) for array in arrays] if contiguous else [None]
            if all(resident):
                self.addresses.update((argument.name, address or 0) for argument, address in zip(group, resident))
            elif all(array.__array_interface__ == arrays[0].__array_interface__ for array in arrays[1:]):
                self._place(group, [0] * len(group))
            elif contiguous:
                starts = [array.ctypes.data for array in arrays]
                self._place(group, [start - min(starts) for start in starts])
            elif all(argument.is_const for argument in group):
                for argument in group:
                    self._place([argument], [0])
            else:
                raise ValueError(f"{_names(group)} overlap, so they must be contiguous")

    def _place(self, group: list[Argument], offsets: list[int]) -> None:
        buffer = Buffer(self.handle, max(offset + argument.array.nbytes for argument, offset in zip(group, offsets)))
        self.buffers.append((_names(group), buffer))
        copied = set()
        for argument, offset in zip(group, offsets):
            array = argument.array
            self.addresses[argument.name] = buffer.address + offset
            if (offset, array.nbytes, array.flags.writeable) not in copied:
                copied.add((offset, array.nbytes, array.flags.writeable))
                inside = buffer.array(array.shape, array.dtype, offset)
                np.copyto(inside, array)
                self.copies.append((argument, inside))

    def check_defined(self, arguments: Iterable[Argument]) -> None:
        """Each array then counts as defined, since NumPy writes to one in the guest's memory unseen."""
        errors = [self.handle.error(status) for argument in arguments
                  if (status := lib.hexsim_check_memory(self.handle.pointer, self.addresses[argument.name],
                                                        argument.array.nbytes)) and not argument.has_padding]
        if errors:
            raise errors[0]

    def copy_out(self) -> list[str]:
        """Gives the names of the arrays that the guest has changed, but which are read-only. A pointer to const is only
        a promise, so such an array is compared."""
        for argument, inside in self.copies:
            if argument.array.flags.writeable and not (argument.is_const and _same_bytes(argument.array, inside)):
                np.copyto(argument.array, inside)
        return [argument.name for argument, inside in self.copies
                if not argument.array.flags.writeable and not _same_bytes(argument.array, inside)]

    def legend(self) -> str:
        """Names the buffers, which a report knows by their addresses."""
        return "".join(f"\n  {name} is the buffer of {buffer.size} bytes at {buffer.address:#010x}."
                       for name, buffer in self.buffers)

    def free(self) -> None:
        for _, buffer in self.buffers:
            buffer.free()
