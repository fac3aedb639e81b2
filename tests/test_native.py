"""hexsim-cc --native, against QEMU's recorded results, plain C and the simulator. tests/toolchain has slower tests."""
import re
import subprocess

import pytest
from conftest import BUILD, GUESTS, ROOT
from test_builtins import builtins_source

LATEST = ["-mv68", "-mhvx=v66"]
KERNEL = """#include <hexagon_types.h>
    #include <stdio.h>
    #include <stdlib.h>
    int load, half, Vector; /* names that the semantic functions have too */
    __attribute__((noinline)) void twice(short *out, int bytes) {
        HVX_Vector sum = Q6_Vh_vadd_VhVh_sat(Q6_V_vsplat_R(0x40000003), Q6_V_vsplat_R(0x40000004));
        Q6_vmem_QRIV(Q6_Q_vsetq_R(bytes), out, sum);
        printf("%d %d %d %x\\n", out[0], out[1], (int)(sizeof sum / sizeof sum[0]), (int)(sum + 1)[1]);
    }
    int main(int argc, char **argv) {
        void *out = 0;
        char c = (char)200;
        if (posix_memalign(&out, 128, 6) || argv[argc]) return 1;
        twice((short *)out, 5 + argc);
        printf("%d %d\\n", c, (int)(Q6_P_mpyu_RR(-1, -1) >> 40));
        free(out);
        return 0;
    }
"""


def cc(*arguments, name="hexsim-cc", **options):
    return subprocess.run([BUILD / name, f"-I{ROOT}", *map(str, arguments)], text=True, capture_output=True, **options)


@pytest.fixture
def build(tmp_path):
    def build(*arguments, **options):
        done = cc(*arguments, "-o", tmp_path / "program", **options)
        assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
        return tmp_path / "program"
    return build


def output(*command):
    return subprocess.check_output(list(map(str, command)), text=True)


@pytest.mark.parametrize("length", [None, 64, 128])
def test_every_builtin_gives_the_recorded_results(build, length):
    name = f"builtins-hvx{length}" if length else "builtins-scalar"
    program = build("--native", "-O1", "-fno-strict-aliasing", f"-mhvx-length={length}b" if length else "-mno-hvx",
                    builtins_source(name, length))
    assert output(program, 400).split() == (ROOT / f"tests/recorded/{name}.txt").read_text().split()


def test_those_that_reach_memory(build, hexsim):
    output(build("--native", "-O2", "-fno-strict-aliasing", GUESTS / "memory_builtins.c"))
    flags = [*LATEST, "-O2", "-fno-strict-aliasing", "-ffreestanding", GUESTS / "pointer_builtins.c"]
    native = output(build("--native", *flags))
    assert native.count("\n") > 1000 and native == hexsim(build(*flags)).stdout


@pytest.mark.parametrize("flags, words", [([], "the immediate must be from 0 to 31"),
                                          (["-mhvx-length=32b"], "64b or 128b, not 32b")])
def test_mistakes_are_named(flags, words):
    done = cc("--native", *flags, "-fsyntax-only", "-xc", "-",
              input="int f(int x) { return __builtin_HEXAGON_S2_asl_i_r(x, 32); }")
    assert done.returncode == 1 and words in done.stderr


def check_under_asan(build, name, flags, length):
    program = build("--native", *flags, "-g", "-Wall", "-Wextra", "-fsanitize=address,undefined", "-mv60", "-mhvx",
                    "-G", "0", f"-mhvx-length={length}b", "-", input=KERNEL, name=name)
    assert output(program) == f"7 32767 {length // 4} 7fff0008\n200 {(2**32 - 1)**2 >> 40}\n"
    done = subprocess.run([program, "one byte more"], capture_output=True, text=True)
    assert re.search(r"(?s)heap-buffer-overflow.*WRITE of size.*in twice.*:7:", done.stderr), done.stderr


def test_cxx_under_asan(build):
    check_under_asan(build, "hexsim-c++", ["-xc++", "-O2", "-std=c++11"], 64)
