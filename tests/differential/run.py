"""Runs programs of random packets on hexsim and on QEMU, and names the packets whose results differ."""
import argparse
import shlex
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from tests.outside.toolchain import Toolchain, run, run_main

DRIVER = Path(__file__).resolve().with_name("driver.s")
CONTROL = "sa0 lc0 sa1 lc1 p3:0 c5 m0 m1 usr pc ugp gp cs0 cs1".split()
SCALARS = ["landing", "flags", *(f"r{n}" for n in range(32)), *CONTROL]
VECTORS = [*(f"v{n}" for n in range(32)), *(f"q{n}" for n in range(4))]
RECORD_BYTES, VECTOR_BYTES, DATA, DATA_BYTES, LINE_BYTES = 256, 128, 0x20000000, 8192, 32
HAS_VECTORS, HAS_DATA = 1, 2

State = dict[str, int | bytes]


def states(output: bytes, with_data: bool = True) -> Iterator[State]:
    """Splits a stream of the records that driver.s describes."""
    stream = BytesIO(output)
    while len(record := stream.read(RECORD_BYTES)) == RECORD_BYTES:
        words = struct.unpack_from(f"<{len(SCALARS)}I", record)
        state: State = dict(zip(SCALARS, words))
        if words[1] & HAS_VECTORS:
            state |= {name: stream.read(VECTOR_BYTES) for name in VECTORS}
        if words[1] & HAS_DATA and with_data:
            state["data"] = stream.read(DATA_BYTES)
        yield state


def show(value: int | bytes) -> str:
    return f"{value:#010x}" if isinstance(value, int) else value.hex()


def describe(name: str, ours: int | bytes, theirs: int | bytes) -> str:
    if isinstance(ours, bytes) and isinstance(theirs, bytes):
        at = next(at for at in range(0, len(ours), LINE_BYTES) if ours[at:][:LINE_BYTES] != theirs[at:][:LINE_BYTES])
        name = f"memory at {DATA + at:#x}" if name == "data" else f"{name} from byte {at}"
        ours, theirs = ours[at:][:LINE_BYTES], theirs[at:][:LINE_BYTES]
    return f"  {name}: hexsim {show(ours)}, QEMU {show(theirs)}"


def inputs(packet: str, state: State) -> str:
    named = set("".join(c if c.isalnum() else " " for c in packet).split())
    named |= {f"r{word}" for word in named if word.isdigit()} | {"usr", "p3:0"}
    return "  before: " + " ".join(f"{name}={show(state[name])}" for name in SCALARS if name in named)


def build(options: argparse.Namespace, core: str, seed: int, folder: Path) -> list[str]:
    """Leaves the program in the folder, and returns the text of its packets."""
    packets = run([options.generator.resolve(), core, str(seed), str(options.copies)], folder)
    run([options.tools.clang, "--target=hexagon-unknown-linux-musl", f"-mcpu=hexagonv{core}", "-mhvx",
         "-nostdlib", "-static", "-fuse-ld=lld", "-Qunused-arguments", "-Wl,-Ttext=0x10000000",
         f"-Wl,--section-start=.arena={DATA:#x}", DRIVER, "-o", "program"], folder)
    return packets.splitlines()


def differences(options: argparse.Namespace, packets: list[str], folder: Path) -> Iterator[str]:
    commands = {"hexsim": [*shlex.split(options.simulator), "--hvx-length=128"], "QEMU": [options.tools.qemu]}
    runs = {name: subprocess.run([*command, folder / "program"], capture_output=True)
            for name, command in commands.items()}
    results = {name: states(done.stdout) for name, done in runs.items()}
    for packet, before in zip(packets, states((folder / "records.bin").read_bytes(), with_data=False), strict=True):
        ours, theirs = next(results["hexsim"], None), next(results["QEMU"], None)
        if ours is None or theirs is None:
            name = "hexsim" if ours is None else "QEMU"
            yield (f"{packet}\n{inputs(packet, before)}\n  {name} stopped here with status {runs[name].returncode}: "
                   + runs[name].stderr.decode(errors="replace")[:500])
            return
        if ours != theirs:
            details = [describe(name, ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]]
            yield "\n".join([packet, inputs(packet, before), *details])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generator", type=Path, required=True, help="the built tests/tools/random_program.c")
    parser.add_argument("--simulator", required=True, help="hexsim, with any options")
    parser.add_argument("--cache", type=lambda cache: Toolchain(Path(cache)), dest="tools", required=True,
                        help="where QEMU is kept")
    parser.add_argument("--cores", nargs="+", default=["60", "73"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--copies", type=int, default=6, help="cases for each row, in each program")
    parser.add_argument("--show", type=int, default=1, help="how many of a program's differences to print")
    options = parser.parse_args()
    failed = False
    for core in options.cores:
        for seed in options.seeds:
            with tempfile.TemporaryDirectory() as folder:
                packets = build(options, core, seed, Path(folder))
                found = list(differences(options, packets, Path(folder)))
            print(f"v{core}, seed {seed}: {len(found)} of {len(packets)} packets differ", *found[:options.show],
                  sep="\n", flush=True)
            failed |= bool(found)
    return failed


if __name__ == "__main__":
    run_main(main)
