"""Which files coverage lists. #line gives each function of one program a file of its own."""
import re
import shutil
import subprocess

import pytest

OWN = ["/home/dsp/fir.c", "/home/dsp/fir_test.c", "/home/dsp/simd/q15.h", "/home/mydsp/lib/libc/shim.c"]
TOOLCHAIN = ["/opt/z/lib/libc/musl/src/env/__libc_start_main.c", "/opt/z/lib/libc/musl/src/stdio/puts.c",
             "/opt/z/lib/compiler_rt/udivmod.zig", "/usr/lib/llvm-22/lib/clang/22/include/hexagon_types.h",
             "/home/u/.cache/hexsim/libcxx-0123456789ab/include/vector", "/usr/include/gtest/gtest.h"]


@pytest.fixture
def program(guest, tmp_path):
    def build(paths):
        functions = "".join(f'#line 1 "{path}"\nint f{n}(void) {{ return 0; }}\n' for n, path in enumerate(paths))
        start = 'void _start(void) { __asm__("r0 = #0; r6 = #94; trap0(#1)"); }'
        (tmp_path / "files.c").write_text(functions + start)
        return shutil.copy(guest(tmp_path / "files.c"), tmp_path / "files.elf")
    return build


@pytest.fixture(params=["hexsim", "hexsim-test"])
def cover(request, build_folder, tmp_path):
    def run(*words):
        (tmp_path / "out").write_text("SF:earlier\n")
        done = subprocess.run([build_folder / request.param, "--coverage=out", *words], cwd=tmp_path, text=True,
                              capture_output=True)
        return done.returncode, set(re.findall("SF:(.*)", (tmp_path / "out").read_text())), done.stderr
    return run


@pytest.mark.parametrize("options, listed", [
    ([], OWN), (["--coverage-include=*"], OWN + TOOLCHAIN), (["--coverage-include=dsp/"], OWN[:3]),
    (["--coverage-include=/home/dsp", "--coverage-exclude=*_test.c", "--coverage-exclude=simd"], OWN[:1]),
    (["--coverage-include=fir.c", "--coverage-include=puts.c"], [OWN[0], TOOLCHAIN[1]]),
    (["--coverage-exclude=dsp"], OWN[3:]),
])
def test_the_files_that_are_listed(cover, program, options, listed):
    assert cover(*options, program(OWN + TOOLCHAIN)) == (0, set(listed), "")


def test_a_pattern_may_start_at_the_working_directory(cover, program, tmp_path):
    here = f"{tmp_path}/src/fir.c"
    assert cover("--coverage-include=./src", program([here, "/home/src/fir.c"]))[:2] == (0, {here})


@pytest.mark.parametrize("options, paths, cause", [([], TOOLCHAIN, "-g"), (["--coverage-include=x"], OWN, "filters")])
def test_when_no_file_is_left_the_earlier_report_stays(cover, program, options, paths, cause):
    status, listed, errors = cover(*options, program(paths))
    assert (status, listed) == (125, {"earlier"}) and cause in errors
