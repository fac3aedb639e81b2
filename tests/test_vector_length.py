"""Where the vector length comes from. Each program measures the length that it runs with, and exits with it."""
import shutil
import subprocess

import pytest
from conftest import GUEST_CC, inline_source

STOP = 125
MEASURE = "r0 = and(sp,#-256)\n r2 = r0\n v0 = vmem(r0++#1)\n r0 = sub(r0,r2)\n"
START = r"""
    #include <hvx_hexagon_protos.h>
    #define VLEN __HVX_LENGTH__
    typedef int Vector __attribute__((vector_size(VLEN)));
    #define KEEP __attribute__((used, noinline))
    KEEP static void other(void) { __asm__ volatile(""); }
    void (*volatile opaque)(void *) = (void (*)(void *))other;
    __asm__(".text\n.globl _start, measure\n_start: call measure\n r6 = #94\n trap0(#1)\n"
            "measure: r0 = and(sp,#-256)\n r2 = r0\n v0 = vmem(r0++#1)\n { r0 = sub(r0,r2); jumpr r31 }");
"""
SPILLS = "KEEP void f(Vector *p) { Vector a = p[0], b = p[1], c = p[2]; opaque(p); p[0] = a + b; p[1] = b + c; }"


@pytest.fixture
def build(guest):
    """C with no note and, unless it is asked for, no debug information."""
    return lambda text, length, *flags: guest(inline_source("length.c", START + text), "-g0", *flags, hvx=length,
                                              note=False)


def note(length, owner="hexsim", kind=1):
    return f'.section .note.x, "a", @note\n.word 7, 4, {kind}\n.asciz "{owner}"\n.p2align 2\n.word {length}\n.text\n'


def compile_object(folder, text, *flags):
    path = folder / f"{len(list(folder.iterdir()))}.o"
    subprocess.run([GUEST_CC, "--target=hexagon-unknown-linux-musl", "-O2", "-G0", "-c", "-xc", "-", "-o", path,
                    *flags], input=text, text=True, check=True)
    return path


@pytest.mark.parametrize("core", ["v60", "v62", "v65"])
def test_nothing_settles_it(hexsim, asm_guest, engine, core):
    program = asm_guest(MEASURE, f"-mcpu=hexagon{core}", hvx=128, note=False)
    done = hexsim(f"--engine={engine}", program)
    assert done.returncode == STOP and "<_start+8>" in done.stderr
    assert "--hvx-length=64" in done.stderr and "--hvx-length=128" in done.stderr
    assert hexsim("--arch=v68", program).returncode == STOP


def test_a_handler_cannot_swallow_the_stop(hexsim, asm_guest):
    program = asm_guest("""r16 = #31
        1: { r0 = r16; r1 = ##action; r2 = #0 }
           { r3 = #8; r6 = #134 }
           trap0(#1)
           { r16 = add(r16,#-1); if (cmp.gt(r16.new,#0)) jump:t 1b }
           v0 = v1
        handler: r0 = #0
        .data
        action: .word handler, 0, 0, 0, 0""", hvx=64, note=False)
    assert hexsim(program).returncode == STOP


def test_code_that_does_not_run_needs_no_length(hexsim, asm_guest):
    done = hexsim(asm_guest("r0 = #7\n jump 1f\n v0 = v1\n 1:", hvx=64, note=False))
    assert (done.returncode, done.stderr) == (7, "")


def test_the_option_comes_first(hexsim, asm_guest, hvx_length):
    assert hexsim(f"--hvx-length={hvx_length}", asm_guest(MEASURE, hvx=192 - hvx_length)).returncode == hvx_length


@pytest.mark.parametrize("flags, status", [(["-mv66"], 128), (["-mv73"], 128), (["-mv68", "-mhvx=v62"], STOP)])
def test_the_core(hexsim, asm_guest, flags, status):
    assert hexsim(asm_guest(MEASURE, "-mhvx", *flags)).returncode == status


def test_attributes_count_before_the_header(hexsim, build, llvm_tool, tmp_path):
    program = build("", 64, compile_object(tmp_path, "int scalar;", "-mv68"))
    assert program.read_bytes()[36] == 0x68 and hexsim(program).returncode == STOP
    subprocess.run([llvm_tool("llvm-objcopy"), "-R.hexagon.attributes", build("", 128, "-mv68"), tmp_path / "old"])
    assert hexsim("old").returncode == 128


@pytest.mark.parametrize("versions, status", [([68, 66], 128), ([68, 62, 68], STOP)])
def test_attributes_that_were_not_merged(hexsim, build, llvm_tool, tmp_path, versions, status):
    (tmp_path / "attributes").write_bytes(b"".join(b"A\x15\0\0\0hexagon\0\1\x09\0\0\0" + bytes([4, version, 5, version])
                                                   for version in versions))
    subprocess.run([llvm_tool("llvm-objcopy"), "--update-section=.hexagon.attributes=attributes",
                    build("", 128, "-mv68"), "joined"], cwd=tmp_path, check=True)
    assert hexsim("joined").returncode == status


