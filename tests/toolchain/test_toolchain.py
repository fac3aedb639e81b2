"""C++, GoogleTest, Meson and the Debian package: `make test-toolchain`."""
import os
import re
import subprocess

import pytest
from conftest import BUILD, GUEST_CC, ROOT

each_system = pytest.mark.parametrize("system", [[], ["--standalone"]], ids=["linux", "standalone"])

KERNEL = r"""#include <hexagon_types.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __cplusplus
#include <iostream>
#endif
int main(int argc, char **argv) {
    HVX_Vector *v = (HVX_Vector *)aligned_alloc(sizeof *v, sizeof *v);
    *v = Q6_Vw_vadd_VwVw(Q6_V_vsplat_R(argc), Q6_V_vsplat_R(1));
#ifdef __cplusplus
    try { throw "C++ "; } catch (const char *text) { *v = HVX_Vect(*v, Q6_V_vzero()).V1(), std::cout << text; }
#endif
    printf("%zu %.4f\n", sizeof *v, sqrt(((int *)v)[sizeof *v / 4 - 1]));
}
"""


def output(*command, folder, **variables):
    done = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env=os.environ | {"MAKEFLAGS": ""} | variables)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_cxx_library_does_what_the_hosts_does(tmp_path):
    source = ROOT / "tests/toolchain/cxx_library.cpp"
    output(GUEST_CC, "--driver-mode=g++", "-std=c++17", source, "-o", "host", folder=tmp_path)
    expected = output("./host", folder=tmp_path)
    for level in ("-O0", "-O2"):
        output(BUILD / "hexsim-c++", level, "-c", source, folder=tmp_path)
        for link in (["hexsim-c++"], ["hexsim-c++", "--standalone"], ["hexsim-cc", "-lstdc++"]):
            output(BUILD / link[0], "cxx_library.o", *link[1:], folder=tmp_path)
            assert output(BUILD / "hexsim", "a.out", folder=tmp_path) == expected


def test_a_shared_object_throws_and_catches(tmp_path, library_call):
    (tmp_path / "k.cpp").write_text("""#include <stdexcept>
        #include <vector>
        static std::vector<int> table{10, 20};
        extern "C" int at(int i) try { return table.at(i); } catch (const std::out_of_range &) { return -1; }""")
    output(BUILD / "hexsim-c++", "-shared", "k.cpp", "-o", "k.so", folder=tmp_path)
    assert [library_call(tmp_path / "k.so", "at", i).split()[-1] for i in (1, 2)] == ["20", "-1"]


@pytest.mark.parametrize("system", ["linux", "standalone"])
def test_a_stock_googletest_project(tmp_path, system):
    (tmp_path / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.17)
        project(p)
        enable_testing()
        set(BUILD_GMOCK OFF CACHE BOOL "")
        add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)
        add_executable(cases cases.cpp)
        target_link_libraries(cases GTest::gtest_main)
        include(GoogleTest)
        gtest_discover_tests(cases)""")
    (tmp_path / "cases.cpp").write_text("""#include <gtest/gtest.h>
        #include <hexagon_types.h>
        TEST(Hvx, Adds) { EXPECT_EQ(Q6_Vw_vadd_VwVw(Q6_V_vsplat_R(2), Q6_V_vsplat_R(3))[31], 5); }
        TEST(Cxx, Throws) { EXPECT_THROW((void)std::string().at(1), std::out_of_range); }
        TEST(Cxx, IsWrong) { EXPECT_DOUBLE_EQ(0.1 * 3, 0.4); }
        #ifndef __HEXSIM_STANDALONE__
        TEST(DeathTest, Aborts) { EXPECT_DEATH(abort(), ""); }
        #endif""")
    output("cmake", "-B", "out", f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/packaging/toolchain.cmake", f"-DHEXSIM_OS={system}",
           *[f"-DHEXSIM_EXECUTABLE={BUILD}/hexsim"] * (BUILD != ROOT / "build"), folder=tmp_path)
    output("cmake", "--build", "out", folder=tmp_path)
    log = subprocess.run(["ctest"], cwd=tmp_path / "out", text=True, capture_output=True).stdout
    assert dict(re.findall(r"Test +#\d: (\S+) \.+[ *]*(\w+)", log)) == {
        "Hvx.Adds": "Passed", "Cxx.Throws": "Passed", "Cxx.IsWrong": "Failed",
        **({"DeathTest.Aborts": "Passed"} if system == "linux" else {})}


def check_meson(folder, cross_file, system, **variables):
    (folder / "k.c").write_text(KERNEL)
    (folder / "k.cpp").write_text(KERNEL)
    (folder / "part.c").write_text("int part;")
    (folder / "meson.build").write_text("""project('p', 'c', 'cpp')
        cc = meson.get_compiler('c')
        assert(cc.sizeof('long') == 4 and cc.has_function('strtod') and not cc.has_function('nonsense'))
        assert(cc.run('int main(void) { return 7; }').returncode() == 7)
        assert(not cc.has_header('libelf.h') and not dependency('libelf', required: false).found())
        assert(not cc.find_library('elf', required: false).found())
        assert(not cc.find_library('elf', static: true, required: false).found())
        needs = [cc.find_library('m'), dependency('threads')]
        test('c', executable('c', 'k.c', link_with: library('part', 'part.c'), dependencies: needs))
        test('cpp', executable('cpp', 'k.cpp'))""")
    options = [f"-D{language}_args=-mhvx-length=64b" for language in ("c", "cpp")]
    options += [f"-D{language}_link_args={flag}" for language in ("c", "cpp") for flag in system]
    output("meson", "setup", "--cross-file", cross_file, *options, "out", folder=folder, **variables)
    log = output("meson", "test", "--verbose", "-C", "out", folder=folder, **variables)
    assert re.search(r"Ok: +2", log) and log.count("64 1.4142") == 2 and "C++ 64" in log
    assert ("writev(" in output(BUILD / "hexsim", "--strace", "out/c", folder=folder)) == (not system)


@each_system
def test_meson_from_the_checkout(tmp_path, system):
    check_meson(tmp_path, BUILD / "meson-cross.ini", system)


def test_the_package_needs_no_checkout_and_no_download(tmp_path):
    output("make", f"BUILD={os.path.relpath(BUILD, ROOT)}", "deb", folder=ROOT)
    output("dpkg-deb", "--extract", next(BUILD.glob("hexsim_*.deb")), "a place", folder=tmp_path)
    prefix = tmp_path / "a place/usr"
    variables = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HEXSIM_CACHE": f"{tmp_path}/cache"}
    check_meson(tmp_path, prefix / "share/hexsim/meson-cross.ini", [], **variables)
    for compile, start in (("hexsim-cc k.c", ""), ("hexsim-c++ k.cpp", "C++ ")):
        for system in ("", "--standalone"):
            for flag, length in (("", 128), ("-mhvx-length=64b", 64)):
                assert output("sh", "-c", f"{compile} {system} {flag} && hexsim a.out", folder=tmp_path,
                              **variables) == f"{start}{length} 1.4142\n"
    assert not (tmp_path / "cache").exists()
