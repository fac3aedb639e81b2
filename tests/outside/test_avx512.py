"""make test-avx512: runs the code that needs AVX-512 under Bochs, for hosts that lack it. Each test boots it anew."""
import os
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, GUEST_CC, ROOT

from tests.outside.bochs import run_commands
from tests.test_builtins import builtins_program

HEXSIM = "./hexsim --host-level=avx512"
LENGTHS = [64, 128]


@pytest.fixture
def check():
    """check(files, outputs) runs each command among the keys of outputs, which must succeed and print its value."""
    def run(files, outputs):
        results = run_commands(Path(os.environ["OUTSIDE_CACHE"]), {"hexsim": BUILD / "hexsim", **files}, [*outputs])
        for (command, expected), (status, printed) in zip(outputs.items(), results, strict=True):
            assert status == 0, f"{command}\n{printed}"
            assert expected is None or printed.splitlines() == expected.splitlines(), command
    return run


def test_random_packets(check):
    seed = os.environ.get("RANDOM_SEED", "1")
    check({"packets": BUILD / "tests/unit/test_random_packets"},
          {f"RANDOM_SEED={seed} CK_DEFAULT_TIMEOUT=0 ./packets --avx512": None})


def test_builtins(check, guest):
    files = {f"builtins-hvx{length}": builtins_program(guest, f"builtins-hvx{length}", length) for length in LENGTHS}
    check(files, {f"{HEXSIM} --engine=jit {name} 400": (ROOT / f"tests/recorded/{name}.txt").read_text()
                  for name in files})


def test_stretches_whose_guesses_go_wrong(check, guest):
    files = {f"stretches{length}": guest("stretches.c", hvx=length) for length in LENGTHS}
    check(files, {f"{HEXSIM} {options} {name} {case}": "" for name in files
                  for options in ("--engine=auto", "--engine=jit")
                  for case in ("aligned", "unaligned", "mirrored", "load", "scalar", "vector")})


def test_workloads_print_what_they_do_on_the_host(check, guest, tmp_path):
    files, outputs = {}, {}
    for source in sorted(ROOT.glob("bench/workloads/hvx_*.c")):
        subprocess.run([GUEST_CC, "-O1", "-DSCALE=1", f"-I{ROOT}", source, "-o", tmp_path / "native"], check=True)
        expected = subprocess.check_output([tmp_path / "native"], text=True)
        for length in LENGTHS:
            files[f"{source.stem}{length}"] = guest(source, "-DSCALE=1", "-fvectorize", hvx=length)
            outputs |= {f"{HEXSIM} --engine={engine} {source.stem}{length}": expected for engine in ("auto", "jit")}
    check(files, outputs)
