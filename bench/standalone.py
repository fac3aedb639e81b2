"""Times each workload as a Linux program and as a standalone one, whose MMU is on. Times are medians."""
import argparse
import shlex
import statistics
import tempfile
from pathlib import Path

from bench.compare import build_workload, median_seconds
from tests.outside.toolchain import ROOT, Command, Toolchain, run_main

RUNTIMES: dict[str, list[str]] = {"linux": [], "standalone": [f"--config={ROOT}/examples/standalone/clang.cfg"]}


def workload_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--simulator", type=shlex.split, required=True, help="hexsim and its options")
    parser.add_argument("--cache", type=Path, required=True, help="the folder for outside tools and programs")
    parser.add_argument("--scale", type=int, default=100, help="percent of the usual work")
    parser.add_argument("--runs", type=int, default=3)
    return parser


def main() -> int:
    options = workload_parser(__doc__).parse_args()
    tools, ratios = Toolchain(options.cache), []
    print(f"{'workload':16}{'Linux s':>10}{'standalone s':>14}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(ROOT.glob("bench/workloads/*.c")):
            commands: list[Command] = []
            for name, flags in RUNTIMES.items():
                build_workload(tools, source, options.scale, 128, Path(folder, name), *flags)
                commands.append([*options.simulator, "--hvx-length=128", Path(folder, name)])
            linux, standalone = median_seconds(commands, options.runs)
            ratios.append(standalone / linux)
            print(f"{source.stem:16}{linux:10.4f}{standalone:14.4f}{ratios[-1]:8.2f}", flush=True)
    print(f"  standalone, geometric mean: {statistics.geometric_mean(ratios):.2f}x the time (most {max(ratios):.2f}x)")
    return 0


if __name__ == "__main__":
    run_main(main)
