"""Every builtin of gen/builtins.tsv against recorded results. docs/builtins.md explains them."""
import random
import re

import pytest
from conftest import ENGINES, HOST_LEVELS, ROOT, inline_source

C_TYPES = {"i": "int32_t", "l": "int64_t", "f": "float", "d": "double",
           "V": "HVX_Vector", "W": "HVX_VectorPair", "Q": "HVX_VectorPred"}
EARLY_CASES = 12
BUILTINS = [line.split("\t")[:3] for line in (ROOT / "gen/builtins.tsv").read_text().splitlines()[1:]]

# The reference engine is compiled for the baseline alone.
LEVELS = {"reference": ["baseline"]}
each_engine_and_level = pytest.mark.parametrize("engine, host_level", indirect=True, argvalues=[
    (engine, level) for engine in ENGINES for level in LEVELS.get(engine, HOST_LEVELS)])


def immediates(type, chance):
    """Two values inside the range, then both ends."""
    width, _, shift = type[1:].partition(":")
    half = 2 ** (int(width) - 1)
    low, high = {"u": (0, 2 * half - 1), "s": (-half, half - 1), "m": (1 - half, half - 1)}[type[0]]
    return [value << int(shift or 0) for value in (chance.randint(low, high), chance.randint(low, high), low, high)]


def caller(builtin, intrinsic, signature):
    """Functions that call the intrinsic on conformance.h's slots, and its line of the table."""
    types, *arguments = re.findall(r"[\w:]+", signature)
    chance, columns = random.Random(f"1 {intrinsic}"), []
    for type in arguments:
        if type in C_TYPES:
            columns.append([f"SLOT({C_TYPES[type]}, {len(types)})"] * 4)
            types += type
        else:
            columns.append([str(value) for value in immediates(type, chance)])
    calls = [f"{intrinsic}({', '.join(column[variant] for column in columns)})" for variant in range(4)]
    names = {call: f"call_{builtin}_{variant}" for variant, call in enumerate(calls)}
    result = f"SLOT({C_TYPES[types[0]]}, 0)"
    return ("".join(f"static void {name}(void) {{ {result} = {call}; }}" for call, name in names.items()),
            f'{{"{builtin}/{intrinsic}", {{{", ".join(names[call] for call in calls)}}}, "{types}"}},')


def reaches_memory(intrinsic, signature):
    return intrinsic == "-" or bool(set("pPC") & set(signature))


def builtins_source(name, hvx, rows=BUILTINS):
    functions, lines = zip(*(caller(*row) for row in rows
                             if row[0].startswith("V6_") == bool(hvx) and not reaches_memory(*row[1:])))
    source = ['#include "tests/guests/conformance.h"', *functions, "const Test tests[] = {", *lines, "{0}};",
              "static uint32_t prepare_case(const Test *test) { return prepare_edge_case(test); }"]
    return inline_source(f"{name}.c", "\n".join(source))


def builtins_program(guest, name, hvx):
    return guest(builtins_source(name, hvx), "-g0", "-fno-strict-aliasing", hvx=hvx)


def check_against_record(hexsim, name, program, cases, engine, *options):
    recorded = [line.split() for line in (ROOT / f"tests/recorded/{name}.txt").read_text().splitlines()]
    if engine == "reference":
        cases, recorded = EARLY_CASES, [line[:2] for line in recorded]
    done = hexsim(f"--engine={engine}", *options, program, cases)
    assert (done.returncode, done.stderr) == (0, "")
    assert [line.split() for line in done.stdout.splitlines()] == recorded


@each_engine_and_level
def test_scalar_builtins(hexsim, guest, engine, host_level):
    program = builtins_program(guest, "builtins-scalar", hvx=None)
    check_against_record(hexsim, "builtins-scalar", program, 400, engine, f"--host-level={host_level}")


@each_engine_and_level
def test_hvx_builtins(hexsim, guest, engine, host_level, hvx_length):
    name = f"builtins-hvx{hvx_length}"
    check_against_record(hexsim, name, builtins_program(guest, name, hvx_length), 400, engine,
                         f"--host-level={host_level}", f"--hvx-length={hvx_length}")


def test_float_corners(hexsim, guest, engine):
    program = guest("float_corners.c", "-mcpu=hexagonv67", "-fno-strict-aliasing")
    check_against_record(hexsim, "float-corners", program, 20000, engine, "--arch=v67")


@pytest.mark.parametrize("usr", [0, 0x20, 0xc00020], ids=["clear", "inexact", "upward"])
def test_lib_rounds_tiny_ties_to_even(hexsim, c_guest, engine, usr):
    """The results are IEEE 754's, and QEMU 7.2's. QEMU 10.0.2 gives one more than the first three."""
    program = c_guest("""
        static uint32_t lib(uint32_t x, uint32_t s, uint32_t t) {
            uint32_t usr = USR;
            __asm__ volatile("usr = %1; %0 += sfmpy(%2,%3):lib; %1 = usr" : "+r"(x), "+&r"(usr) : "r"(s), "r"(t));
            CHECK(usr == USR);
            return x;
        }
        int main(void) {
            CHECK(lib(0, 0x0080000a, 0x3e800000) == 0x00200002);
            CHECK(lib(0x80000002, 0x80008009, 0xbf000000) == 0x00004002);
            CHECK(lib(0x80200000, 0x15800002, 0x29800000) == 0);
            CHECK(lib(0, 0x00000003, 0x3f000000) == 2);
            return 0;
        }""", f"-DUSR={usr}")
    done = hexsim(f"--engine={engine}", program)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("optimization", ["-O0", "-O2"])
def test_memory_builtins(hexsim, guest, engine, optimization):
    done = hexsim(f"--engine={engine}", guest("memory_builtins.c", optimization, "-fno-strict-aliasing"))
    assert (done.returncode, done.stderr) == (0, "")


def test_every_builtin_reaches_a_semantic_function(build_folder):
    linked = dict(line.split(" ", 1) for line in (build_folder / "gen/builtins.txt").read_text().splitlines())
    assert len(linked) == 1475
    assert linked["__builtin_HEXAGON_C2_cmplt"] == linked["__builtin_HEXAGON_C2_cmpgt"]
    assert linked["__builtin_HEXAGON_V6_vaddb"] == linked["__builtin_HEXAGON_V6_vaddb_128B"]
