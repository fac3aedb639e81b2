"""Times HVX workloads when built by hexsim-cc --native, beside hexsim and plain C. All three must print the same."""
import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def measure(command: list[Path], runs: int) -> tuple[str, float]:
    """The output, and the least processor time."""
    times = []
    for _ in range(runs):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output = subprocess.check_output(command, text=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return output.strip(), min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("sources", type=Path, nargs="*", default=sorted(ROOT.glob("bench/workloads/hvx_*.c")))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_intermixed_args()
    native = ["--native", "-O3", "-include", "examples/hvx_types.h"]
    ways = {"hexsim": ["-O2", "-ffreestanding"], "native": native, "plain": [*native, "-mno-hvx"]}
    print(f"{'workload':14}{'bytes':>6}{'hexsim s':>10}{'--native s':>12}{'plain C s':>11}  output")
    with tempfile.TemporaryDirectory() as folder:
        for length in (128, 64):
            for source in options.sources:
                results = []
                for way, flags in ways.items():
                    program = Path(folder, way)
                    subprocess.run([options.build / "hexsim-cc", f"-I{ROOT}", f"-mhvx-length={length}b", *flags, source,
                                    "-o", program], check=True)
                    results.append(measure([*[options.build / "hexsim"] * (way == "hexsim"), program], options.runs))
                outputs, times = zip(*results)
                print(f"{source.stem:14}{length:6}{times[0]:10.3f}{times[1]:12.3f}{times[2]:11.3f}  {outputs[0]}")
                if len(set(outputs)) > 1:
                    sys.exit(f"{source}: the outputs differ: {', '.join(outputs)}")


if __name__ == "__main__":
    main()
