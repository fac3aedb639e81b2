"""The CMake toolchain file, on small projects."""
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

# It prints the core for which it was compiled, and whether the simulator's vectors are short or long.
LENGTH = """#include "examples/freestanding.h"
static volatile char bytes[256] __attribute__((aligned(128)));
int main(void) {
    __asm__ volatile("v0 = vsplat(%1); vmem(%0+#0) = v0" : : "r"(bytes), "r"(-1) : "v0", "memory");
    char text[] = {'v', '0' + __HEXAGON_ARCH__ / 10, '0' + __HEXAGON_ARCH__ % 10, bytes[64] ? 'L' : 'S', '\\n'};
    write(1, text, sizeof text);
    return !bytes[__HVX_LENGTH__ - 1] || bytes[__HVX_LENGTH__];
}
"""


class Project:
    def __init__(self, folder, simulator):
        self.source, self.build, self.simulator = folder / "the source", folder / "the build", simulator
        self.source.mkdir()
        self.checkout = folder / "the checkout"
        self.checkout.symlink_to(ROOT)

    def write(self, text, program=LENGTH):
        (self.source / "main.c").write_text(program)
        (self.source / "CMakeLists.txt").write_text(
            f'cmake_minimum_required(VERSION 3.17)\nproject(p C)\nenable_testing()\ninclude_directories("{ROOT}")\n'
            f"add_executable(main main.c)\nadd_test(NAME main COMMAND main)\n{text}\n")

    def test(self, *definitions):
        """Configures, builds and tests. Gives whether all went well, and the log with its lines joined."""
        log = ""
        for command in (["cmake", "-S", self.source, "-B", self.build, f"-DHEXSIM_EXECUTABLE={self.simulator}",
                         f"-DCMAKE_TOOLCHAIN_FILE={self.checkout}/packaging/toolchain.cmake", *definitions],
                        ["cmake", "--build", self.build], ["ctest", "--verbose", "--test-dir", self.build]):
            done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"MAKEFLAGS": ""})
            log += " ".join((done.stdout + done.stderr).split())
            if done.returncode:
                return False, log
        return True, log


@pytest.fixture
def project(tmp_path, build_folder):
    return Project(tmp_path, build_folder / "hexsim")


def test_new_settings_reach_the_compiler_and_the_simulator(project):
    project.write("")
    for definition, expected in {"HEXSIM_HVX_LENGTH=64": "v60S", "HEXSIM_HVX_LENGTH=128": "v60L",
                                 "HEXSIM_ARCH=v66": "v66L", "CMAKE_C_FLAGS=-O2": "v66L",
                                 "CMAKE_C_FLAGS=-mcpu=hexagonv68": "v68L"}.items():
        passed, log = project.test(f"-D{definition}")
        assert passed and f"1: {expected} " in log, log
    passed, log = project.test("-DHEXSIM_OS=standalone")
    assert not passed and "use a new one for standalone" in log


def test_a_project_that_replaces_all_flags_keeps_the_length(project):
    project.write('set(CMAKE_C_FLAGS -O1)\nset_target_properties(main PROPERTIES COMPILE_OPTIONS "-mhvx")')
    passed, log = project.test()
    assert passed and "1: v60L " in log, log
    subprocess.run(["cmake", "--build", project.build, "--target", "main.i"], check=True)
    assert "!bytes[128 - 1]" in (project.build / "CMakeFiles/main.dir/main.c.i").read_text()


@pytest.mark.parametrize("text, definition, advice", [
    ("", "CMAKE_C_FLAGS=-mhvx-length=64b", "Set HEXSIM_HVX_LENGTH"),
    ("target_compile_options(main PRIVATE -mhvx-length=64b)", "HEXSIM_HVX_LENGTH=128", "Set HEXSIM_HVX_LENGTH"),
    ("target_compile_options(main PRIVATE -mhvx)", "HEXSIM_HVX_LENGTH=OFF", "Set HEXSIM_HVX_LENGTH"),
    ("", "HEXSIM_OPTIONS=--hvx-length;64", "set HEXSIM_HVX_LENGTH"),
    ("", "HEXSIM_OPTIONS=--arch=v66", "set HEXSIM_ARCH"),
])
def test_two_lengths_or_cores_are_refused(project, text, definition, advice):
    project.write(text)
    passed, log = project.test(f"-D{definition}")
    assert not passed and advice in log and "Test project" not in log


