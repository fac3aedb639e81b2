"""Finds libhexsim and hexsim-cc, and declares what this package uses of hexsim.h."""
from __future__ import annotations

import ctypes
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

OK, EXITED, KILLED, FAULTED, LIMIT = 0, 1, 2, 3, 6
ERROR_STATE, ERROR_NOT_FOUND = -2, -3
PACKETS, INSTRUCTIONS, HVX_INSTRUCTIONS, CYCLES = 1, 2, 3, 4
CAUSE_FINDING = 0x5f
UNLIMITED = 2**64 - 1
OPTIONS = {"hvx_length": 1, "arch": 2, "os": 3, "engine": 4, "deterministic": 5, "allow_misaligned": 6, "sysroot": 7,
           "sandbox": 8, "max_memory": 9, "max_threads": 10, "max_open_files": 11, "max_disk": 12, "timing": 13,
           "hardware_threads": 14, "subsystem_base": 15, "check": 16, "suppressions": 17}
CHOICES = {"os": ["detect", "linux", "standalone"], "engine": ["auto", "interp", "jit", "reference"]}

PollHook = ctypes.CFUNCTYPE(c_bool)  # it has no use for the context
DeviceHook = ctypes.CFUNCTYPE(c_bool, c_void_p, c_uint32, c_void_p, c_size_t)
EventHook = ctypes.CFUNCTYPE(None, c_size_t, c_void_p)


def _locate() -> tuple[Path, Path]:
    """The library that came with this package, and the folder of the compilers."""
    package = Path(__file__).resolve().parent
    build = package / "../.." / os.environ.get("HEXSIM_BUILD", "build")
    places = [(package / "_installed/lib", package / "_installed/share/hexsim/toolchain"),  # by pip
              (package / "../../..", package / "../../../../bin"),  # by make install
              (build / "lib", build)]  # in a checkout
    for libraries, programs in places:
        if (libraries / "libhexsim.so.1").exists():
            return libraries / "libhexsim.so.1", programs
    raise ImportError(f"libhexsim.so.1 was not installed with {package}. In a checkout, run make first.")


_path, COMPILERS = _locate()
lib = ctypes.CDLL(str(_path))

_word, _machine = POINTER(c_uint32), c_void_p
for _name, _result, *_arguments in (
        ("version", c_char_p),
        ("create", _machine),
        ("destroy", None, _machine),
        ("message", c_char_p, _machine),
        ("set_option", c_int, _machine, c_int, c_uint64),
        ("set_text_option", c_int, _machine, c_int, c_char_p),
        ("load", c_int, _machine, c_char_p, POINTER(c_char_p), POINTER(c_char_p)),
        ("run", c_int, _machine, c_uint64),
        ("run_to", c_int, _machine, c_char_p, c_uint64),
        ("call", c_int, _machine, c_char_p, c_char_p, c_size_t, c_uint64, c_void_p),
        ("call_address", c_int, _machine, c_uint32, c_char_p, c_size_t, c_uint64, c_void_p),
        ("vector_result", c_int, _machine, c_void_p, c_size_t),
        ("exit_status", c_int, _machine),
        ("last_fault", c_bool, _machine, _word, _word, _word),
        ("count", c_uint64, _machine, c_int),
        ("timing", c_int, _machine, POINTER(c_char_p)),
        ("vector_length", c_size_t, _machine),
        ("write_vector", c_int, _machine, c_char_p, c_char_p, c_size_t),
        ("read_memory", c_int, _machine, c_uint32, c_void_p, c_size_t),
        ("write_memory", c_int, _machine, c_uint32, c_void_p, c_size_t),
        ("find_symbol", c_int, _machine, c_char_p, _word, _word),
        ("signature", c_int, _machine, c_char_p, POINTER(c_char_p)),
        ("allocate_aligned", c_int, _machine, c_size_t, c_size_t, _word),
        ("free", c_int, _machine, c_uint32),
        ("view_buffer", c_int, _machine, c_uint32, POINTER(c_void_p)),
        ("map_device", c_int, _machine, c_uint32, c_uint32, DeviceHook, DeviceHook, c_void_p),
        ("set_line", c_int, _machine, c_uint32, c_bool),
        ("time", c_uint64, _machine),
        ("schedule", c_int, _machine, c_uint64, EventHook, c_size_t),
        ("cancel", None, _machine, EventHook, c_size_t),
        ("check_memory", c_int, _machine, c_uint32, c_size_t),
        ("check_result", c_int, _machine, c_size_t),
        ("hook_poll", None, _machine, PollHook, c_void_p)):
    _function = getattr(lib, f"hexsim_{_name}")
    _function.restype, _function.argtypes = _result, _arguments

VERSION: str = lib.hexsim_version().decode()
