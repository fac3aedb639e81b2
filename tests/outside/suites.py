"""The suites of real programs. Their sources are Debian's, but for those in programs/."""
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.outside.case import Case, build
from tests.outside.toolchain import ROOT, ZIG_TARGET, Command, Toolchain

PROGRAMS = ROOT / "tests/outside/programs"
OLD_C = ["-std=gnu17", "-w", "-Wno-implicit-int", "-Wno-implicit-function-declaration", "-Wno-int-conversion",
         "-Wno-incompatible-pointer-types", "-Wno-return-mismatch"]
# Of the options that a torture test asks for, these change what its source means.
DIALECT_OPTION = re.compile(r"-f(?:wrapv|no-strict-(?:aliasing|overflow)|gnu89-inline|signed-char|common|"
                            r"no-builtin[\w-]*)|-std=\w+")
CSMITH_SEEDS = range(1, 241)  # Csmith does not promise that a program ends; at least 200 of these do.


def torture(tools: Toolchain) -> Iterator[Case]:
    tests = tools.gcc_sources / "gcc/testsuite/gcc.c-torture/execute"
    for source in sorted([*tests.glob("*.c"), *tests.glob("ieee/*.c")]):
        directives = re.findall(r"dg-(?:additional-)?options.*", source.read_text("latin-1"))
        options = DIALECT_OPTION.findall(" ".join(directives))
        for level in ("-O0", "-O2"):
            yield Case(f"torture/{source.relative_to(tests).with_suffix('')}{level}",
                       tools.musl_program([source], level, *OLD_C, *options), may_be_unusable=True,
                       output_varies=source.stem == "return-addr")  # It prints stack addresses.


def csmith(tools: Toolchain) -> Iterator[Case]:
    files = tools.debian("csmith", "libcsmith-dev") / "usr"
    flags = ["-w", f"-I{files}/include/csmith"]
    for seed in CSMITH_SEEDS:
        commands: list[Command] = [[files / "bin/csmith", "--seed", str(seed), "-o", "random.c"],
                                   [tools.clang, *flags, "-funsigned-char", "random.c", "-o", "native"],
                                   *tools.musl_program(["random.c"], "-O2", *flags)]
        # Csmith takes plain pointers to the members of packed structures.
        yield Case(f"csmith/{seed}", commands, may_be_unusable=True, hexsim_options=["--allow-misaligned"])


def zlib(tools: Toolchain) -> Iterator[Case]:
    folder = tools.gcc_sources / "zlib"
    sources = [source for source in sorted(folder.glob("*.c")) if source.stem not in ("example", "minigzip")]
    yield Case("zlib/self-test", tools.musl_program([*sources, folder / "test/example.c"], "-O2", *OLD_C,
                                                    "-DHAVE_UNISTD_H", f"-I{folder}"))


def with_twin(tools: Toolchain, sources: list[Path], *flags: str) -> list[Command]:
    common = ["-O2", "-w", "-ffp-contract=off", *flags]
    return [*tools.musl_program(sources, *common), [tools.clang, *common, *sources, "-lm", "-o", "native"]]


# The last argument of these three is the amount of work, which the benchmark varies.
def lua(tools: Toolchain) -> Iterator[Case]:
    folder = next(tools.debian("librust-lua52-sys-dev").glob("usr/share/cargo/registry/*/lua/src"))
    sources = [source for source in sorted(folder.glob("*.c")) if source.stem != "luac"]
    yield Case("lua/mix", with_twin(tools, sources, "-DLUA_USE_POSIX"), [PROGRAMS / "mix.lua", "20"])


def duktape(tools: Toolchain) -> Iterator[Case]:
    folder = tools.debian("duktape-dev") / "usr/share/duktape"
    yield Case("duktape/mix", with_twin(tools, [PROGRAMS / "duktape_main.c", folder / "duktape.c"], f"-I{folder}"),
               [PROGRAMS / "mix.js", "20"])


def jpeg(tools: Toolchain) -> Iterator[Case]:
    headers = f"-I{tools.debian('libstb-dev')}/usr/include"
    picture = Case("jpeg/picture", [[tools.clang, headers, PROGRAMS / "jpeg_picture.c", "-o", "draw"], ["./draw"]])
    yield Case("jpeg/decode", with_twin(tools, [PROGRAMS / "jpeg_decode.c"], headers),
               [build(tools, picture) / "picture.jpg", "2"])


def hello(tools: Toolchain) -> Iterator[Case]:
    yield Case("hello/musl", with_twin(tools, [PROGRAMS / "hello.c"]))


def zig(tools: Toolchain) -> Iterator[Case]:
    for core, target in (("default", ZIG_TARGET), ("v60", [*ZIG_TARGET, "-mcpu=hexagonv60"])):
        cc, cxx = [tools.zig, "cc", *target, "-O2"], [tools.zig, "c++", *target, "-O2"]
        yield Case(f"zig/c-{core}", [[*cc, PROGRAMS / "libc_tour.c", "-o", "program"]])
        yield Case(f"zig/c++-{core}", [[*cc, "-c", PROGRAMS / "exception_globals.c", "-o", "runtime.o"],
                                       [*cxx, PROGRAMS / "threads_and_exceptions.cpp", "runtime.o", "-o", "program"]])
        yield Case(f"zig/test-{core}", [[tools.zig, "test", PROGRAMS / "library_tests.zig", *target, "-lc",
                                         "-OReleaseFast", "-fstrip", "--test-no-exec", "-femit-bin=program"]])


def halide(tools: Toolchain) -> Iterator[Case]:
    files = tools.debian("libhalide14-0-dev", "libhalide14-0", "libllvm14") / "usr"
    headers, libraries = f"-I{files}/include/halide14", next(files.glob("lib/*-linux-gnu"))
    yield Case("halide/sharpen", [
        [tools.clang, "--driver-mode=g++", "-std=c++17", "-w", headers, PROGRAMS / "halide_generator.cpp",
         f"-L{libraries}", "-lHalide14", f"-Wl,--disable-new-dtags,-rpath={libraries}", "-o", "generator"],
        ["./generator", "hexagon-32-noos-hvx-no_runtime-no_asserts-no_bounds_query"],
        [tools.zig, "cc", *ZIG_TARGET, "-O2", headers, PROGRAMS / "halide_main.c", "pipeline.o", "-o", "program"]],
        hexsim_options=["--hvx-length=128"])


SUITES: dict[str, Callable[[Toolchain], Iterator[Case]]] = {
    suite.__name__: suite for suite in (hello, zlib, lua, duktape, jpeg, zig, halide, torture, csmith)}
