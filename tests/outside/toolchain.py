"""Fetches the outside tools and sources on first use, and keeps them in a cache folder."""
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ZIG_VERSION = "0.15.2"
ZIG_TARGET = ["-target", "hexagon-linux-musl"]

Command = Sequence[str | Path]


def run(command: Command, folder: Path, environment: dict[str, str] | None = None) -> str:
    """Runs a command that must succeed, and returns all that it printed."""
    return subprocess.run(command, cwd=folder, env=environment, check=True, text=True, errors="replace",
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def run_main(main: Callable[[], int]) -> None:
    """Exits with main's status, or with the words of a command that failed in it."""
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"{shlex.join(map(str, error.cmd))} failed with status {error.returncode}:\n{error.output}")


def fill_once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Makes the folder unless it exists. It appears whole or not at all, so several runs may share a cache."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            fill(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():
                    raise
    return folder


def named_program(variable: str) -> str | None:
    """The absolute path of the program that an environment variable names, if it is set."""
    if not (name := os.environ.get(variable)):
        return None
    return os.path.abspath(shutil.which(name) or sys.exit(f"{variable} names {name}, which is not a program"))


class Toolchain:
    """The variables GUEST_CC, QEMU and ZIG name programs to use instead of the default ones."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache.resolve()
        self.clang = os.environ.get("GUEST_CC") or "clang-22"
        self.hexagon_clang = [self.clang, "--target=hexagon-unknown-linux-musl", "-mcpu=hexagonv60"]

    def debian(self, *packages: str) -> Path:
        """The files of Debian packages, unpacked together without installing them."""
        def unpack(folder: Path) -> None:
            run(["apt-get", "download", *packages], folder)
            for archive in list(folder.glob("*.deb")):
                run(["dpkg-deb", "-x", archive, "."], folder)
                archive.unlink()
        return fill_once(self.cache / "debian" / packages[0], unpack)

    @cached_property
    def gcc_sources(self) -> Path:
        """GCC's torture tests and its copy of zlib."""
        def unpack(folder: Path) -> None:
            archive = next(self.debian("gcc-12-source").glob("usr/src/gcc-12/gcc-*.tar.xz"))
            run(["tar", "-xf", archive, "--strip-components=1", "--wildcards", "*/gcc.c-torture/execute/*",
                 "*/gcc.dg/*.h", "*/zlib/*"], folder)
        return fill_once(self.cache / "gcc", unpack)

    @cached_property
    def qemu(self) -> str:
        def fetch(folder: Path) -> None:
            run([ROOT / "tests/outside/get-qemu", "."], folder)
        return named_program("QEMU") or str(fill_once(self.cache / "qemu", fetch) / "qemu-hexagon")

    @cached_property
    def zig(self) -> str:
        if named := named_program("ZIG"):
            return named
        prefix = self.cache / "zig"  # A conda environment cannot be moved, so it is made in place.
        if not (prefix / "bin/zig").exists():
            if not shutil.which("micromamba"):
                sys.exit(f"zig {ZIG_VERSION} is needed: name it with ZIG=PATH, or install micromamba to fetch it")
            run(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", f"zig={ZIG_VERSION}"], ROOT)
        return str(prefix / "bin/zig")

    @cached_property
    def musl(self) -> Path:
        """The headers and libraries that zig makes for V60. Linking them with lld is far quicker than asking zig."""
        def extract(folder: Path) -> None:
            (folder / "empty.c").write_text("int main(void) {}\n")
            log = run([self.zig, "cc", *ZIG_TARGET, "-mcpu=hexagonv60", "-O2", "empty.c", "-o", "empty"], folder,
                      {**os.environ, "ZIG_VERBOSE_LINK": "1"})
            for library in re.findall(r"\S+(?:/crt1\.o|\.a)\b", log.splitlines()[-1]):
                shutil.copy(folder / library, folder)
            headers = Path(re.findall(r'lib_dir = "(.*)"', run([self.zig, "env"], folder))[0], "libc/include")
            for layer in ("any-linux-any", "hexagon-linux-any", "generic-musl", "hexagon-linux-musl"):
                shutil.copytree(folder / headers / layer, folder / "include", dirs_exist_ok=True)
        return fill_once(self.cache / "musl", extract)

    def llvm_tool(self, name: str) -> str:
        return run([self.clang, f"-print-prog-name={name}"], ROOT).strip()

    @cached_property
    def linker(self) -> str:
        return self.llvm_tool("ld.lld")

    def musl_program(self, sources: Sequence[str | Path], *flags: str | Path) -> list[Command]:
        """The commands that compile C for V60 and link it with musl into ./program."""
        objects = [Path(source).with_suffix(".o").name for source in sources]
        libraries = [self.musl / name for name in ("libc.a", "libzigc.a", "libcompiler_rt.a")]
        return [[*self.hexagon_clang, "-nostdlibinc", "-isystem", self.musl / "include", *flags, "-c", *sources],
                [self.linker, "-static", "--threads=1", "--gc-sections", "--strip-debug", "-o", "program",
                 self.musl / "crt1.o", *objects, *libraries]]
