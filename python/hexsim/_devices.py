"""Python functions as the library's hooks for devices and timed events."""
from __future__ import annotations

import ctypes
import itertools
import operator
from collections.abc import Callable

from hexsim._library import DeviceHook, EventHook

Reader = Callable[[int, int], int]
Writer = Callable[[int, int, int], object]

NO_HOOK = DeviceHook(0)


class Hooks:
    """Keeps them alive. ctypes would swallow what they raise, so that goes into `caught`, which ends the run."""

    def __init__(self, caught: list[BaseException]) -> None:
        self._caught = caught
        self._devices: list[object] = []
        self._numbers = itertools.count(1)
        self.events: dict[int, Callable[[], object]] = {}
        events = self.events  # a hook that held `self` would keep the machine until the next collection

        def on_event(number: int, machine: int) -> None:
            try:
                events.pop(number)()
            except BaseException as error:
                caught.append(error)
        self.on_event = EventHook(on_event)

    def add_event(self, function: Callable[[], object]) -> int:
        number = next(self._numbers)
        self.events[number] = function
        return number

    def _device_hook(self, transfer: Callable[[int, int, int], object]) -> object:
        caught = self._caught

        def on_access(context: int, offset: int, place: int, size: int) -> bool:
            try:
                transfer(offset, place, size)
            except BaseException as error:
                caught.append(error)
                return False
            return True
        self._devices.append(DeviceHook(on_access))
        return self._devices[-1]

    def for_reading(self, read: Reader | None) -> object:
        def transfer(offset: int, place: int, size: int) -> None:
            assert read is not None
            value = operator.index(read(offset, size)) % 256**size
            ctypes.memmove(place, value.to_bytes(size, "little"), size)
        return NO_HOOK if read is None else self._device_hook(transfer)

    def for_writing(self, write: Writer | None) -> object:
        def transfer(offset: int, place: int, size: int) -> None:
            assert write is not None
            write(offset, size, int.from_bytes(ctypes.string_at(place, size), "little"))
        return NO_HOOK if write is None else self._device_hook(transfer)
