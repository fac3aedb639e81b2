"""libc++, libc++abi and libunwind, in one archive."""
from pathlib import Path

from toolchain import libraries
from toolchain.recipes.jobs import Command, archive, compiler, run_all

PATTERNS = ["libcxx/src/*.cpp", "libcxx/src/filesystem/*.cpp", "libcxx/src/ryu/*.cpp", "libcxxabi/src/*.cpp",
            "libunwind/src/libunwind.cpp", "libunwind/src/UnwindLevel1*.c", "libunwind/src/gcc_personality_v0.c",
            "libunwind/src/*.S"]
LEFT_OUT = ["cxa_noexception.cpp", "new.cpp"]  # libc++abi has operator new
FLAGS = {
    "libcxx": ["-D_LIBCPP_BUILDING_LIBRARY", "-DLIBCXX_BUILDING_LIBCXXABI", "-DLIBC_NAMESPACE=__llvm_libc_common_utils",
               "-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES", "-Ilibcxx/src", "-Ilibcxx/libc"],
    "libcxxabi": ["-D_LIBCPP_BUILDING_LIBRARY", "-D_LIBCXXABI_BUILDING_LIBRARY", "-Ilibcxx/src", "-Ilibunwind/include"],
    "libunwind": ["-D_LIBUNWIND_IS_NATIVE_ONLY", "-D_LIBUNWIND_HIDE_SYMBOLS", "-Ilibunwind/include", "-fno-rtti"],
    # hexsim loads no shared object that has thread-local variables. Without them, this file uses a pthread key.
    "cxa_exception_storage.cpp": ["-D__has_feature(name)=0"],
    "libunwind.cpp": ["-fno-exceptions"],
}


def build(folder: Path, scratch: Path) -> None:
    sysroot = libraries.C.get()
    root = sysroot / "src"
    files = [file for pattern in PATTERNS for file in root.glob(pattern) if file.name not in LEFT_OUT]
    objects, commands = [], list[Command]()
    for file in sorted(files, key=lambda file: (-file.stat().st_size, file)):
        source = file.relative_to(root)
        objects.append(scratch / f"{source.parts[0]}_{source.stem}.o")
        commands.append([*compiler(), f"--sysroot={sysroot}", "-DNDEBUG", *FLAGS[source.parts[0]],
                         *FLAGS.get(source.name, []), "-std=c++23" if source.suffix == ".cpp" else "-fexceptions",
                         "-c", source, "-o", objects[-1]])
    run_all("the C++ library", commands, root)
    archive(folder / "libc++.a", objects, scratch)
    for other_name in ("stdc++", "c++abi", "unwind"):
        (folder / f"lib{other_name}.a").write_text("INPUT(-lc++)\n")
