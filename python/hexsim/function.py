"""A guest's function as a Python callable."""
from __future__ import annotations

import json
import operator
from collections.abc import Mapping
from ctypes import c_char_p, create_string_buffer
from typing import Any

import numpy as np

from hexsim import _library
from hexsim._arrays import Argument, Transfer, as_array
from hexsim._convention import PAIR, WORD, Layout, is_hvx, is_returned_in_memory
from hexsim._handle import Handle
from hexsim._library import lib
from hexsim._types import CType
from hexsim.errors import Fault
from hexsim.machine import Counts, Machine, encode

VOID = {"kind": "void", "size": 0, "const": False}
POINTER = CType({"kind": "pointer", "size": WORD, "const": False, "of": VOID})
SIGNED, UNSIGNED, FLOAT = (CType({"kind": kind, "size": WORD, "const": False})
                           for kind in ("signed", "unsigned", "float"))
UNSIGNED_CHAR = CType({"kind": "unsigned", "size": 1, "const": False})
RESULT = "the result"


def _guess_type(value: object) -> CType:
    if isinstance(value, (int, np.integer)):
        return SIGNED if value < 0 else UNSIGNED
    if isinstance(value, np.float32):
        return FLOAT
    if isinstance(value, float):
        raise TypeError("the file does not say whether that is a float or a double: build it with -g")
    return POINTER


