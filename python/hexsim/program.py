"""Loading and compiling."""
from __future__ import annotations

import os
import subprocess
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from hexsim._library import COMPILERS
from hexsim.errors import CompileError
from hexsim.function import Function
from hexsim.machine import FilePath, Machine, Option

# A program is linked, and not a shared object, so that all of the C library works. Its output is not held back.
START_UP = Path(__file__).with_name("start_up.c")
LANGUAGES = {"c": ("hexsim-cc", "source.c"), "c++": ("hexsim-c++", "source.cpp")}


class Program:
    """The guest's functions are its attributes and its items. All else is under `machine`, so that no name clashes."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._functions: dict[str, Function] = {}

    def __getitem__(self, name: str) -> Function:
        if name not in self._functions:
            self._functions[name] = Function(self.machine, name)
        return self._functions[name]

    def __getattr__(self, name: str) -> Function:
        if name in ("machine", "_functions") or name.endswith("__"):
            raise AttributeError(name)
        try:
            function = self.__dict__[name] = self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None
        return function

    def __enter__(self) -> Program:
        return self

    def __exit__(self, *exception: object) -> None:
        self.machine.close()

    def __repr__(self) -> str:
        return f"<hexsim.Program {self.machine.path}>"


def load(path: FilePath, *, args: Sequence[str] = (), env: Mapping[str, str] | None = None,
         max_packets: int | None = None, **options: Option) -> Program:
    """Loads a shared object, or runs a program as far as its `main`.

    The options are the command's: hvx_length, arch, os, engine, deterministic, allow_misaligned, sysroot, sandbox,
    max_memory, max_threads, max_open_files, max_disk, timing, hardware_threads, subsystem_base, check and
    suppressions.
    """
    return Program(Machine(path, args, env, max_packets, options))


def compile(source: str, flags: Sequence[FilePath] = (), *, language: str = "c", args: Sequence[str] = (),
            env: Mapping[str, str] | None = None, max_packets: int | None = None, **options: Option) -> Program:
    """Builds C or C++ with hexsim-cc, -O2 -g and the flags, and loads it. It needs no `main`."""
    if language not in LANGUAGES:
        raise ValueError(f"language cannot be {language!r}, only: {', '.join(LANGUAGES)}")
    if isinstance(flags, str):
        raise TypeError("flags is a list of strings, not one string")
    if "--native" in flags:
        raise ValueError("--native makes a program for the host, which hexsim does not run")
    compiler, name = LANGUAGES[language]
    target = [f"-mhvx-length={options['hvx_length']}b"] if options.get("hvx_length") else []
    target += [f"-mcpu=hexagonv{str(options['arch']).lstrip('v')}"] if options.get("arch") else []
    target += ["--standalone"] * (options.get("os") == "standalone")
    start_up = [] if {"-shared", "-nostdlib"} & set(flags) else [str(START_UP)]
    with tempfile.TemporaryDirectory(prefix="hexsim-") as folder:
        program = Path(folder, "program")
        text = f'#line 1 "{name}"\n' + source.lstrip("\ufeff")
        done = subprocess.run([COMPILERS / compiler, "-O2", "-g", *target, *flags, f"-x{language}", "-",
                               *start_up, "-o", program], input=text, encoding="utf-8", errors="replace",
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if done.returncode:
            raise CompileError(done.stdout.rstrip() or f"{compiler} has ended with status {done.returncode}")
        if "warning:" in done.stdout:
            warnings.warn(done.stdout.rstrip(), stacklevel=2)
        return Program(Machine(os.fspath(program), args, env, max_packets, options))
