"""Runs the commands that build a library, side by side and with a progress line."""
import contextlib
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


def show_progress(text: str) -> None:
    """On the terminal, if there is one, even while a build system captures the compiler's output."""
    with contextlib.suppress(OSError), open("/dev/tty", "w") as terminal:
        terminal.write(f"\r\033[K{text}")


def announce(text: str) -> None:
    print(f"hexsim-cc: {text}", file=sys.stderr, flush=True)


def run_all(what: str, commands: Sequence[Command], folder: Path) -> None:
    announce(f"building {what}, which is needed only once")
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        jobs = [pool.submit(run, command, folder) for command in commands]
        for done, job in enumerate(as_completed(jobs), 1):
            job.result()
            show_progress(f"hexsim-cc: building {what}: {done} of {len(jobs)}")
    finally:
        pool.shutdown(cancel_futures=True)
        show_progress("")


def compiler() -> list[str]:
    """One build serves programs and shared objects, every core, and both vector lengths."""
    return [find_clang(), *TARGET, "-O2", "-G0", "-fPIC", "-ftls-model=initial-exec", "-fvisibility=hidden",
            "-ffunction-sections", "-fdata-sections", "-funwind-tables", "-w"]


def archive(library: Path, members: Sequence[Union[str, Path]], folder: Path) -> None:
    run([llvm_tool("llvm-ar"), "qcsD", library, *members], folder)