class Function:
    """Its parameters and result are those of the debug information."""

    def __init__(self, machine: Machine, name: str) -> None:
        handle, text = machine._open(), c_char_p()
        with handle.lock:
            status = lib.hexsim_signature(handle.pointer, encode(name), text)
            if status == _library.ERROR_NOT_FOUND:
                raise KeyError(handle.message())
            handle.check(status)
            signature = json.loads(text.value or b"")
        self.name = name
        self.address: int = signature["address"]
        self._machine = machine
        self._described = "parameters" in signature
        self._callable = signature.get("callable", True)
        self._result = CType(signature["result"]) if self._described else SIGNED
        self._parameters = {parameter["name"] or f"argument {i}": CType(parameter["type"])
                            for i, parameter in enumerate(signature.get("parameters", []), 1)}
        self._layout: Layout | None = None
        self._before = self._after = (0, 0, 0, 0)

    def __repr__(self) -> str:
        parameters = ", ".join(f"{type} {name}".replace("* ", "*") for name, type in self._parameters.items())
        return f"<hexsim.Function {f'{self._result} {self.name}({parameters})' if self._described else self.name}>"

    @property
    def counts(self) -> Counts:
        """Of the last call."""
        return Counts(*map(operator.sub, self._after[:-1], self._before[:-1]))

    @property
    def cycles(self) -> int:
        """Likewise. Without the option `timing`, each packet takes 2."""
        return self._after[-1] - self._before[-1]

    def dtype(self, parameter: str) -> np.dtype[Any]:
        """The type of a parameter, or of what it points to. For a struct this is a structured type."""
        type = self._parameters[parameter]
        return (type.of if type.kind == "pointer" and type.of else type).dtype

    def _bind(self, values: tuple[Any, ...], keywords: Mapping[str, Any]) -> tuple[Any, ...]:
        names = list(self._parameters)
        if len(values) > len(names) or set(keywords) != set(names[len(values):]):
            given = ", ".join([f"{len(values)} by position", *keywords])
            raise TypeError(f"{self.name}({', '.join(names)}) takes {len(names)} arguments, but got {given}")
        return (*values, *(keywords[name] for name in names[len(values):]))

    def _lay_out(self, parameters: Mapping[str, CType]) -> Layout:
        if not self._callable:
            raise TypeError(f"the optimiser has changed how {self.name} is called: it must not be static")
        for name, type in [*parameters.items(), (RESULT, self._result)]:
            if type.kind == "other":
                raise TypeError(f"{self.name}: {name} has a type that cannot be passed as bytes")
        return Layout(list(parameters.values()), self._result, self._machine.vector_length)

    def __call__(self, /, *values: Any, **keywords: Any) -> Any:
        parameters, layout = self._parameters, self._layout
        if not self._described and not keywords:
            parameters = {f"argument {i}": _guess_type(value) for i, value in enumerate(values, 1)}
            layout = self._lay_out(parameters)
        elif keywords or len(values) != len(parameters):
            values = self._bind(values, keywords)
        if layout is None:
            layout = self._layout = self._lay_out(parameters)
        handle = self._machine._open()
        with handle.lock:
            words = bytearray(layout.size)
            arrays: dict[int, Argument] = {}
            if values:
                for (name, type), value, place in zip(parameters.items(), values, layout.places):
                    try:
                        self._put(handle, name, type, value, place, words, arrays)
                    except (TypeError, ValueError, OverflowError) as error:
                        raise error.__class__(f"{self.name}: {name}: {error}") from None
            if is_returned_in_memory(self._result):
                arrays[0] = Argument(RESULT, np.zeros(self._result.size, np.uint8), False, True)
                self._run_with_arrays(handle, words, arrays)
                return self._result.from_bytes(arrays[0].array.tobytes())
            result = self._run_with_arrays(handle, words, arrays) if arrays else self._run(handle, words)
            if self._machine._is_checked and self._described and self._result.kind != "struct":
                handle.check(lib.hexsim_check_result(handle.pointer, self._result.size))
            return self._convert(handle, result) if self._result.size else None

    def _put(self, handle: Handle, name: str, type: CType, value: Any, place: int, words: bytearray,
             arrays: dict[int, Argument]) -> None:
        if type.kind == "pointer":
            if isinstance(value, Function):
                if value._machine is not self._machine:
                    raise ValueError(f"{value.name} is a function of another program")
                value = value.address
            elif value is None:
                value = 0
            elif not isinstance(value, (int, np.integer)):
                target = type.of or CType(VOID)
                array = as_array(value, UNSIGNED_CHAR if isinstance(value, str) and not target.size else target)
                arrays[place] = Argument(name, array, target.const, target.kind == "struct" or bool(array.dtype.names))
                return
        if type.size <= WORD and type.kind in ("signed", "unsigned", "bool", "pointer"):
            words[place:place + WORD] = (type.to_integer(value) & 0xffffffff).to_bytes(WORD, "little")
        elif is_hvx(type):
            data, length = type.to_bytes(value), self._machine.vector_length
            for i in range(type.size // length):
                handle.check(lib.hexsim_write_vector(handle.pointer, b"v%d" % (place + i), data[i * length:], length))
        else:
            words[place:place + type.size] = type.to_bytes(value)

    def _run(self, handle: Handle, words: bytearray) -> int:
        machine = self._machine
        self._before = machine._totals
        try:
            return machine._call(handle, self.address, bytes(words))
        finally:
            self._after = machine._totals

    def _run_with_arrays(self, handle: Handle, words: bytearray, arrays: Mapping[int, Argument]) -> int:
        transfer = Transfer(handle)
        try:
            transfer.copy_in(list(arrays.values()))
            for place, argument in arrays.items():
                words[place:place + WORD] = transfer.addresses[argument.name].to_bytes(WORD, "little")
            try:
                result = self._run(handle, words)
                if self._machine._is_checked:
                    transfer.check_defined(arrays.values())
            except Fault as fault:
                fault.args = (f"{fault}{transfer.legend()}",)
                raise
            finally:
                lost = transfer.copy_out()
        finally:
            transfer.free()
        if lost:
            raise ValueError(f"{self.name} has written to {' and '.join(lost)}, which is read-only")
        return result

    def _convert(self, handle: Handle, registers: int) -> Any:
        type = self._result
        if type.kind in ("signed", "unsigned", "pointer"):
            sign = (type.kind == "signed") << 8 * type.size - 1
            return (registers & (1 << 8 * type.size) - 1 ^ sign) - sign
        if not is_hvx(type):
            return type.from_bytes(registers.to_bytes(PAIR, "little"))
        vector = create_string_buffer(type.size)
        handle.check(lib.hexsim_vector_result(handle.pointer, vector, type.size))
        return type.from_bytes(vector.raw)
