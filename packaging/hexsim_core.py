"""Lets lldb open the core files of `hexsim --core`. docs/replay.md has an example.

lldb's own reader of core files does not know Hexagon's registers, so this gives it the file as a scripted process.
"""
import json
import mmap
import os
import shlex
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import lldb
from lldb.plugins.scripted_process import ScriptedProcess, ScriptedThread

ELF_START, ET_CORE, EM_HEXAGON, PT_LOAD, PT_NOTE = b"\x7fELF\1\1", 4, 164, 1, 4
STATUS, FILES, VECTORS = (b"CORE", 1), (b"CORE", 0x46494c45), (b"HEXSIM", 0x485658)
# In the kernel's order, with the compiler's DWARF numbers.
SCALARS = {**{f"r{number}": number for number in range(32)}, "sa0": 67, "lc0": 68, "sa1": 69, "lc1": 70, "m0": 73,
           "m1": 74, "usr": 75, "p3_0": 71, "gp": 78, "ugp": 77, "pc": 76, "cause": None, "badva": None, "cs0": 79,
           "cs1": 80}
ROLES = {"r29": "sp", "r30": "fp", "r31": "ra", "pc": "pc"}
DWARF_V0 = 99


@dataclass
class ThreadNotes:
    signal: int
    number: int
    scalars: bytes
    vectors: bytes = b""


class Core:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        start, kind, machine, table, count = struct.unpack_from("<6s10xHH8xI12xH", self.data)
        if (start, kind, machine) != (ELF_START, ET_CORE, EM_HEXAGON):
            raise ValueError("it is not a core file for Hexagon")
        headers = [struct.unpack_from("<3I4xI", self.data, table + 32 * index) for index in range(count)]
        if any(offset + size > len(self.data) for _, offset, _, size in headers):
            raise ValueError("it is truncated")
        self.segments = [header[1:] for header in headers if header[0] == PT_LOAD]
        self.threads: list[ThreadNotes] = []
        self.images: list[tuple[str, int]] = []  # the program and its libraries, with their addresses
        for kind, offset, _, size in headers:
            for key, note in self.notes(offset, offset + size) if kind == PT_NOTE else []:
                self.take_note(key, note)

    def notes(self, at: int, end: int) -> Iterator[tuple[tuple[bytes, int], bytes]]:
        while at < end:
            owner_size, size, number = struct.unpack_from("<3I", self.data, at)
            layout = f"<12x{owner_size}s{-owner_size % 4}x{size}s{-size % 4}x"
            owner, note = struct.unpack_from(layout, self.data, at)
            yield (owner.rstrip(b"\0"), number), note
            at += struct.calcsize(layout)

    def take_note(self, key: tuple[bytes, int], note: bytes) -> None:
        if key == STATUS:
            self.threads.append(ThreadNotes(*struct.unpack_from(f"<i20xi44x{4 * len(SCALARS)}s", note)))
        elif key == VECTORS:
            self.threads[-1].vectors = note
        elif key == FILES:
            count, = struct.unpack_from("<I", note)
            names = os.fsdecode(note[8 + 12 * count:]).split("\0")
            self.images = list(zip(names, struct.unpack_from("<8x" + "I8x" * count, note)))

    def read(self, address: int, size: int) -> bytes:
        """As much of that as is mapped."""
        found = b""
        for offset, start, length in self.segments:
            skipped = address + len(found) - start
            if 0 <= skipped < length:
                found += self.data[offset + skipped:offset + min(length, skipped + size - len(found))]
        return found