@pytest.mark.parametrize("notes, status", [
    (note(64), 64), (note(128), 128), (note(64) + note(64), 64), (note(64) + note(128), STOP), (note(256), STOP),
    (note(64, owner="others"), STOP), (note(64, kind=2) + note(128), 128),
])
def test_notes(hexsim, asm_guest, notes, status):
    assert hexsim(asm_guest(notes + MEASURE, "-mhvx")).returncode == status


@pytest.mark.parametrize("strip", ["--strip-all", "--strip-sections"])
def test_the_examples_note_outlasts_stripping(hexsim, build, llvm_tool, tmp_path, hvx_length, strip):
    program = build('#include "examples/hvx_note.h"', hvx_length, "-Wl,--gc-sections")
    subprocess.run([llvm_tool("llvm-objcopy"), strip, program, tmp_path / "stripped"], check=True)
    assert hexsim("stripped").returncode == hvx_length


@pytest.mark.parametrize("core", ["-mv60", "-mv68"])
@pytest.mark.parametrize("text, flags", [
    ("typedef int HVX_Vector __attribute__((vector_size(VLEN))); HVX_Vector v;", ["-g"]),
    ("typedef int HVX_VectorPair __attribute__((vector_size(2 * VLEN))); HVX_VectorPair w;", ["-gdwarf-4"]),
    ("Vector add(Vector a, Vector b) { return a + b; }", ["-g"]),
    ("int x;", ["-g", "-grecord-command-line"]),
    ("", ["-frecord-command-line"]),
    (SPILLS, []),
    ("volatile Vector a, b; void f(void) { a = b; }", ["-gdwarf-4"]),
    ("volatile Vector cells[4]; void f(void) { cells[1] = cells[0]; }", ["-g"]),
], ids=["vector", "pair", "registers", "producer", "command", "spills", "volatile", "volatile array"])
def test_evidence(hexsim, build, hvx_length, core, text, flags):
    done = hexsim(build(text, hvx_length, core, *flags))
    assert (done.returncode, done.stderr) == (hvx_length, "")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("length, text", [
    (64, "typedef int Two __attribute__((vector_size(128))); Two add(Two a, Two b) { return a + b; }"),
    (64, "typedef int Four __attribute__((vector_size(256))); Four add(Four a, Four b) { return a + b; }"),
    (64, "void f(Vector *p) { volatile Vector a __attribute__((aligned(128))) = *p; opaque(0); *p = a; }"),
    (64, "void f(Vector *p) { Vector a[6] __attribute__((aligned(128))); a[0] = p[0]; a[1] = p[1]; opaque(a); }"),
    (64, "typedef int Two __attribute__((vector_size(128))); volatile Two a[9], b; void f(void) { a[8] = a[1] = b; }"),
    (64, "typedef int Two __attribute__((vector_size(128))); volatile Two a; void f(int x) { a[3] = x; }"),
    (64, "typedef int Two __attribute__((vector_size(128))); volatile Two a; void f(Vector v) { *(Vector *)&a = v; }"),
    (128, "typedef int Half __attribute__((vector_size(64))); volatile Half a[2], b; void f() { a[0] = a[1] = b; }"),
    (128, "typedef int Half __attribute__((vector_size(64))); Half add(Half a, Half b) { return a + b; }"),
    (128, "void f(Vector *p) { char a[256] __attribute__((aligned(64))); opaque(a); p[0] = p[1]; }"),
])
def test_lookalikes_never_give_the_other_length(hexsim, build, level, length, text):
    assert hexsim(build(text, length, level, "-g")).returncode in (length, STOP)


def test_evidence_that_conflicts_settles_nothing(hexsim, build, tmp_path):
    other = compile_object(tmp_path, "int x;", "-mhvx", "-mhvx-length=128b", "-frecord-command-line")
    done = hexsim(build(SPILLS, 64, "-mv68", other))
    assert done.returncode == STOP and "64 bytes and others for 128" in done.stderr


@pytest.mark.parametrize("noted", [True, False])
def test_each_program_of_an_exec_has_its_own(hexsim, c_guest, asm_guest, noted):
    first = c_guest("""int main(int count, char **words) {
        __asm__ volatile("v0 = v1");
        return system_call(221, words[1], words + 1, 0);
    }""", hvx=128)
    assert hexsim(first, asm_guest(MEASURE, hvx=64, note=noted)).returncode == (64 if noted else STOP)


LOADS_LIBRARIES = r"""
    __asm__(".text\n.globl _start\n_start: r0 = sp\n call load\n r6 = #94\n trap0(#1)");
    static long call(long number, long a, long b, long c, long d, long e) {
        register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c, r3 __asm__("r3") = d;
        register long r4 __asm__("r4") = e, r5 __asm__("r5") = 0, r6 __asm__("r6") = number;
        __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r6) : "memory");
        return r0;
    }
    int load(long *stack) {
        int length = 0;
        for (long *name = stack + 2; *name; name++) {
            long *header = (long *)call(222, 0, 0x10000, 5, 2, call(56, -100, *name, 0, 0, 0));
            length = ((int (*)(void))((char *)header + header[6]))();
        }
        return length;
    }"""


