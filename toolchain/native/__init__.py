"""hexsim-cc --native: clang for the host, with Hexagon's builtins, macros and types."""
import fcntl
import hashlib
import os
import re
import sys
from pathlib import Path

from toolchain.arguments import Arguments, read_response_files
from toolchain.driver import has_vectors, quietly
from toolchain.libraries import cache_folder
from toolchain.recipes.jobs import run, run_all
from toolchain.tools import HERE, ToolchainError, find_clang

INCLUDE = HERE / "native/include"
HEXAGON_ONLY = re.compile(r"--standalone|--target=hexagon.*|-m(cpu|arch)=hexagon.*|-mv\d+t?|-m(no-)?hvx.*|-G\d+"
                          r"|-m(no-)?(packets|memops|nvj|nvs|long-calls|cabac)|-msmall-data-threshold=.*"
                          r"|-mieee-rnd-near")
# What chooses the host's instructions, for which the builtins must be built too.
PROCESSOR = re.compile(r"--target=.*|-m(arch|cpu|tune|prefer-vector-width)=.*|-m(32|64)|-m(no-)?(avx|s?sse|fma|bmi).*")


def find_sources() -> Path:
    """The semantic functions and what they include, as make has gathered them."""
    beside_command = Path(sys.argv[0]).absolute().parent
    for folder in (HERE / "native/sources", beside_command / "native", HERE.parent / "build/native"):
        if (folder / "digest").is_file():
            return folder
    raise ToolchainError("--native needs files that the build generates: run make first")


def hexagon_macros(arguments: Arguments) -> list[str]:
    """All but __hexagon__ and its like, under which code keeps its assembly."""
    core, tiny = re.findall(r"(\d+)(t?)", arguments.last(r"-m(cpu|arch)=hexagonv\d+t?|-mv\d+t?") or "60")[0]
    macros = ["__HEXSIM_NATIVE__", f"__HEXAGON_ARCH__={core}", f"__HEXAGON_V{core}{tiny.upper()}__"]
    macros += ["__HEXAGON_AUDIO__"] * bool(tiny)
    if has_vectors(arguments):
        length = (arguments.last("-mhvx-length=.*") or "=128b").partition("=")[2].lower()
        if length not in ("64b", "128b"):
            raise ToolchainError(f"-mhvx-length is 64b or 128b, not {length}")
        version = re.findall(r"\d+", arguments.last(r"-mhvx=[vV]\d+") or core)[0]
        macros += ["__HVX__", f"__HVX_ARCH__={version}", f"__HVX_LENGTH__={length[:-1]}"]
        macros += ["__HVX_IEEE_FP__"] * (arguments.last("-m(no-)?hvx-ieee-fp") == "-mhvx-ieee-fp")
        macros += ["__HVXDBL__"] * (length == "128b" and int(version) <= 66)
    return [f"-D{macro}" for macro in macros]


def get_bitcode(sources: Path, processor: list[str], length: str, core: int, inlined: bool) -> list[Path]:
    """Built on first use, since it must suit this clang and these instructions, which its macros tell apart."""
    clang = [find_clang(), *processor, *(["-O3"] if inlined else ["-O1", "-DCALLED"])]
    identity = run([*clang, "-dM", "-E", "-xc", os.devnull], sources) + (sources / "digest").read_text()
    folder = cache_folder() / f"native-{hashlib.sha256(f'{processor}{identity}'.encode()).hexdigest()[:12]}"
    units = {folder / "scalar.bc": ["toolchain/native/scalar.c"]}
    if length:
        rules = 79 if core >= 79 else 68  # of qfloat, in which alone the cores differ
        units[folder / f"hvx{length}-v{rules}.bc"] = ["toolchain/native/hvx.c", "-D__HVX__",
                                                      f"-D__HVX_LENGTH__={length}", f"-D__HEXAGON_ARCH__={rules}"]
    if all(file.exists() for file in units):
        return list(units)
    clang += ["-std=gnu11", "-fPIC", "-fno-math-errno", "-ffp-contract=off", "-fno-stack-protector", "-w", "-I.",
              "-Iinclude", f"-I{INCLUDE}", "-emit-llvm", "-c"]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise ToolchainError(f"cannot keep the builtins in {folder.parent}: {error.strerror}. "
                             "Name another folder with HEXSIM_CACHE.") from None
    with lock:  # compilers that start together wait for one of them, and clang writes a file whole or not at all
        fcntl.flock(lock, fcntl.LOCK_EX)
        commands = [[*clang, *flags, "-o", str(file)] for file, flags in units.items() if not file.exists()]
        if commands:
            run_all("the host's builtins", commands, sources)
    return list(units)


def without_hexagon_options(words: list[str]) -> list[str]:
    text = "\0".join(words)
    text = re.sub(r"(?<![^\0])-target\0", "--target=", re.sub(r"(?<![^\0])-G\0", "-G", text))
    return [word for word in text.split("\0") if word and not HEXAGON_ONLY.fullmatch(word)]


def clang_command(cxx: bool, words: list[str]) -> list[str]:
    arguments, sources = Arguments(words), find_sources()
    macros = hexagon_macros(arguments)
    words = without_hexagon_options(read_response_files(words))
    processor = list(filter(PROCESSOR.fullmatch, words))
    if not any(word.startswith(("-march=", "-mcpu=", "--target=")) for word in processor):
        processor[:0] = ["-march=native", "-mprefer-vector-width=512"]
    # char and enums are as on Hexagon. Passing a vector is no ABI's business here.
    before = [*processor, *macros, "-funsigned-char", "-fshort-enums", "-Wno-psabi",
              *(f"-isystem{folder}" for folder in (INCLUDE, HERE / "include", sources / "include"))]
    # What -E gives may be compiled later, but with -P it is seldom C.
    after = [] if arguments.last("-M|-MM|-P") else ["-include", str(INCLUDE / "hexsim_native.h")]
    if arguments.makes_code and not all(name.endswith((".o", ".a", ".so")) for name in arguments.inputs):
        length, core = ("".join(macro.partition("=")[2] for macro in macros if name in macro)
                        for name in ("__HVX_LENGTH__", "__HEXAGON_ARCH__"))
        for file in get_bitcode(sources, processor, length, int(core), arguments.last(r"-O.*") not in ("", "-O0")):
            before += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(file)]
    after += ["-lm"] if arguments.links else []
    end = words.index("--") if "--" in words else len(words)
    return [find_clang(), *["--driver-mode=g++"] * cxx, *quietly(before), *words[:end], *quietly(after), *words[end:]]
