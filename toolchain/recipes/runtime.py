"""Start-up and system calls, in a folder for each kind of file. Its libc.a names them before musl."""
import shutil
from pathlib import Path

from toolchain import libraries
from toolchain.recipes.jobs import Command, archive, compiler, run_all
from toolchain.tools import HERE

RUNTIME = HERE / "runtime"
# start.S has names that a program may use for something else.
RENAMED = [f"-D{name}=__runtime_{name}" for name in ("run_thread", "stacks", "bss_start", "bss_end")]


def build(folder: Path, scratch: Path) -> None:
    sysroot = libraries.C.get()
    clang = [*compiler(), f"--sysroot={sysroot}", f"-I{HERE.parent}", "-D_GNU_SOURCE", "-c"]
    standalone = [*sorted(RUNTIME.glob("standalone/*.c")), HERE.parent / "examples/standalone/start.S"]
    commands: list[Command] = [[*clang, "-fno-pic", *RENAMED, source] for source in standalone]
    commands += [[*clang, RUNTIME / "linux.S", RUNTIME / "shared_object.c"]]
    commands += [[*clang, "-mhvx", f"-mhvx-length={length}b", "-xc", HERE / "include/hexsim_note.h", "-o",
                  folder / f"note{length}.o"] for length in (64, 128)]
    run_all("the start-up code", commands, scratch)

    # The start-up code is in the archive, so a program that has its own _start does without it.
    systems = {"linux": ["linux.o", f"{sysroot}/usr/lib/crt1.o"], "pie": ["linux.o", f"{sysroot}/usr/lib/rcrt1.o"],
               "shared": ["linux.o"], "standalone": [f"{source.stem}.o" for source in standalone]}
    for system, members in systems.items():
        (folder / system).mkdir()
        archive(folder / system / "libhexsim_system.a", members, scratch)
        (folder / system / "libc.a").write_text("INPUT(-lhexsim_system -lmusl -lbuiltins)\n")
    shutil.copy(scratch / "shared_object.o", folder / "shared/start.o")
    for script in RUNTIME.rglob("*.ld"):
        shutil.copy(script, folder)
