"""hexsim-cc and hexsim-c++: clang, with the options and libraries that make a program for hexsim."""
import importlib
import os
import signal
import sys
from typing import NoReturn

from toolchain import libraries
from toolchain.arguments import Arguments, read_response_files
from toolchain.tools import HERE, TARGET, ToolchainError, find_clang

HELP = """\
Usage: {name} [OPTION]... FILE...
Compile and link a Hexagon program that hexsim runs with no option. It takes clang's options.
The default is a static Linux program for V60 with 128-byte HVX vectors.

Options:
  --standalone         link for bare metal, with semihosting
  --native             build for the host, with the builtins as host functions
  -mhvx-length=64b     use 64-byte vectors
  -mno-hvx             use no vectors
  -mcpu=hexagonvNN     compile for a later core
  -shared              link a shared object for libhexsim to load
  --prepare            fetch and build the libraries now, instead of on first use
  --print-libraries    print the folders of the libraries that are built
  -print-sysroot       print the folder of the C library and the headers
  --version            print clang's version
  -h, --help           print this help

Environment:
  HEXSIM_CLANG         the clang to use
  HEXSIM_CACHE         where the libraries are kept (~/.cache/hexsim)
  ZIG                  zig 0.15.2, to take their sources from instead of fetching it
"""
WITHOUT_HVX = ("v5", "v55", "v67t", "v71t")
BACK_END_OPTIONS = [
    "-hexagon-packetize-volatiles=false",  # or unused volatile loads into one register share a packet, which is invalid
    "-isel-rebalance-addr=false",  # or a constant offset into a thread-local variable gets the wrong relocation
]
# Or vectors are spilled through a base register that is not aligned for them, and overwrite other locals.
ALIGNED_ALLOCA = "-D__builtin_alloca(size)=__builtin_alloca_with_align(size, 1024)"


def has_vectors(arguments: Arguments) -> bool:
    core = arguments.last(r"-mcpu=.*|-mv\d+t?")
    return arguments.last(r"-mhvx(=.*)?|-mno-hvx") != "-mno-hvx" and not core.endswith(WITHOUT_HVX)


def target_flags(arguments: Arguments) -> list[str]:
    flags = [*TARGET, "-G0", "-isystem", f"{HERE}/include", "-fuse-ld=lld"]
    flags += [word for option in BACK_END_OPTIONS for word in ("-mllvm", option)]
    return flags + (["-mhvx", "-mhvx-length=128b", ALIGNED_ALLOCA] if has_vectors(arguments) else [])


def system_of(arguments: Arguments, standalone: bool) -> str:
    """The kind of file to link, which has its own start-up code and system calls."""
    shared, pie = arguments.last("--?shared"), arguments.last("-pie|-no-pie") == "-pie"
    if standalone and (shared or pie):
        raise ToolchainError(f"a standalone program has fixed addresses: leave out {shared or '-pie'} or --standalone")
    return "standalone" if standalone else "shared" if shared else "pie" if pie else "linux"


def library_flags(system: str) -> list[str]:
    # lld does not relax the dynamic models of thread-local storage for Hexagon, so they crash in a static program.
    return [f"--sysroot={libraries.C.get()}", "-ftls-model=initial-exec",
            {"shared": "-fPIC", "pie": "-fPIE"}.get(system, "-fno-pic"),
            *["-D__HEXSIM_STANDALONE__"] * (system == "standalone")]


def to_linker(*words: str) -> list[str]:
    """Unlike -Wl, this takes a path with a comma in it."""
    return [part for word in words for part in ("-Xlinker", word)]


