"""Times hexsim-test on folders of small tests, beside `xargs -P2 qemu-hexagon`."""
import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from bench.compare import peak_megabytes
from tests.outside.case import build
from tests.outside.suites import SUITES
from tests.outside.toolchain import ROOT, Command, Toolchain, run, run_main

SIZES = [1000, 10000]
JOBS = 2


def seconds(command: Command, runs: int) -> tuple[float, float]:
    """The medians of real time and of processor time."""
    real, processor = [], []
    for _ in range(runs):
        start, before = time.perf_counter(), os.times()
        run(command, ROOT)
        real.append(time.perf_counter() - start)
        after = os.times()
        processor.append(after.children_user + after.children_system - before.children_user - before.children_system)
    return statistics.median(real), statistics.median(processor)


def make_suite(program: Path, folder: Path, size: int) -> Path:
    """Gives the file that lists its tests."""
    tests = [folder / f"group{number // 100}/test{number}.elf" for number in range(size)]
    for test in tests:
        test.parent.mkdir(parents=True, exist_ok=True)
        os.link(program, test)
    (folder / "list").write_text("".join(f"{test}\0" for test in tests))
    return folder / "list"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runner", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="the folder for outside tools and programs")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    tools = Toolchain(options.cache)
    print(f"{'tests':>6}{'hexsim-test s':>15}{'CPU s':>8}{'peak MB':>9}"
          f"{'QEMU s':>9}{'CPU s':>8}{'QEMU/hexsim-test':>18}")
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(shutil.copy(build(tools, next(SUITES["hello"](tools))) / "program", scratch))
        for size in SIZES:
            listing = make_suite(program, Path(scratch, str(size)), size)
            runner = [options.runner.resolve(), f"-j{JOBS}", f"--junit={scratch}/report.xml", listing.parent]
            ours, processor = seconds(runner, options.runs)
            row = f"{size:6}{ours:15.3f}{processor:8.2f}{peak_megabytes(tools, runner):9.1f}"
            if size == SIZES[0]:
                xargs: Command = ["xargs", "-0", "-a", listing, f"-P{JOBS}", "-n1", tools.qemu]
                qemu, processor = seconds(xargs, options.runs)
                row += f"{qemu:9.3f}{processor:8.2f}{qemu / ours:18.2f}"
            print(row, flush=True)
    return 0


if __name__ == "__main__":
    run_main(main)
