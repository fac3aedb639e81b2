"""Times hexsim beside QEMU 10 and native code. Times are median processor times of whole processes, run in turn."""
import argparse
import re
import resource
import shlex
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.outside.case import build
from tests.outside.suites import SUITES
from tests.outside.toolchain import ROOT, Command, Toolchain, run, run_main

GROUPS = ["scalar", "embedded", "hvx", "flat", "startup"]
# The amounts of work for which QEMU takes about 0.1 s, 1 s and 10 s.
FLAT_SIZES = {"lua": (2, 90, 1000), "duktape": (1, 180, 2100), "jpeg": (11, 135, 1400)}
QEMU_HVX_LENGTH = 128
STARTUP_RUNS = 200


@dataclass(frozen=True)
class Race:
    """One job, as each contestant is given it."""
    name: str
    native: Command
    on_hexsim: Command
    on_qemu: Command
    runs: int


def workload_flags(source: Path, scale: int) -> list[str]:
    return ["-ffp-contract=off", f"-I{ROOT}", f"-DSCALE={scale}", str(source)]


def build_workload(tools: Toolchain, source: Path, scale: int, hvx_length: int, output: Path, *flags: str) -> None:
    vectors = ["-mhvx", f"-mhvx-length={hvx_length}b", "-fvectorize"] if source.name.startswith("hvx") else []
    run([*tools.hexagon_clang, *workload_flags(source, scale), *vectors, *flags, "-O2", "-g", "-G0", "-fno-pic",
         "-ffreestanding", "-nostdlib", "-static", "-fuse-ld=lld", "-o", output], ROOT)


def workloads(tools: Toolchain, options: argparse.Namespace, group: str, folder: Path) -> Iterator[Race]:
    for source in sorted(ROOT.glob(f"bench/workloads/{group}_*.c")):
        scalar = [] if group == "hvx" else ["-fno-vectorize", "-fno-slp-vectorize"]  # as the guest has no vectors
        run([tools.clang, *workload_flags(source, options.scale), "-O3", f"-march={options.twin_arch}", *scalar,
             "-o", "native"], folder)
        for length in {options.hvx_length, QEMU_HVX_LENGTH}:
            build_workload(tools, source, options.scale, length, folder / f"guest{length}")
        yield Race(source.stem, [folder / "native"], [folder / f"guest{options.hvx_length}"],
                   [folder / f"guest{QEMU_HVX_LENGTH}"], options.runs)


def musl_race(tools: Toolchain, suite: str, runs: int, *size: str) -> Race:
    case = next(SUITES[suite](tools))
    folder, arguments = build(tools, case), [*case.arguments[:-1], *size]
    guest = [folder / "program", *arguments]
    return Race(" ".join([suite, *size]), [folder / "native", *arguments], guest, guest, runs)


def races(tools: Toolchain, options: argparse.Namespace, group: str) -> Iterator[Race]:
    if group == "startup":
        yield musl_race(tools, "hello", STARTUP_RUNS)
    elif group == "flat":
        for suite, sizes in FLAT_SIZES.items():
            yield from (musl_race(tools, suite, options.runs, str(size)) for size in sizes)
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield from workloads(tools, options, group, Path(folder))


def children_seconds() -> float:
    """All threads count, since a busy machine has no idle core."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def median_seconds(commands: list[Command], runs: int) -> list[float]:
    """Every run must succeed and print the same, apart from hexsim's own notes."""
    seconds: list[list[float]] = [[] for _ in commands]
    outputs = set()
    for _ in range(runs):
        for command, times in zip(commands, seconds):
            start = children_seconds()
            output = run(command, ROOT)
            times.append(children_seconds() - start)
            outputs.add(re.sub(r"(?m)^hexsim: .*\n", "", output))
            if len(outputs) > 1:
                sys.exit(f"{shlex.join(map(str, command))} prints another result than the host: {outputs}")
    return [statistics.median(times) for times in seconds]


def peak_megabytes(tools: Toolchain, command: Command) -> float:
    # A child's peak starts from its parent's size, so the parent must be smaller than Python.
    report = run([tools.debian("time") / "usr/bin/time", "--format=%M", *command], ROOT)
    return int(report.splitlines()[-1]) / 1024


def report_group(tools: Toolchain, options: argparse.Namespace, group: str) -> None:
    slowdowns, speedups = [], []
    for race in races(tools, options, group):
        on_hexsim = [*options.simulator, f"--hvx-length={options.hvx_length}", *race.on_hexsim]
        on_qemu: list[Command] = [[tools.qemu, *race.on_qemu]] if options.qemu else []
        if options.match not in race.name:
            continue
        peak = peak_megabytes(tools, on_hexsim)
        native, hexsim, *qemu = median_seconds([race.native, on_hexsim, *on_qemu], race.runs)
        slowdowns.append(hexsim / native)
        row = f"{race.name:16}{native:10.4f}{hexsim:10.4f}{peak:11.1f}{slowdowns[-1]:15.2f}"
        if qemu:
            speedups.append(qemu[0] / hexsim)
            row += f"{qemu[0]:10.4f}{speedups[-1]:13.2f}"
        print(row, flush=True)
        if group == "startup" and qemu:
            print(f"  QEMU's peak is {peak_megabytes(tools, on_qemu[0]):.1f} MB")
    if len(slowdowns) > 1:
        summary = f"  {group}, geometric mean: {statistics.geometric_mean(slowdowns):.2f}x native time"
        if speedups:
            summary += f", {statistics.geometric_mean(speedups):.2f}x QEMU's speed (least {min(speedups):.2f}x)"
        print(summary)


def parse_options(description: str | None, groups: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--simulator", type=shlex.split, required=True, help="hexsim and its options")
    parser.add_argument("--cache", type=Path, required=True, help="the folder for outside tools and programs")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=groups)
    parser.add_argument("--match", default="", metavar="TEXT", help="only the rows whose names contain this")
    parser.add_argument("--hvx-length", type=int, choices=[64, 128], default=128, help="QEMU always runs 128")
    parser.add_argument("--scale", type=int, default=100, help="percent of the usual work, for the workloads")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--qemu", action=argparse.BooleanOptionalAction, default=True)
    parser.set_defaults(twin_arch="native")
    return parser.parse_args()


def main() -> int:
    options = parse_options(__doc__, GROUPS)
    tools = Toolchain(options.cache)
    print(f"{'workload':16}{'native s':>10}{'hexsim s':>10}{'hexsim MB':>11}{'hexsim/native':>15}"
          + (f"{'QEMU s':>10}{'QEMU/hexsim':>13}" if options.qemu else ""))
    for group in options.groups:
        report_group(tools, options, group)
    return 0


if __name__ == "__main__":
    run_main(main)