def test_checks_link_and_tests_run_for_bare_metal(project):
    project.write("""
        include(CheckFunctionExists)
        check_function_exists(malloc MALLOC)
        check_function_exists(nonsense NONSENSE)""", """#include <stdio.h>
        int main(void) { int thread; __asm__("%0 = htid" : "=r"(thread)); printf("thread %.1f\\n", thread + 0.5); }""")
    passed, log = project.test("-DHEXSIM_OS=standalone")
    assert passed and "malloc - found" in log and "nonsense - not found" in log and "1: thread 0.5" in log, log


def test_checks_and_searches_are_about_the_target(project, tmp_path):
    (tmp_path / "own/include").mkdir(parents=True)
    (tmp_path / "own/include/own.h").touch()
    project.write("""
        foreach(module CheckFunctionExists CheckLibraryExists CheckIncludeFile CheckCSourceCompiles CheckTypeSize)
            include(${module})
        endforeach()
        check_function_exists(no_such_function FUNCTION)
        check_library_exists(no_such_library main "" LIBRARY)
        check_include_file(libelf.h HOST_HEADER)
        find_path(HOST_PATH libelf.h)
        find_library(HOST_LIBRARY elf)
        find_package(PkgConfig)
        pkg_check_modules(HOST_MODULE libelf)
        check_include_file(stdio.h HEADER)
        find_library(MATHS m)
        check_c_source_compiles("int main(void) { return 0; }" SOURCE)
        check_type_size(long SIZE)
        find_path(OWN_PATH own.h)
        find_file(OWN_FILE main.c PATHS ${PROJECT_SOURCE_DIR})
        foreach(name FUNCTION LIBRARY HOST_HEADER HOST_PATH HOST_LIBRARY HOST_MODULE_FOUND
                PKG_CONFIG_FOUND HEADER MATHS SOURCE OWN_PATH OWN_FILE)
            if(${name})
                message("true:${name}")
            endif()
        endforeach()
        message("true:SIZE_${SIZE}")""")
    passed, log = project.test(f"-DCMAKE_PREFIX_PATH={tmp_path}/own")
    assert re.findall(r"true:([A-Z_4-8]+)", log) == [
        "PKG_CONFIG_FOUND", "HEADER", "MATHS", "SOURCE", "OWN_PATH", "OWN_FILE", "SIZE_4"]
    assert passed, log


def test_the_archiver_reads_what_the_compiler_writes(project):
    (project.source / "part.c").write_text("int part(void) { return 0; }")
    project.write("""
        add_library(part part.c)
        set_target_properties(part main PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
        target_link_libraries(main part)
        add_custom_command(TARGET main POST_BUILD COMMAND ${CMAKE_STRIP} main)""",
                  "int part(void); int main(void) { return part(); }")
    passed, log = project.test()
    assert passed, log


def test_a_freestanding_project_keeps_its_own_printf(project):
    (project.source / "own.c").write_text('int say(void); int printf(const char *format, ...) { return say(); }')
    project.write("target_sources(main PRIVATE own.c)", """#include "examples/freestanding.h"
        int printf(const char *format, ...);
        int say(void) { return write(1, "own\\n", 4); }
        int main(void) { printf("a line\\n"), printf("c"); return 0; }""")
    passed, log = project.test("-DCMAKE_BUILD_TYPE=Release")
    assert passed and "1: own 1: own " in log, log


def test_a_crash_fails_whatever_ctest_expects(project):
    project.write("""
        foreach(ending fault abort exit)
            add_test(NAME ${ending}_will_fail COMMAND main ${ending})
            set_tests_properties(${ending}_will_fail PROPERTIES WILL_FAIL TRUE)
            add_test(NAME ${ending}_matches COMMAND main ${ending})
            set_tests_properties(${ending}_matches PROPERTIES PASS_REGULAR_EXPRESSION "all is well")
        endforeach()""", """#include "examples/freestanding.h"
        int main(int argc, char **argv) {
            write(1, "all is well\\n", 12);
            if (argc > 1 && argv[1][0] == 'a') system_call(129, system_call(172), 6);
            return argc > 1 && argv[1][0] == 'f' ? *(volatile int *)8 : argc > 1;
        }""")
    results = dict(re.findall(r"Test +#\d: (\w+) \.+[ *]*(\w+)", project.test()[1]))
    assert results == {"main": "Passed", "exit_will_fail": "Passed", "exit_matches": "Passed",
                       "fault_will_fail": "Exception", "fault_matches": "Exception",
                       "abort_will_fail": "Subprocess", "abort_matches": "Subprocess"}
