"""Checks that hexsim lists all of musl and of the compiler's runtime as llvm-objdump does, and refuses no packet."""
import argparse
import tempfile
from pathlib import Path

from tests.listings import compare_listings
from tests.outside.toolchain import ROOT, Toolchain, run, run_main

FEWEST_WORDS = 50_000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulator", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    arguments = parser.parse_args()
    tools = Toolchain(arguments.cache)
    objdump = tools.llvm_tool("llvm-objdump")
    compile_hello, link = tools.musl_program([ROOT / "tests/outside/programs/hello.c"], "-O2")
    keep_all = ["--whole-archive", "--allow-multiple-definition", "--unresolved-symbols=ignore-all"]
    with tempfile.TemporaryDirectory() as folder:
        run(compile_hello, Path(folder))
        run([link[0], *keep_all, *link[1:], "--no-gc-sections"], Path(folder))
        words, differences = compare_listings(arguments.simulator.resolve(), objdump, Path(folder, "program"), "v60")
    print(f"disassembly: {len(differences)} of {words} words differ", *differences[:20], sep="\n")
    return 1 if differences or words < FEWEST_WORDS else 0


if __name__ == "__main__":
    run_main(main)
