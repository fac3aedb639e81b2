"""A sysroot from zig's sources: musl, the compiler's helpers, all headers, and the sources of the C++ library."""
import re
import shlex
import shutil
from pathlib import Path

from toolchain.recipes.jobs import Command, archive, compiler, run, run_all
from toolchain.recipes.zig import get_zig
from toolchain.tools import HERE, llvm_tool

FILES_IN_A_BATCH = 40
# Each helper goes into the first of these archive members that matches, so that a program takes only what it needs.
HELPER_GROUPS = [r"__hexagon_.*i3", r"mem.*|__hexagon_mem.*", r"__hexagon_.*", r"__atomic.*", r"__.*_chk|__chk_fail",
                 r"(__)?str.*|bzero|\w*abs", r"(sin|cos|tan|sincos)f?", r"__\w*([tx][fci]|ei)\w*|\w*[qx]", r".*"]


def copy_headers(sources: Path, include: Path) -> None:
    for layer in ("any-linux-any", "hexagon-linux-any", "generic-musl", "hexagon-linux-musl"):
        shutil.copytree(sources / "libc/include" / layer, include, dirs_exist_ok=True)
    cxx = include / "c++/v1"
    for library in ("libcxx", "libcxxabi"):
        shutil.copytree(sources / library / "include", cxx, dirs_exist_ok=True)
    # zig has taken the configuration out of the headers, to give it on its command line.
    shutil.copy(HERE / "recipes/__config_site", cxx)
    for header in [cxx / "__config", *cxx.glob("__configuration/*")]:
        header.write_bytes(b"#include <__config_site>\n" + header.read_bytes())


def musl_sources(musl: Path) -> list[Path]:
    """Hexagon's own files replace the generic ones of the same name."""
    own = list(musl.glob("src/*/hexagon/*.[csS]"))
    replaced = {file.parents[1] / f"{file.stem}.c" for file in own}
    generic = {*musl.glob("src/*/*.c"), *musl.glob("src/malloc/mallocng/*.c")} - replaced
    return [file.relative_to(musl) for file in sorted(generic) + own]


def musl_commands(sources: list[Path], musl: Path, include: Path) -> list[Command]:
    folders = ["arch/hexagon", "arch/generic", "src/include", "src/internal", "include", include]
    clang = [*compiler(), "-std=c99", "-ffreestanding", "-nostdinc", "-ffp-contract=off", "-fno-strict-aliasing",
             "-D_XOPEN_SOURCE=700", *[f"-I{folder}" for folder in folders], "-c"]
    # Starting clang takes longer than compiling such small files, and only its front end takes many in one process.
    front_end = shlex.split(run([*clang, "-###", "-xc", "-", "-o", "-"], musl).splitlines()[-1])
    front_end = [word for word in front_end[:front_end.index("-o")] if word != "-disable-free"]
    c_files = [str(file) for file in sources if file.suffix == ".c"]
    return [*([*front_end, *c_files[i:i + FILES_IN_A_BATCH]] for i in range(0, len(c_files), FILES_IN_A_BATCH)),
            *([*clang, str(file), "-o", str(file.with_suffix(".o"))] for file in sources if file.suffix != ".c")]


def helper_command(zig: str, source: Path, scratch: Path) -> Command:
    return [zig, "build-obj", source, "-target", "hexagon-linux-musl", "-mcpu=hexagonv60", "-OReleaseFast", "-fPIC",
            "-fstrip", "-fno-builtin", "-ffunction-sections", "-fdata-sections", "-fno-omit-frame-pointer", "-lc",
            "--cache-dir", scratch / "cache", "--global-cache-dir", scratch / "cache",
            f"-femit-bin={scratch}/{source.stem}.o"]


def defined_in(files: list[Path]) -> set[str]:
    listing = run([llvm_tool("llvm-nm"), "--extern-only", "--defined-only", "--quiet", *files], files[0].parent)
    return set(re.findall(r"^\w{8} \w (\S+)$", listing, re.M))


def split_helpers(objects: list[Path], lib: Path, scratch: Path) -> None:
    """They are weak, and the user's or musl's function of the same name is the one that counts."""
    left = defined_in(objects) - defined_in([lib / "libmusl.a"])
    members = [f"helpers{index}.o" for index in range(len(HELPER_GROUPS))]
    for member, pattern in zip(members, HELPER_GROUPS):
        names = sorted(name for name in left if re.fullmatch(pattern, name))
        left -= set(names)
        run([llvm_tool("ld.lld"), "-r", "--gc-sections", *[f"-u{name}" for name in names], *objects, "-o", member],
            scratch)
        run([llvm_tool("llvm-objcopy"), *[f"--keep-global-symbol={name}" for name in names],
             *[f"--weaken-symbol={name}" for name in names], member], scratch)
    archive(lib / "libbuiltins.a", members, scratch)


def build(folder: Path, scratch: Path) -> None:
    zig, sources = get_zig(scratch)
    include, lib = folder / "usr/include", folder / "usr/lib"
    copy_headers(sources, include)
    for library in ("libcxx", "libcxxabi", "libunwind"):
        shutil.copytree(sources / library, folder / "src" / library)
    shutil.rmtree(folder / "src/libcxx/include")

    musl = shutil.copytree(sources / "libc/musl", scratch / "musl")
    shutil.copy(HERE / "recipes/syscall_arch.h", musl / "arch/hexagon")
    shutil.copy(HERE / "runtime/strncasecmp.c", musl / "src/string")
    members, starts = musl_sources(musl), [Path("crt/crt1.c"), Path("crt/rcrt1.c")]
    helpers = [sources / "compiler_rt.zig", sources / "c.zig"]
    run_all("the C library", [*(helper_command(zig, source, scratch) for source in helpers),
                              *musl_commands(members + starts, musl, include)], musl)

    lib.mkdir()
    archive(lib / "libmusl.a", [file.with_suffix(".o") for file in members], musl)
    split_helpers([scratch / f"{source.stem}.o" for source in helpers], lib, scratch)
    for start in starts:
        shutil.copy(musl / start.with_suffix(".o"), lib)
    for part_of_libc in ("m", "pthread", "dl", "rt", "util", "crypt", "resolv", "atomic"):
        (lib / f"lib{part_of_libc}.a").write_text("!<arch>\n")
    shutil.copy(musl / "COPYRIGHT", folder / "COPYRIGHT.musl")
