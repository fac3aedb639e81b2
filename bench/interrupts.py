"""Times standalone workloads with a timer interrupt every 10,000 packets, and without. Times are medians."""
import statistics
import tempfile
from pathlib import Path

from bench.compare import build_workload, median_seconds
from bench.standalone import RUNTIMES, workload_parser
from tests.outside.toolchain import ROOT, Command, Toolchain, run_main

PERIOD = 192  # ticks of 19.2 MHz, at a packet in a nanosecond
VARIANTS = {"none": (0, 0), "monitor": (PERIOD, 0), "user": (PERIOD, 1)}


def main() -> int:
    parser = workload_parser(__doc__)
    parser.add_argument("workloads", nargs="?", default="*", help="a pattern for their names")
    options = parser.parse_args()
    tools, ratios = Toolchain(options.cache), []
    print(f"{'workload':18}{'without s':>10}{'in monitor mode':>17}{'in user mode':>14}")
    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(ROOT.glob(f"bench/workloads/{options.workloads}.c")):
            commands: list[Command] = []
            for name, (period, in_user_mode) in VARIANTS.items():
                build_workload(tools, source, options.scale, 128, Path(folder, name), *RUNTIMES["standalone"],
                               "bench/ticker.c", "-Wl,--wrap=main", f"-DPERIOD={period}",
                               f"-DIN_USER_MODE={in_user_mode}")
                commands.append([*options.simulator, "--hvx-length=128", Path(folder, name)])
            without, monitor, user = median_seconds(commands, options.runs)
            ratios.append((monitor / without, user / without))
            print(f"{source.stem:18}{without:10.4f}{ratios[-1][0]:16.2f}x{ratios[-1][1]:13.2f}x", flush=True)
    monitor, user = map(statistics.geometric_mean, zip(*ratios))
    print(f"{'geometric mean':28}{monitor:16.2f}x{user:13.2f}x")
    return 0


if __name__ == "__main__":
    run_main(main)
