"""One hexsim_machine: its lifetime, its statuses as exceptions, and its buffers as NumPy arrays."""
from __future__ import annotations

import threading
from collections.abc import Generator
from ctypes import c_uint32, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexsim import _library
from hexsim._devices import Hooks
from hexsim._library import lib
from hexsim.errors import Error, Exited, Fault, Finding, PacketLimit

PAGE_BYTES = 4096
FLUSH_PACKETS = 10_000_000  # a fault may have left a stream locked


def _catch_signals(caught: list[BaseException]) -> Generator[bool, None, None]:
    """The library's poll hook. Python runs its signal handlers on entering one, and ctypes would swallow what they
    raise. A function would be entered outside its `try`, but a generator resumes within it."""
    while True:
        try:
            while True:
                yield bool(caught)
        except GeneratorExit:
            return
        except BaseException as error:
            caught.append(error)


class Handle:
    """The machine is destroyed with this, which its arrays keep alive."""

    def __init__(self) -> None:
        self._destroy = lib.hexsim_destroy  # the module's names may go first when Python exits
        self.pointer = c_void_p(lib.hexsim_create())
        if not self.pointer:
            raise MemoryError
        self.lock = threading.RLock()
        self.caught: list[BaseException] = []
        self.hooks = Hooks(self.caught)
        self.abandoned: list[int] = []  # buffers to free, since an array may die on any thread, during a call
        watcher = _catch_signals(self.caught)
        next(watcher)
        self._hook = _library.PollHook(watcher.__next__)
        lib.hexsim_hook_poll(self.pointer, self._hook, None)

    def __del__(self) -> None:
        self._destroy(self.pointer)

    def message(self) -> str:
        return str(lib.hexsim_message(self.pointer).decode(errors="replace"))

    def error(self, status: int) -> BaseException:
        if self.caught:
            error = self.caught[0]
            self.caught.clear()
            return error
        if status == _library.FAULTED:
            pc, cause, address = c_uint32(), c_uint32(), c_uint32()
            lib.hexsim_last_fault(self.pointer, pc, cause, address)
            kind = Finding if cause.value == _library.CAUSE_FINDING else Fault
            return kind(self.message(), pc.value or None, cause.value, address.value)
        if status in (_library.EXITED, _library.KILLED):
            return Exited(self.message(), lib.hexsim_exit_status(self.pointer))
        return PacketLimit(self.message()) if status == _library.LIMIT else Error(self.message())

    def check(self, status: int) -> None:
        if status:
            raise self.error(status)

    def flush_streams(self) -> None:
        """For the end. A program that never calls fflush lacks it, but has what musl's exit calls."""
        if self.lock.acquire(blocking=False):
            for name in (b"fflush", b"__stdio_exit"):
                if not lib.hexsim_call(self.pointer, name, bytes(4), 1, FLUSH_PACKETS, None):
                    break
            self.lock.release()

    def address_of(self, array: NDArray[Any]) -> int | None:
        """Of an array that lies in one of this machine's buffers."""
        owner: object = array.base
        while isinstance(owner, (np.ndarray, memoryview)):
            owner = owner.obj if isinstance(owner, memoryview) else owner.base
        if not isinstance(owner, Buffer) or owner.handle is not self:
            return None
        return owner.address + array.ctypes.data - owner.host


class Buffer:
    """Guest memory between guard pages. NumPy takes it for an array of bytes."""

    def __init__(self, handle: Handle, size: int) -> None:
        self.handle, self.size, self.address = handle, size, 0
        while handle.abandoned:
            lib.hexsim_free(handle.pointer, handle.abandoned.pop())
        address, host = c_uint32(), c_void_p()
        handle.check(lib.hexsim_allocate_aligned(handle.pointer, size, PAGE_BYTES, address))
        self.address = address.value
        handle.check(lib.hexsim_view_buffer(handle.pointer, address, host))
        self.host = host.value or 0
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (self.host, False)}

    def array(self, shape: tuple[int, ...], dtype: np.dtype[Any], offset: int = 0) -> NDArray[Any]:
        return np.ndarray(shape, dtype, np.asarray(self).data, offset)

    def free(self) -> int:
        address, self.address = self.address, 0
        return int(lib.hexsim_free(self.handle.pointer, address))

    def __del__(self) -> None:
        if self.address:
            self.handle.abandoned.append(self.address)
