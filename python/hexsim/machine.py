"""A simulated machine with one program in it."""
from __future__ import annotations

import errno
import json
import math
import operator
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from ctypes import Array, byref, c_char_p, c_uint32, c_uint64
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hexsim import _library
from hexsim._devices import Reader, Writer
from hexsim._handle import Buffer, Handle
from hexsim._library import lib
from hexsim.errors import Error, Finding, LoadError, PacketLimit

FilePath = Union[str, "os.PathLike[str]"]
Option = Union[int, FilePath, None]


class Counts(NamedTuple):
    packets: int = 0
    instructions: int = 0
    hvx_instructions: int = 0


def encode(text: FilePath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a null character in it")
    return encoded


def _list(words: Sequence[FilePath]) -> Array[c_char_p]:
    return (c_char_p * (len(words) + 1))(*map(encode, words))


def _set_option(handle: Handle, name: str, value: Option) -> None:
    if name not in _library.OPTIONS:
        raise TypeError(f"there is no option {name!r}; there are: {', '.join(_library.OPTIONS)}")
    if value is None:
        return
    choices = _library.CHOICES.get(name)
    if choices:
        if value not in choices:
            raise ValueError(f"{name} cannot be {value!r}, only: {', '.join(choices)}")
        value = choices.index(str(value))
    elif name == "arch" and isinstance(value, str) and value.lstrip("v").isdecimal():
        value = int(value.lstrip("v"))
    if isinstance(value, (str, os.PathLike)):
        failed = lib.hexsim_set_text_option(handle.pointer, _library.OPTIONS[name], encode(value))
    else:
        failed = not 0 <= operator.index(value) < 2**64 or lib.hexsim_set_option(
            handle.pointer, _library.OPTIONS[name], value)
    if failed:
        raise ValueError(f"{name} cannot be {value!r}")


def _unsigned(name: str, value: int, bits: int) -> int:
    """ctypes would drop the other bits."""
    if not 0 <= operator.index(value) < 2**bits:
        raise ValueError(f"{name} cannot be {value}")
    return operator.index(value)


def _plain_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    if np.dtype(dtype).hasobject:
        raise TypeError("guest memory cannot hold Python objects")
    return np.dtype(dtype)


class Machine:
    """Threads may share one, and then take turns. Calls on different machines run in parallel."""

    def __init__(self, path: FilePath, args: Sequence[str] = (), env: Mapping[str, str] | None = None,
                 max_packets: int | None = None, options: Mapping[str, Option] | None = None) -> None:
        self.path = os.fspath(path)
        self.max_packets = max_packets
        self._result = c_uint64()
        self._result_pointer = byref(self._result)
        self._totals = (0, 0, 0, 0)
        self._is_checked = bool((options or {}).get("check"))
        handle = Handle()
        self._handle: Handle | None = handle
        if isinstance(args, str):
            raise TypeError("args is a list of strings, not one string")
        for name, value in (options or {}).items():
            _set_option(handle, name, value)
        variables = [f"{name}={value}" for name, value in (env or {}).items()]
        status = lib.hexsim_load(handle.pointer, encode(path), _list([path, *args]), _list(variables))
        if handle.caught:
            raise handle.error(status)
        if status == _library.ERROR_NOT_FOUND and not os.path.exists(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.path)
        if status:
            raise LoadError(handle.message())
        # A shared object is ready. A program first needs its stack, its C library and its constructors.
        status = lib.hexsim_run_to(handle.pointer, b"main", _library.UNLIMITED)
        if status not in (_library.ERROR_NOT_FOUND, _library.ERROR_STATE):
            handle.check(status)
        self._count(handle)
        self._flush = weakref.finalize(self, handle.flush_streams)

    def _open(self) -> Handle:
        if self._handle is None:
            raise Error(f"{self.path} is closed")
        return self._handle

    def _count(self, handle: Handle) -> None:
        pointer, count = handle.pointer, lib.hexsim_count
        self._totals = (count(pointer, _library.PACKETS), count(pointer, _library.INSTRUCTIONS),
                        count(pointer, _library.HVX_INSTRUCTIONS), count(pointer, _library.CYCLES))

    def _call(self, handle: Handle, address: int, words: bytes) -> int:
        try:
            status = lib.hexsim_call_address(handle.pointer, address, words, len(words) // 4, self._limit,
                                             self._result_pointer)
        finally:
            self._count(handle)
        if status or handle.caught:
            raise handle.error(status)
        return self._result.value

    @property
    def max_packets(self) -> int | None:
        """How many packets one call or run may take. None is any number."""
        return None if self._limit == _library.UNLIMITED else self._limit

    @max_packets.setter
    def max_packets(self, packets: int | None) -> None:
        if packets is not None and packets < 0:
            raise ValueError(f"max_packets cannot be {packets}")
        self._limit: int = _library.UNLIMITED if packets is None else int(min(packets, _library.UNLIMITED))

    @property
    def counts(self) -> Counts:
        """Of all that has run since the program was loaded."""
        return Counts(*self._totals[:-1])

    @property
    def cycles(self) -> int:
        """Likewise. Without the option `timing`, each packet takes 2."""
        return self._totals[-1]

    def timing(self) -> dict[str, Any]:
        """The cycles, stalls and misses so far, as `hexsim --timing --stats=FILE` has them."""
        text = c_char_p()
        handle = self._open()
        with handle.lock:
            if status := lib.hexsim_timing(handle.pointer, byref(text)):
                raise handle.error(status)
            return dict(json.loads(text.value or b""))

    @property
    def vector_length(self) -> int:
        """The bytes in an HVX vector."""
        handle = self._open()
        with handle.lock:
            return int(lib.hexsim_vector_length(handle.pointer))

    def run(self) -> int:
        """Runs a program's `main`, and gives its exit status."""
        handle = self._open()
        with handle.lock:
            try:
                status = lib.hexsim_run(handle.pointer, self._limit)
            finally:
                self._count(handle)
            if handle.caught:
                raise handle.error(status)
            if status == _library.OK:
                raise PacketLimit(f"{self.path} has not ended after {self._limit} packets")
            if status != _library.EXITED:
                raise handle.error(status)
            return int(lib.hexsim_exit_status(handle.pointer))

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
        """An array in the guest's own memory. A call takes it, or a contiguous slice of it, without a copy, and the
        guest may keep a pointer to it for as long as the array lives."""
        lengths = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
        if min(lengths, default=0) < 0:
            raise ValueError(f"an array cannot have the shape {shape}")
        element = _plain_dtype(dtype)
        handle = self._open()
        with handle.lock:
            return Buffer(handle, min(math.prod(lengths) * element.itemsize, 2**63)).array(lengths, element)

    def array(self, values: Any, dtype: DTypeLike = None) -> NDArray[Any]:
        """The same, with a copy of the values."""
        source = np.asarray(values, dtype)
        result = self.zeros(source.shape, source.dtype)
        result[...] = source
        return result

    def address_of(self, place: str | NDArray[Any]) -> int:
        """The guest's address of a symbol, or of an array that `zeros` or `array` has made."""
        if isinstance(place, str):
            return self._find(place)[0]
        address = self._open().address_of(place)
        if address is None:
            raise ValueError("the array is not in this machine's memory: make it with machine.array")
        return address

    def _find(self, place: str | int) -> tuple[int, int]:
        """An address, and the size of the symbol there or else 0."""
        if not isinstance(place, str):
            if not 0 <= place < 2**32:
                raise ValueError(f"{place:#x} is not a 32-bit address")
            return operator.index(place), 0
        handle, address, size = self._open(), c_uint32(), c_uint32()
        with handle.lock:
            handle.check(lib.hexsim_find_symbol(handle.pointer, encode(place), address, size))
        return address.value, size.value

    def read(self, place: str | int, dtype: DTypeLike = np.uint8, count: int | None = None) -> NDArray[Any]:
        """A copy of the elements at a symbol or an address: by default the whole variable, or else one."""
        (address, size), element = self._find(place), _plain_dtype(dtype)
        result = np.empty(size // element.itemsize or 1 if count is None else count, element)
        if 0 < size < result.nbytes:
            raise ValueError(f"{place} has {size} bytes, not {result.nbytes}")
        handle = self._open()
        with handle.lock:
            status = lib.hexsim_read_memory(handle.pointer, address, result.ctypes.data, result.nbytes)
            error = handle.error(status) if status else None
        if error and not (isinstance(error, Finding) and element.names):  # a struct's padding is undefined
            raise error
        return result

    def write(self, place: str | int, values: NDArray[Any] | np.generic | bytes) -> None:
        """Copies an array, a NumPy scalar or bytes to a symbol or an address."""
        if not isinstance(values, (np.ndarray, np.generic, bytes, bytearray)):
            raise TypeError(f"a {type(values).__name__} has no size in C: give a NumPy array or scalar, or bytes")
        raw = isinstance(values, (bytes, bytearray))
        data: NDArray[Any] = np.frombuffer(values, np.uint8) if raw else np.asarray(values)
        data = np.ascontiguousarray(data, _plain_dtype(data.dtype).newbyteorder("<"))
        address, size = self._find(place)
        if 0 < size < data.nbytes:
            raise ValueError(f"{place} has {size} bytes, not {data.nbytes}")
        handle = self._open()
        with handle.lock:
            handle.check(lib.hexsim_write_memory(handle.pointer, address, data.ctypes.data, data.nbytes))

    def map_device(self, address: int, size: int, read: Reader | None = None, write: Writer | None = None) -> None:
        """Sends the loads in whole pages of physical memory to `read(offset, size)`, which gives a number, and the
        stores to `write(offset, size, value)`. An access without a function faults."""
        handle = self._open()
        with handle.lock:
            handle.check(lib.hexsim_map_device(handle.pointer, _unsigned("address", address, 32),
                                               _unsigned("size", size, 32), handle.hooks.for_reading(read),
                                               handle.hooks.for_writing(write), None))

    def set_line(self, line: int, high: bool) -> None:
        """Sets an input of a standalone program's interrupt controller."""
        handle = self._open()
        with handle.lock:
            handle.check(lib.hexsim_set_line(handle.pointer, _unsigned("line", line, 32), bool(high)))

    @property
    def time(self) -> int:
        """The machine's clock, in nanoseconds."""
        handle = self._open()
        with handle.lock:
            return int(lib.hexsim_time(handle.pointer))

    def schedule(self, delay: int, function: Callable[[], object]) -> int:
        """Calls the function once, after that many of the machine's nanoseconds. Gives a number for `cancel`."""
        handle, delay = self._open(), _unsigned("delay", delay, 64)
        with handle.lock:
            event = handle.hooks.add_event(function)
            status = lib.hexsim_schedule(handle.pointer, delay, handle.hooks.on_event, event)
            if status:
                del handle.hooks.events[event]
            handle.check(status)
            return event

    def cancel(self, event: int) -> None:
        """It may have come already."""
        handle = self._open()
        with handle.lock:
            if handle.hooks.events.pop(event, None):
                lib.hexsim_cancel(handle.pointer, handle.hooks.on_event, event)

    def close(self) -> None:
        """Flushes the guest's C streams. Its memory goes once its arrays have gone too."""
        self._flush()
        self._handle = None
