"""What the debugger costs: `continue` beside a plain run, and steps back after a billion packets."""
import argparse
import itertools
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKETS = 10**9
LONG_SCALE = 20000  # at which every workload runs more than that many
STEPS_BACK = 20


def build(compiler: list[str], source: Path, scale: int, folder: Path) -> Path:
    vectors = ["-fvectorize"] if source.stem.startswith("hvx") else []
    subprocess.run([*compiler, "-mhvx-length=128b", *vectors, f"-DSCALE={scale}LL", source, "-o", folder / source.stem],
                   check=True)
    return folder / source.stem


def seconds(command: list[str], script: str, processor_time: bool) -> float:
    def now() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime if processor_time else time.perf_counter()
    start = now()
    output = subprocess.check_output(command, input=script, text=True)
    if script and "exited with status 0" not in output:
        sys.exit(f"{command[-1]} did not run to its end:\n{output}")
    return now() - start


def continuing(hexsim: list[str], program: Path, options: argparse.Namespace) -> tuple[float, float]:
    """Both breakpoints lie behind the program by the time it is continued."""
    script = "break _start\nbreak main\ncontinue\ncontinue\n"
    plain, debugged = zip(*[(seconds([*hexsim, str(program)], "", options.processor_time),
                             seconds([*hexsim, "--debug", str(program)], script, options.processor_time))
                            for _ in range(options.runs)])
    return statistics.median(plain), statistics.median(debugged)


def going_back(hexsim: list[str], program: Path) -> tuple[float, float]:
    """Gives the slowest of several steps back in milliseconds, and the history's megabytes."""
    with subprocess.Popen([*hexsim, "--debug", program], text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as debugger:
        def ask(command: str) -> str:
            assert debugger.stdin and debugger.stdout
            print(command, "echo done", sep="\n", file=debugger.stdin, flush=True)
            return "".join(itertools.takewhile("done\n".__ne__, debugger.stdout))

        if f"Packet {PACKETS}," not in ask(f"goto {PACKETS}"):
            sys.exit(f"{program.name} ends before packet {PACKETS}")
        megabytes = float(re.findall(r"It takes ([\d.]+) MB", ask("info history"))[0])
        slowest = 0.0
        for step in range(1, STEPS_BACK + 1):
            start = time.perf_counter()
            if f"Packet {PACKETS - step}," not in ask("reverse-stepi"):
                sys.exit(f"{program.name} did not go back one packet")
            slowest = max(slowest, time.perf_counter() - start)
    return 1000 * slowest, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulator", required=True)
    parser.add_argument("--compiler", type=str.split, required=True, help="builds a freestanding guest")
    parser.add_argument("--match", default="", metavar="TEXT", help="only the workloads whose names contain this")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--processor-time", action="store_true", help="for `continue`, on a busy machine")
    options = parser.parse_args()
    hexsim = [options.simulator, "--hvx-length=128"]
    print(f"{'workload':16}{'plain s':>9}{'continue s':>12}{'ratio':>7}{'reverse-stepi ms':>18}{'history MB':>12}")
    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(ROOT.glob("bench/workloads/*.c")):
            if options.match not in source.stem:
                continue
            plain, debugged = continuing(hexsim, build(options.compiler, source, 100, Path(folder)), options)
            milliseconds, megabytes = going_back(hexsim, build(options.compiler, source, LONG_SCALE, Path(folder)))
            print(f"{source.stem:16}{plain:9.3f}{debugged:12.3f}{debugged / plain:7.2f}{milliseconds:18.1f}"
                  f"{megabytes:12.1f}", flush=True)


if __name__ == "__main__":
    main()