@pytest.mark.parametrize("lengths, status", [([64], 64), ([128], 128), ([None], STOP), ([64, 64], 64),
                                             ([64, 128], STOP)])
def test_vector_code_in_a_library(hexsim, guest, bare_guest, tmp_path, lengths, status):
    for index, length in enumerate(lengths):
        library = bare_guest(MEASURE + "jumpr r31", "-shared", "-Wl,--no-rosegment", hvx=length or 64, note=length)
        shutil.copy(library, tmp_path / f"{index}.so")
    program = guest(inline_source("loads.c", LOADS_LIBRARIES), "-mv68")
    assert hexsim(program, *(f"{index}.so" for index in range(len(lengths)))).returncode == status


def test_threads_that_began_earlier_get_it_too(hexsim, asm_guest):
    program = asm_guest(f"""{{ r0 = ##0x10f00; r1 = add(sp,#-4096); r6 = #220 }}
        trap0(#1)
        {{ p0 = cmp.eq(r0,#0); if (p0.new) jump:t 2f }}
        v0 = v1
        memw(##done) = r0
        1: jump 1b
        2: r0 = memw(##done)
        {{ p0 = cmp.eq(r0,#0); if (p0.new) jump:t 2b }}
        {MEASURE}
        .data
        done: .word 0""", hvx=64)
    assert hexsim("--max-packets=10000000", program).returncode == 64


def test_in_the_library(library_call, build, hvx_length):
    assert library_call(build(SPILLS, hvx_length), "measure") == f"{hvx_length} {hvx_length}\n" * 2
    refusal = library_call(build("", hvx_length), "measure")
    assert refusal.startswith("status 7: ") and "HEXSIM_OPTION_HVX_LENGTH" in refusal


def test_under_the_debugger(hexsim, asm_guest):
    program = asm_guest("r0 = and(sp,#-256)\n r2 = r0\n here: v0 = vmem(r0++#1)\n r0 = sub(r0,r2)\n there: nop", hvx=64)
    script = "break here\nbreak there\nc\nc\np/d r0\nrc\nc\np/d r0\n"
    assert hexsim("--debug", program, input=script).stdout.split().count("64") == 2


def test_observers_see_the_first_vector_packet_once(hexsim, asm_guest, engine, tmp_path):
    program = asm_guest("loop0(1f,#50)\n 1: { nop }:endloop0\n" + MEASURE, hvx=64)
    for report in ("--trace", "--profile"):
        for name, options in {"found": [], "told": ["--hvx-length=64"]}.items():
            assert hexsim(f"--engine={engine}", f"{report}={name}", *options, program).returncode == 64
        assert (tmp_path / "found").read_text() == (tmp_path / "told").read_text()


def test_qemu_falls_back_on_128(build_folder, asm_guest):
    programs = [asm_guest(MEASURE, hvx=64, note=noted) for noted in (True, False)]
    assert [subprocess.run([build_folder / "compat/qemu-hexagon", path]).returncode for path in programs] == [64, 128]


SET, CLEAR = (f"r0 = syscfg; r0 = {change}(r0,#7); syscfg = r0\n" for change in ("setbit", "clrbit"))


@pytest.mark.parametrize("core, setup, noted, status", [
    ("v60", "", None, 64), ("v60", "", 64, 64), ("v60", "", 128, 128), ("v66", "", None, 128),
    ("v60", SET, 64, 128), ("v60", SET, None, 128), ("v60", CLEAR, None, 64), ("v66", CLEAR, 64, 64),
    ("v60", CLEAR, 128, STOP), ("v68", CLEAR, None, 128), ("v68", "", 64, 64),
])
def test_on_bare_metal(hexsim, bare_guest, core, setup, noted, status):
    code = setup + "r0 = ##0x80000000; ssr = r0; r2 = #0; v0 = vmem(r2++#1)\n r0 = #0x18; trap0(#0)"
    assert hexsim(bare_guest(code, f"-m{core}", hvx=noted or 128, note=noted)).returncode == status


@pytest.mark.parametrize("setup, status", [(CLEAR, 64), ("", STOP)])
def test_bare_metal_code_under_a_later_header(hexsim, bare_guest, tmp_path, setup, status):
    code = setup + "r0 = ##0x80000000; ssr = r0; r2 = #0; v0 = vmem(r2++#1)\n r0 = #0x18; trap0(#0)"
    assert hexsim(bare_guest(code, compile_object(tmp_path, "int scalar;", "-mv68"), hvx=64)).returncode == status


def test_the_bare_metal_runtime_on_a_later_core(hexsim, standalone_c_guest, hvx_length):
    program = standalone_c_guest("""int main(void) {
        char *end = heap_start;
        __asm__ volatile("v0 = vmem(%0++#1)" : "+r"(end));
        return end - heap_start;
    }""", "-mv68", "-g0", hvx=hvx_length, note=False)
    assert hexsim(program).returncode == hvx_length
