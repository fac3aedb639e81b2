"""GoogleTest's samples and a doctest suite, under CTest, Meson and hexsim-test: `make test-toolchain`."""
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import BUILD, ROOT
from test_observers import inconsistencies
from test_toolchain import output

GOOGLETEST = "/usr/src/googletest/googletest"
# Each sample, with those whose code it tests. The last two have a main of their own.
SAMPLES = {1: [1], 2: [2], 3: [], 4: [4], 5: [1], 6: [], 7: [], 8: [], 9: [], 10: []}

DOCTEST = """#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "doctest.h"
#include <stdexcept>
static int clamp(int value) {
    if (value < 0) throw std::domain_error("negative");
    return value > 255 ? 255 : value;
}
TEST_CASE("clamps") { SUBCASE("high") { CHECK(clamp(300) == 255); } SUBCASE("low") { CHECK(clamp(3) == 3); } }
TEST_CASE("throws") { CHECK_THROWS_AS(clamp(-1), std::domain_error); }
TEST_CASE("is_wrong") { CHECK(clamp(256) == 256); }
TEST_CASE("may_fail" * doctest::may_fail()) { CHECK(clamp(256) == 256); }
TEST_CASE("crashes") { CHECK(*(volatile int *)8 == 0); }
"""
DOCTEST_CASES = {"clamps": True, "throws": True, "is_wrong": False, "may_fail": True, "crashes": False}


def sources(sample):
    return [f"{GOOGLETEST}/samples/sample{name}.cc" for name in (f"{sample}_unittest", *SAMPLES[sample])]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Both build systems link one copy of the framework, since it takes long to compile."""
    folder = tmp_path_factory.mktemp("project")
    output(BUILD / "hexsim-c++", f"-I{GOOGLETEST}", f"-I{GOOGLETEST}/include", "-c", f"{GOOGLETEST}/src/gtest-all.cc",
           f"{GOOGLETEST}/src/gtest_main.cc", folder=folder)
    output("ar", "rcs", "libgtest.a", "gtest-all.o", "gtest_main.o", folder=folder)
    (folder / "doctest.h").symlink_to("/usr/include/doctest/doctest.h")
    (folder / "cases.cpp").write_text(DOCTEST)
    cmake = f"""cmake_minimum_required(VERSION 3.17)
        project(p CXX)
        enable_testing()
        include(GoogleTest)
        include(/usr/lib/cmake/doctest/doctest.cmake)
        include_directories({GOOGLETEST}/include)
        add_executable(cases cases.cpp)
        doctest_discover_tests(cases)\n"""
    meson = f"""project('p', 'cpp')
        cases = executable('cases', 'cases.cpp')
        foreach name : {list(DOCTEST_CASES)}
            test(name, cases, args: '--test-case=' + name)
        endforeach\n"""
    for sample in SAMPLES:
        cmake += f"""add_executable(sample{sample} {" ".join(sources(sample))})
            target_link_libraries(sample{sample} {folder}/libgtest.a)
            gtest_discover_tests(sample{sample} DISCOVERY_TIMEOUT 60)\n"""
        meson += f"""test('sample{sample}', executable('sample{sample}', {sources(sample)},
            cpp_args: '-I{GOOGLETEST}/include', link_args: '{folder}/libgtest.a'), protocol: 'gtest')\n"""
    (folder / "CMakeLists.txt").write_text(cmake)
    (folder / "meson.build").write_text(meson)
    output("cmake", "-B", "ctest", f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/packaging/toolchain.cmake",
           "-DCMAKE_BUILD_TYPE=Debug", *[f"-DHEXSIM_EXECUTABLE={BUILD}/hexsim"] * (BUILD != ROOT / "build"),
           folder=folder)
    output("cmake", "--build", "ctest", "-j2", folder=folder)
    output("meson", "setup", "--cross-file", BUILD / "meson-cross.ini", "meson", folder=folder)
    output("meson", "compile", "-C", "meson", "-j2", folder=folder)
    return folder


def junit_verdicts(path, name_of):
    return {name_of(case): case.find("failure") is None and case.find("error") is None
            for case in ElementTree.parse(path).iter("testcase")}


def coverage_of(path):
    """Each count, by its source and its place."""
    counts = {}
    for record in path.read_text().split("end_of_record")[:-1]:
        source = os.path.normpath(re.search(r"^SF:(.*)", record, re.M)[1])
        for place, count in re.findall(r"^(DA:\d+|BRDA:\d+,\d+,\d+),(\d+|-)", record, re.M):
            counts[source, place] = int(count.replace("-", "0"))
    return counts


def test_every_runner_gives_the_same_cases_verdicts_and_coverage(project):
    chosen = [f"--coverage-include={GOOGLETEST}/samples", "--coverage-include=cases.cpp"]
    for tool, command in {"ctest": ["ctest", "--output-junit", "report.xml"], "meson": ["meson", "test"]}.items():
        (project / f"{tool}.parts").mkdir()
        options = " ".join([f"--coverage={project}/{tool}.parts/%u.info", *chosen])
        subprocess.run(command, cwd=project / tool, env=os.environ | {"HEXSIM_OPTIONS": options}, capture_output=True)
        output(BUILD / "hexsim-merge", f"--coverage={tool}.info", f"{tool}.parts", folder=project)
        output("genhtml", "--branch-coverage", "-o", f"{tool}.html", f"{tool}.info", folder=project)
        assert inconsistencies(project / f"{tool}.info") == []
        subprocess.run([BUILD / "hexsim-test", f"--{tool}={tool}", f"--junit={tool}.xml", *chosen,
                        f"--coverage=ours-{tool}.info"], cwd=project, capture_output=True)
        assert coverage_of(project / f"ours-{tool}.info") == coverage_of(project / f"{tool}.info")

    by_ctest = junit_verdicts(project / "ctest/report.xml", lambda case: case.get("name"))
    assert junit_verdicts(project / "ctest.xml", lambda case: case.get("name")) == by_ctest
    assert {name: by_ctest[name] for name in DOCTEST_CASES} == DOCTEST_CASES and len(by_ctest) > 50

    # CTest runs each case by itself, under a name of its own. Sample 9 has one that fails, and hides that.
    listed = json.loads(output("ctest", "--show-only=json-v1", folder=project / "ctest"))["tests"]
    cases = {re.search(r"--(?:gtest_filter|test-case)=(\S+)", " ".join(test["command"]))[1]: by_ctest[test["name"]]
             for test in listed}
    log = map(json.loads, (project / "meson/meson-logs/testlog.json").read_text().splitlines())
    programs = {test["name"]: test["result"] == "OK" for test in log}
    by_meson = {name: programs[name] for name in DOCTEST_CASES}
    for sample in SAMPLES:
        by_meson |= junit_verdicts(project / f"meson/sample{sample}.xml",
                                   "{0.attrib[classname]}.{0.attrib[name]}".format)
    assert by_meson == cases | {"CustomOutputTest.Fails": False}
    ours = junit_verdicts(project / "meson.xml", lambda case: case.get("name"))
    assert ours == {name: passed for name, passed in by_meson.items() if "CustomOutput" not in name} | {"sample9": True}

    # A process for each case repeats the set-up, so the counts differ, but not what is covered.
    each, together = (coverage_of(project / f"{tool}.info") for tool in ("ctest", "meson"))
    assert {key: count > 0 for key, count in each.items()} == {key: count > 0 for key, count in together.items()}
    assert each[f"{project}/cases.cpp", "DA:4"] == 5
