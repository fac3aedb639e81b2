"""Times the workloads of HVX floating point beside native code. QEMU 10 cannot run them."""
import tempfile
from pathlib import Path

from bench.compare import build_workload, median_seconds, parse_options, workload_flags
from tests.outside.toolchain import ROOT, Command, Toolchain, run, run_main

BOUNDS = {"half_gemm": 4, "qfloat_softmax": 8}
FLOAT_FLAGS = ["-mv73", "-mhvx", "-mhvx-ieee-fp", "-mhvx-qfloat", "-mhvx-length=128b"]


def main() -> int:
    options = parse_options(__doc__, [])
    tools = Toolchain(options.cache)
    print(f"{'workload':16}{'native s':>10}{'hexsim s':>10}{'hexsim/native':>15}")
    for name, bound in BOUNDS.items():
        source = ROOT / f"bench/workloads/later/{name}.c"
        with tempfile.TemporaryDirectory() as folder:
            host, guest = Path(folder, "native"), Path(folder, "guest")
            run([tools.clang, *workload_flags(source, options.scale), "-O3", "-march=native", "-o", host], ROOT)
            build_workload(tools, source, options.scale, 128, guest, *FLOAT_FLAGS)
            commands: list[Command] = [[host], [*options.simulator, guest]]
            native, hexsim = median_seconds(commands, options.runs)
        verdict = "within" if hexsim <= bound * native else "OVER"
        print(f"{name:16}{native:10.4f}{hexsim:10.4f}{hexsim / native:15.2f}  {verdict} {bound}x", flush=True)
    return 0


if __name__ == "__main__":
    run_main(main)