def link_flags(arguments: Arguments, system: str, cxx: bool) -> list[str]:
    if arguments.last("-r"):
        return ["-nostdlib", "-static", *to_linker("-r")]
    if option := arguments.last(r"--?coverage|-fprofile-(arcs|(instr-)?generate.*)|-pg"):
        raise ToolchainError(f"{option} has no library for Hexagon, and none is needed: compile with -g, and run with "
                             "hexsim --coverage=FILE or --profile=FILE")
    if option := arguments.last(r"-fsanitize=(.*,)?(address|memory|thread|leak)(,.*)?"):
        raise ToolchainError(f"{option} has no library for Hexagon: add --native to use it on the host")
    runtime = libraries.RUNTIME.get()
    default_libraries = not arguments.last("-nostdlib|-nodefaultlibs")
    c_library = default_libraries and not arguments.last("-nolibc")
    cxx_library = arguments.last(r"-l(stdc\+\+|c\+\+|c\+\+abi|unwind)") or (
        (cxx or arguments.last("-fexceptions")) and default_libraries and not arguments.last(r"-nostdlib\+\+"))

    flags = ["-nostdlib", f"-L{runtime}/{system}", *to_linker(f"{runtime}/one_length.ld")]
    # For link-time optimisation. The first is -G0, since lld has no relocations for small data.
    flags += to_linker("--mllvm=-hexagon-small-data-threshold=0", *(f"--mllvm={word}" for word in BACK_END_OPTIONS))
    if system == "shared":
        flags += to_linker("-Bsymbolic", "--exclude-libs=libmusl.a:libbuiltins.a:libc++.a")
        flags += to_linker(f"{runtime}/shared/start.o") if c_library and not arguments.last("-nostartfiles") else []
    else:
        flags.append("-static")
    if arguments.last(r"(-Wl,(.*,)?|-Xlinker)?(-T(?!text|data|bss)|--script).*"):
        # lld fails to index unwind tables that a script puts after the code, and C has no use for the index.
        flags += [] if cxx_library else to_linker("--no-eh-frame-hdr")
    elif system == "standalone":
        flags += to_linker(f"--script={runtime}/link.ld")
    # Plain assembly has no preprocessor to add the note, and other compilers' objects have none.
    length = arguments.last("-mhvx-length=.*")
    if has_vectors(arguments) and (length or any(name.endswith((".s", "assembler")) for name in arguments.inputs)):
        flags += to_linker(f"{runtime}/note{64 if '64' in length else 128}.o")
    if cxx_library:
        flags += [f"-L{libraries.CXX.get()}", "-lc++"]
    return flags + (["-lc"] if c_library else ["-lbuiltins"] if default_libraries else [])


def clang_command(cxx: bool, words: list[str]) -> list[str]:
    if {"--native", "--standalone"} & set(expanded := read_response_files(words)):
        words = expanded  # clang must not see them there
    if "--native" in words:
        native = importlib.import_module("toolchain.native")
        return list(native.clang_command(cxx, [word for word in words if word != "--native"]))
    standalone = "--standalone" in words
    words = ["-pie" if word == "-static-pie" else word for word in words if word != "--standalone"]
    arguments = Arguments(words)
    before = target_flags(arguments)
    # After the user's -include, which must be the first for a precompiled header to be used.
    after = ["-include", f"{HERE}/include/hexsim_note.h"] if arguments.makes_code else []
    if arguments.last("--sysroot.*"):  # clang knows how to use the libraries there
        if standalone:
            raise ToolchainError("--standalone brings its own C library: leave out --sysroot or --standalone")
    elif arguments.inputs or arguments.links or arguments.last("--?print-(search-dirs|.*file-name.*)"):
        system = system_of(arguments, standalone)
        before += library_flags(system)
        after += link_flags(arguments, system, cxx) if arguments.links else []
    end = words.index("--") if "--" in words else len(words)
    return [find_clang(), *["--driver-mode=g++"] * cxx, *quietly(before), *words[:end], *quietly(after), *words[end:]]


def quietly(flags: list[str]) -> list[str]:
    return ["--start-no-unused-arguments", *flags, "--end-no-unused-arguments"]


def main(cxx: bool, words: list[str]) -> NoReturn:
    name = "hexsim-c++" if cxx else "hexsim-cc"
    try:
        if words in (["-h"], ["--help"]):
            print(HELP.format(name=name), end="")
        elif words == ["--prepare"]:
            for library in [libraries.C, libraries.RUNTIME, *[libraries.CXX] * cxx]:
                library.get()
        elif words == ["-print-sysroot"]:  # gcc's option, which clang lacks
            print(libraries.C.get())
        elif words == ["--print-libraries"]:
            for folder in filter(None, [library.find() for library in (libraries.C, libraries.RUNTIME, libraries.CXX)]):
                print(folder)
        else:
            command = clang_command(cxx, words)
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            os.execv(command[0], command)
    except (ToolchainError, OSError) as error:
        sys.exit(f"{name}: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    sys.exit()
