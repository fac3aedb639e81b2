"""C's types, as hexsim_signature gives them, and their values as Python's."""
from __future__ import annotations

import numbers
import operator
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

CODES = {"bool": "b", "signed": "i", "unsigned": "u", "pointer": "u", "float": "f", "complex": "c"}
INTEGERS = ("bool", "signed", "unsigned", "pointer")
FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}


class CType:
    def __init__(self, description: Mapping[str, Any]) -> None:
        self.kind: str = description["kind"]
        self.size: int = description["size"]
        self.of = CType(description["of"]) if "of" in description else None
        self.const: bool = description["const"] or (self.kind == "array" and self.of is not None and self.of.const)
        self.members = [(member["name"], member["offset"], CType(member["type"]))
                        for member in description.get("members", [])]
        self.dtype = self._make_dtype()

    def _make_dtype(self) -> np.dtype[Any]:
        try:
            if self.kind in CODES:
                return np.dtype(f"{CODES[self.kind]}{self.size}")
            if self.kind == "struct":
                return np.dtype({"names": [name or f"_{i}" for i, (name, _, _) in enumerate(self.members)],
                                 "formats": [member.dtype for _, _, member in self.members],
                                 "offsets": [offset for _, offset, _ in self.members], "itemsize": self.size})
            if self.kind in ("array", "vector") and self.of and self.of.size:
                return np.dtype((self.of.dtype, (self.size // self.of.size,)))
        except (TypeError, ValueError):  # NumPy has nothing like it
            pass
        return np.dtype(f"V{self.size}")

    @property
    def alignment(self) -> int:
        if self.kind == "array" and self.of:
            return self.of.alignment
        if self.kind == "struct":
            packed = any(offset % member.alignment or self.size % member.alignment
                         for _, offset, member in self.members)
            return 1 if packed else max((member.alignment for _, _, member in self.members), default=self.size or 1)
        return (self.size // 2 if self.kind == "complex" else self.size) or 1

    def __str__(self) -> str:
        const = "const " * self.const
        if self.kind == "pointer":
            return f"{self.of or 'void'} *"
        if self.kind == "array" and self.of:
            return f"{self.of}[{self.size // (self.of.size or 1)}]"
        if self.kind in CODES:
            return f"{const}{self.dtype}"
        return f"{const}void" if self.kind == "void" else f"{const}{self.kind} of {self.size} bytes"

    def accepts(self, dtype: np.dtype[Any]) -> bool:
        """Whether an array of these elements is an array of this type. As in C, the sign does not matter."""
        if dtype.hasobject or not dtype.isnative:
            return False
        if self.kind in ("void", "vector", "other") or not self.size:
            return True
        if self.kind == "array" and self.of:
            return self.of.accepts(dtype.base)
        if self.kind == "struct" and dtype.fields:
            fields = {offset: field for field, offset, *_ in dtype.fields.values()}
            described = {offset for _, offset, _ in self.members}
            return dtype.itemsize == self.size and all(
                any(at == offset and member.accepts(fields[offset]) for _, at, member in self.members)
                for offset in described & fields.keys())
        if self.kind == "struct":
            return all(member.accepts(dtype) for _, _, member in self.members)
        if self.kind in INTEGERS:
            return (dtype.kind in "biu" and dtype.itemsize == self.size) or (dtype.kind == "S" and self.size == 1)
        return bool(dtype == self.dtype)

    def to_integer(self, value: Any) -> int:
        number = int(value) if isinstance(value, np.bool_) else operator.index(value)
        bits = 1 if self.kind == "bool" else 8 * self.size
        if (number + (1 << bits - 1) if self.kind == "signed" else number) >> bits:
            raise OverflowError(f"{number} does not fit in {'a pointer' if self.kind == 'pointer' else self.dtype}")
        return number

    def to_bytes(self, value: Any) -> bytes:
        if self.kind in INTEGERS:
            return self.to_integer(value).to_bytes(self.size, "little", signed=self.kind == "signed")
        if self.kind == "float":
            if isinstance(value, np.floating) and value.dtype == self.dtype:  # the bits of a NaN stay
                return value.tobytes()
            if not isinstance(value, numbers.Real):
                raise TypeError(f"expected a number, not {type(value).__name__}")
            return struct.pack(FLOAT_FORMATS[self.size], value)
        if self.kind == "complex" and isinstance(value, numbers.Complex):
            return np.array(value, self.dtype).tobytes()
        if isinstance(value, (bytes, np.ndarray, np.void)):
            if not isinstance(value, bytes) and not self.accepts(value.dtype):
                raise TypeError(f"expected {self}, not {value.dtype}")
            data = value if isinstance(value, bytes) else value.tobytes()
            if len(data) != self.size:
                raise ValueError(f"expected {self.size} bytes, not {len(data)}")
            return data
        if self.kind == "struct" and isinstance(value, (Mapping, tuple, list)):
            return self._pack_members(value)
        if self.of and self.of.size and isinstance(value, (tuple, list)):
            return self.to_bytes(b"".join(map(self.of.to_bytes, value)))
        raise TypeError(f"expected {self}, not {type(value).__name__}")

    def _pack_members(self, values: Mapping[str, Any] | tuple[Any, ...] | list[Any]) -> bytes:
        names = [name for name, _, _ in self.members]
        unknown = set(values) - set(names) if isinstance(values, Mapping) else len(values) != len(names)
        if unknown:
            raise TypeError(f"expected the members {', '.join(names)}")
        data = bytearray(self.size)
        for i, (name, offset, member) in enumerate(self.members):
            if not isinstance(values, Mapping) or name in values:
                data[offset:offset + member.size] = member.to_bytes(
                    values[name] if isinstance(values, Mapping) else values[i])
        return bytes(data)

    def from_bytes(self, data: bytes) -> Any:
        values: NDArray[Any] = np.frombuffer(data[:self.size], self.dtype).copy()
        return values[0].item() if self.kind in CODES else values[0]
