"""hexsim-cc --native with gdb, without optimisation, for later cores, and against clang's own declarations."""
import re

import pytest
import test_native
from conftest import ROOT
from test_builtins import BUILTINS, builtins_source
from test_native import KERNEL, cc, check_under_asan, output

MORE = [line.split("\t")[:3] for line in (ROOT / "gen/native_builtins.tsv").read_text().splitlines()[1:]]
build = test_native.build


@pytest.mark.parametrize("core, length", [("v71t", None), ("v75", 128), ("v81", 128)])
def test_those_of_later_cores_do_as_when_simulated(build, hexsim, build_folder, core, length):
    late = re.findall(r"(?m)^(\w+).*since=0x(?:79|81)", (build_folder / "gen/rows.txt").read_text())
    rows = [row for row in MORE if row[0] not in late or core == "v81"]
    flags = [f"-m{core}", *["-mhvx-ieee-fp"] * bool(length), "-O1", "-fno-strict-aliasing", "-ffreestanding",
             builtins_source("later", length, rows)]
    native = output(build("--native", *flags), 100)
    assert native.count("\n") > 10 and native == hexsim(build(*flags), 100).stdout


@pytest.mark.parametrize("core, bits", [("v75", "3f800001"), ("v79", "3f800000")])
def test_qfloat_follows_the_core_from_one_builtin_to_the_next(build, tmp_path, core, bits):
    """1 + 0 is exact only by V79's extension bits, which must last while the value is in use."""
    (tmp_path / "one.c").write_text("""
        #include <hexagon_types.h>
        #include <hvx_hexagon_protos.h>
        #include <stdio.h>
        int main(void) {
            HVX_Vector one = Q6_Vqf32_vadd_VsfVsf(Q6_V_vsplat_R(0x3f800000), Q6_V_vzero());
            volatile HVX_Vector other;
            for (int i = 0; i < 1000; i++) other = Q6_Vqf32_vadd_Vqf32Vsf(one, Q6_V_vsplat_R(0x40000000 + 8 * i));
            printf("%x", Q6_Vsf_equals_Vqf32(one)[0]);
        }""")
    assert output(build("--native", f"-m{core}", "-O1", tmp_path / "one.c")) == bits


def test_results_have_the_types_that_clang_gives_them():
    names = [("__builtin_" if intrinsic == "-" else "__builtin_HEXAGON_") + name
             for name, intrinsic, _ in BUILTINS + MORE if not name.startswith("V6_")]
    source = f"void f(void) {{ {''.join(f'{name}();' for name in names)} }}"
    trees = [cc(*flags, "-mv71t", "-fsyntax-only", "-ferror-limit=0", "-Xclang", "-ast-dump", "-xc", "-", input=source)
             for flags in ([], ["--native"])]
    hexagon, native = ({name: type.replace("const", "").strip() for name, type in re.findall(
        r"FunctionDecl.* (__builtin_\w+) '([^(]*)\(", tree.stdout)} for tree in trees)
    assert [hexagon[name] for name in names] == [native[name] for name in names]


@pytest.mark.parametrize("name, flags, length", [
    ("hexsim-cc", ["-xc", "-O2", "-std=c89", "-D_POSIX_C_SOURCE=200112"], 64), ("hexsim-cc", ["-xc"], 128),
    ("hexsim-c++", ["-xc++", "-O0"], 128)])
def test_c_and_cxx_under_asan(build, name, flags, length):
    check_under_asan(build, name, flags, length)


def test_gdb_steps_over_builtins_and_shows_vectors(build, tmp_path):
    (tmp_path / "kernel.c").write_text(KERNEL)
    commands = ["break twice", "run", "step", "print/x sum[1]", "backtrace"]
    shown = output("gdb", "-nx", "-batch", "-iex=set debuginfod enabled off", *(f"-ex={line}" for line in commands),
                   build("--native", "-g", tmp_path / "kernel.c"))
    assert re.search(r"\$1 = 0x7fff0007\n#0 +twice .*kernel.c:7\n#1 .* main ", shown), shown


def test_usr_is_one_for_all_files_and_follows_fenv(build, tmp_path):
    (tmp_path / "other.c").write_text("int add(int a, int b) { return __builtin_HEXAGON_A2_addsat(a, b); }")
    for step in (["-E", "other.c", "-o", "other.i"], ["-c", "other.i"]):
        assert cc("--native", *step, cwd=tmp_path).returncode == 0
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
