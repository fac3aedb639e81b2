"""Runs the commands that build a library, side by side and with a progress line."""
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Union

from toolchain.tools import TARGET, ToolchainError, find_clang, llvm_tool

Command = Sequence[Union[str, Path]]


def run(command: Command, folder: Path) -> str:
    """Gives all that the command printed. The user's include paths and options are not for our libraries."""
    variables = {name: value for name, value in os.environ.items()
                 if name not in ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS")}
    done = subprocess.run(command, cwd=folder, env=variables, text=True, errors="replace", stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        raise ToolchainError(f"{shlex.join(map(str, command))}\nfailed with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def announce(text: str, end: str = "\n") -> None:
    print(f"hexsim-cc: {text}", end=end, file=sys.stderr, flush=True)


def run_all(what: str, commands: Sequence[Command], folder: Path) -> None:
    line, terminal = f"building {what}, which is needed only once", sys.stderr.isatty()
    announce(line, "\r" if terminal else "\n")
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        for count, job in enumerate(as_completed([pool.submit(run, command, folder) for command in commands]), 1):
            job.result()
            if terminal:
                announce(f"{line}: {100 * count // len(commands)}%", "\r")
    finally:
        pool.shutdown(cancel_futures=True)
        print(end="\n" * terminal, file=sys.stderr)


def compiler() -> list[str]:
    """One build serves programs and shared objects, every core, and both vector lengths."""
    return [find_clang(), *TARGET, "-O2", "-G0", "-fPIC", "-ftls-model=initial-exec", "-fvisibility=hidden",
            "-ffunction-sections", "-fdata-sections", "-funwind-tables", "-w"]


def archive(library: Path, members: Sequence[Union[str, Path]], folder: Path) -> None:
    run([llvm_tool("llvm-ar"), "qcsD", library, *members], folder)
