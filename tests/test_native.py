"""hexsim-cc --native, against QEMU's recorded results, plain C, the simulator and clang's own declarations."""
import re
import subprocess

import pytest
from conftest import BUILD, GUESTS, ROOT
from test_builtins import BUILTINS, builtins_source

MORE = [line.split("\t")[:3] for line in (ROOT / "gen/native_builtins.tsv").read_text().splitlines()[1:]]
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


@pytest.mark.parametrize("length", [None, 128])
def test_those_of_later_cores_do_as_when_simulated(build, hexsim, length):
    flags = [*LATEST, "-O1", "-fno-strict-aliasing", "-ffreestanding", builtins_source("later", length, MORE)]
    native = output(build("--native", *flags), 100)
    assert native.count("\n") > 10 and native == hexsim(build(*flags), 100).stdout


def test_those_that_reach_memory(build, hexsim):
    output(build("--native", "-O2", "-fno-strict-aliasing", GUESTS / "memory_builtins.c"))
    flags = [*LATEST, "-O2", "-fno-strict-aliasing", "-ffreestanding", GUESTS / "pointer_builtins.c"]
    native = output(build("--native", *flags))
    assert native.count("\n") > 1000 and native == hexsim(build(*flags)).stdout


def test_results_have_the_types_that_clang_gives_them():
    names = [("__builtin_" if intrinsic == "-" else "__builtin_HEXAGON_") + name
             for name, intrinsic, _ in BUILTINS + MORE if not name.startswith("V6_")]
    source = f"void f(void) {{ {''.join(f'{name}();' for name in names)} }}"
    trees = [cc(*flags, "-mv68", "-fsyntax-only", "-ferror-limit=0", "-Xclang", "-ast-dump", "-xc", "-", input=source)
             for flags in ([], ["--native"])]
    hexagon, native = ({name: type.replace("const", "").strip() for name, type in re.findall(
        r"FunctionDecl.* (__builtin_\w+) '([^(]*)\(", tree.stdout)} for tree in trees)
    assert [hexagon[name] for name in names] == [native[name] for name in names]


@pytest.mark.parametrize("name, flags, length", [
    ("hexsim-cc", ["-xc", "-O2", "-std=c89", "-D_POSIX_C_SOURCE=200112"], 64), ("hexsim-cc", ["-xc"], 128),
    ("hexsim-c++", ["-xc++", "-O0"], 128), ("hexsim-c++", ["-xc++", "-O2", "-std=c++11"], 64)])
def test_c_and_cxx_under_asan(build, name, flags, length):
    program = build("--native", *flags, "-g", "-Wall", "-Wextra", "-fsanitize=address,undefined", "-mv60", "-mhvx",
                    "-G", "0", f"-mhvx-length={length}b", "-", input=KERNEL, name=name)
    assert output(program) == f"7 32767 {length // 4} 7fff0008\n200 {(2**32 - 1)**2 >> 40}\n"
    done = subprocess.run([program, "one byte more"], capture_output=True, text=True)
    assert re.search(r"(?s)heap-buffer-overflow.*WRITE of size.*in twice.*:7:", done.stderr), done.stderr


def test_gdb_steps_over_builtins_and_shows_vectors(build, tmp_path):
    (tmp_path / "kernel.c").write_text(KERNEL)
    commands = ["break twice", "run", "step", "print/x sum[1]", "backtrace"]
    shown = output("gdb", "-nx", "-batch", "-iex=set debuginfod enabled off", *(f"-ex={line}" for line in commands),
                   build("--native", "-g", tmp_path / "kernel.c"))
    assert re.search(r"\$1 = 0x7fff0007\n#0 +twice .*kernel.c:7\n#1 .* main ", shown), shown


def test_usr_is_one_for_all_files_and_follows_fenv(build, tmp_path):
    (tmp_path / "other.c").write_text("int add(int a, int b) { return __builtin_HEXAGON_A2_addsat(a, b); }")
    assert cc("--native", "-c", "other.c", cwd=tmp_path).returncode == 0
    program = build("--native", tmp_path / "other.o", "-xc", "-", input="""#include <fenv.h>
        #include <stdio.h>
        int add(int, int);
        int main(void) {
            fesetround(FE_UPWARD);
            int sum = add(1 << 30, 1 << 30), up = __builtin_HEXAGON_F2_conv_sf2w(1.25f);
            unsigned none = __builtin_HEXAGON_F2_conv_sf2uw(-1);
            printf("%x %d %u %d %x", sum, up, none, !!fetestexcept(FE_INVALID), hexsim_read_usr());
        }""")
    assert output(program) == "7fffffff 2 0 1 c00023"


@pytest.mark.parametrize("flags, words", [([], "the immediate must be from 0 to 31"),
                                          (["-mhvx-length=32b"], "64b or 128b, not 32b")])
def test_mistakes_are_named(flags, words):
    done = cc("--native", *flags, "-fsyntax-only", "-xc", "-",
              input="int f(int x) { return __builtin_HEXAGON_S2_asl_i_r(x, 32); }")
    assert done.returncode == 1 and words in done.stderr