class Thread(ScriptedThread):  # type: ignore[misc]
    def __init__(self, process: Any, notes: ThreadNotes) -> None:
        self.notes = notes
        super().__init__(process, None)
        self.tid = notes.number

    def get_stop_reason(self) -> dict[str, Any]:
        reason = lldb.eStopReasonSignal if self.notes.signal else lldb.eStopReasonNone
        return {"type": reason, "data": {"signal": self.notes.signal}}

    def get_register_info(self) -> dict[str, Any]:
        registers: list[dict[str, Any]] = []
        for name, dwarf in SCALARS.items():
            registers.append({"name": name, "bitsize": 32, "encoding": "uint", "format": "hex", "set": 0})
            registers[-1] |= {"dwarf": dwarf, "ehframe": dwarf} if dwarf is not None else {}
            registers[-1] |= {"generic": ROLES[name]} if name in ROLES else {}
        vector_bytes = len(self.notes.vectors) * 2 // 65  # there are 32 vectors, and 4 masks of an eighth each
        for index in range(36 if vector_bytes else 0):
            name, bits, lane = (f"v{index}", 8, 32) if index < 32 else (f"q{index - 32}", 1, 8)
            registers.append({"name": name, "bitsize": bits * vector_bytes, "encoding": "vector",
                              "format": f"uint{lane}_t[]", "set": 1, "dwarf": DWARF_V0 + index})
        offset = 0
        for register in registers:
            register["offset"] = offset
            offset += register["bitsize"] // 8
        return {"sets": ["general", "vector"], "registers": registers}

    def get_register_context(self) -> bytes:
        return self.notes.scalars + self.notes.vectors


class Process(ScriptedProcess):  # type: ignore[misc]
    def __init__(self, context: Any, arguments: Any) -> None:
        super().__init__(context, arguments)
        self.core = Core(arguments.GetValueForKey("core").GetStringValue(4096))
        self.pid = 1
        self.threads = {index: Thread(self, notes) for index, notes in enumerate(self.core.threads)}

    def read_memory_at_address(self, address: int, size: int, error: Any) -> Any:
        data = lldb.SBData()
        found = self.core.read(address, size)
        if found:
            data.SetDataWithOwnership(error, found, lldb.eByteOrderLittle, 4)
        else:
            error.SetErrorString(f"nothing is mapped at {address:#x}")
        return data

    def is_alive(self) -> bool:
        return True

    def resume(self, should_stop: bool = True) -> Any:
        return lldb.SBError("a core file cannot run")

    def get_scripted_thread_plugin(self) -> str:
        return f"{__name__}.Thread"


def place_modules(target: Any, core: Core, libraries: list[str], result: Any) -> None:
    given = {os.path.basename(path): path for path in libraries}
    for index, (name, address) in enumerate(core.images):
        path = given.get(os.path.basename(name), name)
        module = target.AddModule(path, None, None) if index else target.GetModuleAtIndex(0)
        if module.IsValid():
            linked_at = min(section.GetFileAddress() for section in module.sections if section.GetPermissions())
            target.SetModuleLoadAddress(module, address - (linked_at & -4096))
        else:
            result.AppendWarning(f"{name} is not here; name a copy of it after the core file")


def open_core(debugger: Any, command: str, result: Any, _: Any) -> None:
    """hexsim-core PROGRAM CORE [LIBRARY]... opens a core file of hexsim's."""
    try:
        program, path, *libraries = shlex.split(command)
    except ValueError:
        result.SetError("usage: hexsim-core PROGRAM CORE [LIBRARY]...")
        return
    try:
        core = Core(path)
    except (OSError, ValueError, IndexError, struct.error) as problem:
        result.SetError(f"cannot read {path}: {problem}")
        return
    error = lldb.SBError()
    target = debugger.CreateTarget(program, "hexagon-unknown-linux", None, False, error)
    if error.Success():
        arguments, launch = lldb.SBStructuredData(), lldb.SBLaunchInfo(None)
        arguments.SetFromJSON(json.dumps({"core": path}))
        launch.SetProcessPluginName("ScriptedProcess")
        launch.SetLaunchFlags(lldb.eLaunchFlagStopAtEntry)
        launch.SetScriptedProcessClassName(f"{__name__}.Process")
        launch.SetScriptedProcessDictionary(arguments)
        target.Launch(launch, error)
    if error.Fail():
        result.SetError(error.GetCString())
    else:
        place_modules(target, core, libraries, result)


def __lldb_init_module(debugger: Any, _: Any) -> None:
    debugger.HandleCommand(f"command script add --overwrite --function {__name__}.open_core hexsim-core")
