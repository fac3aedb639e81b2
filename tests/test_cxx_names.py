"""C++ names in reports and options. llvm-cxxfilt says how they read."""
import json
import re
import subprocess

import pytest

SOURCE = r"""
namespace dsp {
struct Fir {
    int gain;
    int run(int n) { return gain * n; }
    int run(int n, const char *text) const { return gain * n + *text; }
    bool operator<(int n) { return gain < n; }
};
template <typename T> T scale(T x) { return x * 3; }
namespace { int hidden(int n) { return n + 1; } }
__attribute__((abi_tag("v2"))) int tagged(int n) { return n + 2; }
}
int rerun(int n) { return n - 1; }
int main(int argc, char **argv) {
    dsp::Fir fir{argc};
    int sum = fir.run(argc) + (fir < argc) + dsp::scale(argc) + dsp::scale<char>(argc) + dsp::hidden(argc);
    return !(sum + dsp::tagged(argc) + rerun(argc) + fir.run(argc, argv[1]));
}
asm(".globl _start\n _start: r0 = memw(r29)\n r1 = add(r29,#4)\n call main\n r6 = #94\n trap0(#1)");
"""
RUN, RUN_TEXT = "dsp::Fir::run(int)", "dsp::Fir::run(int, char const*) const"
SCALE_INT, SCALE_CHAR = "int dsp::scale<int>(int)", "char dsp::scale<char>(char)"


@pytest.fixture(scope="module")
def program(guest, tmp_path_factory):
    source = tmp_path_factory.mktemp("cxx") / "names.cc"
    source.write_text(SOURCE)
    return guest(source, "-O0", "-fhosted", "-fno-exceptions")


def test_every_report_is_demangled(hexsim, program, llvm_tool, tmp_path):
    symbols = re.findall(r"_Z\w+", subprocess.check_output([llvm_tool("llvm-nm"), program], text=True))
    names = subprocess.check_output([llvm_tool("llvm-cxxfilt"), *symbols], text=True).splitlines()
    summary = hexsim("--stats", "--profile=profile", "--trace=trace", program, "x").stderr
    listing = hexsim("--disassemble", program).stdout
    for text in summary, listing, (tmp_path / "profile").read_text(), (tmp_path / "trace").read_text():
        assert len(names) == 8 and all(name in text for name in names) and "_Z" not in text
    hexsim("--stats=stats", program, "x")
    functions = json.loads((tmp_path / "stats").read_text())["functions"]
    assert {entry["symbol"]: entry["name"] for entry in functions if "symbol" in entry} == dict(zip(symbols, names))
    assert f"<{RUN_TEXT}+0x" in hexsim(program).stderr


@pytest.mark.parametrize("typed, traced", [
    ("_ZN3dsp3Fir3runEi", {RUN}), (RUN, {RUN}), (RUN_TEXT, {RUN_TEXT}), ("Fir::run(int,char const *)", {RUN_TEXT}),
    ("dsp::Fir::run", {RUN, RUN_TEXT}), ("run", {RUN, RUN_TEXT}), ("::rerun", {"rerun(int)"}),
    ("scale", {SCALE_INT, SCALE_CHAR}), ("dsp::scale<char>", {SCALE_CHAR}), (SCALE_INT, {SCALE_INT}),
    ("scale(int)", {SCALE_INT}), ("dsp::hidden", {"dsp::(anonymous namespace)::hidden(int)"}),
    ("tagged", {"dsp::tagged[abi:v2](int)"}), ("Fir::operator<", {"dsp::Fir::operator<(int)"}),
    ("::run", None), ("sp::Fir::run", None), ("dsp::Fir", None), ("run(char)", None),
])
def test_a_typed_name_means_every_function_that_it_fits(hexsim, program, typed, traced):
    done = hexsim("--trace=/dev/stdout", f"--trace-function={typed}", program, "x")
    assert done.returncode == (0 if traced else 125)
    assert set(re.findall(r"^\d+ t0 \w+ <(.*?)(?:\+\w+)?> \{", done.stdout, re.M)) == (traced or set())


def test_a_name_that_would_fill_the_memory_loses_its_parameters(hexsim, asm_guest):
    """Each parameter is a pair of the one before."""
    name = "_Z1f1pIiiE" + "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    assert "<f(...)>:" in hexsim("--disassemble", asm_guest(f"{name}: nop")).stdout


@pytest.mark.parametrize("name, function", [
    ("_Z6strchrUa9enable_ifILb1EEPKci", "strchr"),
    ("_ZN3dsp3FirIiE3runIiTnNSt9enable_ifILb1EiE4typeELi0EEEvT_", "dsp::Fir<int>::run"),
])
def test_clangs_newer_forms_still_name_the_function(hexsim, asm_guest, llvm_tool, name, function):
    assert function in subprocess.check_output([llvm_tool("llvm-cxxfilt"), name], text=True)
    program = asm_guest(f"nop\n .type {name}, @function\n {name}: nop")
    assert f"<{function}" in hexsim("--trace=/dev/stdout", f"--trace-function={function}", program).stdout


def test_a_mistyped_function_draws_a_suggestion(hexsim, program):
    assert 'Did you mean "Fir::run"?' in hexsim("--trace=trace", "--trace-function=Fir::rnu", program).stderr


def test_a_long_name_loses_its_template_arguments_and_not_its_end(hexsim, asm_guest):
    name = f"_ZN3dsp3FirI200{'x' * 200}E3runEi"
    program = asm_guest(f"nop\n .type {name}, @function\n {name}: r0 = memw(##0)")
    assert "<dsp::Fir<...>::run(int)>" in hexsim(program).stderr
