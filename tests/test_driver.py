"""hexsim-cc, for C. The slower tests of C++, build systems and the package are in tests/toolchain."""
import os
import shutil
import subprocess

import pytest
from conftest import BUILD, GUEST_CC, ROOT

each_system = pytest.mark.parametrize("system", [[], ["--standalone"]], ids=["linux", "standalone"])

# It prints the length that it was compiled for, and how many bytes one store really writes.
LENGTH = r"""#include <hexagon_types.h>
#include <stdio.h>
#include <string.h>
static HVX_Vector vectors[3];
int main(void) {
    *(volatile HVX_Vector *)vectors = Q6_V_vsplat_R(0x41414141);
    printf("%zu %zu\n", sizeof(HVX_Vector), strlen((char *)vectors));
}
"""


@pytest.fixture
def cc(tmp_path):
    """cc(*arguments, name=text...) saves each text as name.c, and runs hexsim-cc. It must succeed in silence."""
    def run(*arguments, fails=False, env=None, **sources):
        for name, text in sources.items():
            (tmp_path / f"{name}.c").write_text(text)
        done = subprocess.run([BUILD / "hexsim-cc", *arguments], cwd=tmp_path, text=True, capture_output=True, env=env)
        assert done.returncode == 1 if fails else (done.returncode, done.stderr) == (0, ""), done.stderr
        return done.stderr if fails else done.stdout
    return run


@pytest.fixture(scope="module")
def on_the_host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    subprocess.run([GUEST_CC, "-ffp-contract=off", ROOT / "tests/toolchain/c_library.c", "-lm"], cwd=folder, check=True)
    return subprocess.run(["./a.out", "word"], cwd=folder, input="a line\n", text=True, capture_output=True)


@each_system
def test_the_c_library_does_what_the_hosts_does(cc, hexsim, system, on_the_host):
    cc(*system, "-O1", ROOT / "tests/toolchain/c_library.c", "-lm", "-pthread")
    done = hexsim("a.out", "word", input="a line\n")
    assert (done.returncode, done.stdout, done.stderr) == (5, on_the_host.stdout, "")


@each_system
@pytest.mark.parametrize("flags, length", [([], 128), (["-mhvx-length=64b"], 64), (["-mv66", "-mhvx-length=64b"], 64)])
def test_the_length_goes_from_the_object_to_the_run(cc, hexsim, system, flags, length):
    cc("-c", "-O2", *flags, "k.c", k=LENGTH)
    cc(*system, "-s", "-Wl,--gc-sections", "k.o")
    assert hexsim("a.out").stdout == f"{length} {length}\n"


@pytest.mark.parametrize("flags", [["-flto"], ["-save-temps"], ["-static-pie"], ["@flags"]])
def test_the_length_survives(cc, hexsim, tmp_path, flags):
    (tmp_path / "flags").write_text("\ufeff'-O1'\r\n--standalone\r\n")
    cc("-mhvx-length=64b", *flags, "k.c", "second.c", k=LENGTH, second="double third(double x) { return x / 3; }")
    assert hexsim("a.out").stdout == "64 64\n"


@pytest.mark.parametrize("suffix", [".s", ".S"])
def test_assembly_records_the_length(cc, hexsim, tmp_path, suffix, hvx_length):
    (tmp_path / f"k{suffix}").write_text(""".globl _start
        _start: r29 = and(r29,#-256); r29 = add(r29,#-256); r0 = #1; v0 = vsplat(r0); vmem(r29) = v0
        r0 = memw(r29+#64); r6 = #94; trap0(#1)\n""")
    cc(*["-mhvx-length=64b"] * (hvx_length == 64), f"k{suffix}")
    assert hexsim("a.out").returncode == (hvx_length == 128)


def test_two_lengths_do_not_link(cc, hexsim):
    cc("-c", "-mhvx-length=64b", "k.c", k=LENGTH)
    assert "Give them all the same -mhvx-length" in cc("k.o", "other.c", other="int other;", fails=True)
    cc("-mno-hvx", "k.o", "other.c")
    assert hexsim("a.out").stdout == "64 64\n"


def test_only_the_cores_own_intrinsics_are_offered(cc):
    macros = cc("-E", "-dM", "k.c", k=LENGTH)
    assert "__HVX_ARCH__ 60" in macros and "Q6_V_vsplat_R" in macros and "Q6_Vb_vsplat_R" not in macros


def test_what_makes_no_program_is_left_as_clang_makes_it(cc, tmp_path):
    assert cc("-E", "-P", "k.c", k="a plain text\n").strip() == "a plain text"
    (tmp_path / "all.h").write_text("#include <stdio.h>\n")
    cc("-std=c89", "all.h", "-o", "all.h.pch")
    cc("-std=c89", "-Weverything", "-include", "all.h", "-c", "k.c",
       k='int main(void) { return puts(""); }\n')
    cc("-r", "k.o", "-o", "partial.o")
    cc("partial.o")
    assert "no input files" in cc(fails=True)


@pytest.mark.parametrize("flag, text", [
    # zig's linker patches this constant into the wrong half of a duplex.
    ("-O2", """_Alignas(64) char table[128];
        __attribute__((noinline)) int show(char *p, int zero) { return p - table + zero * (int)p; }
        __attribute__((noinline)) int at(int i) { return show(table + 41 + i, 0); }
        int main(int argc, char **argv) { return at(argc); }"""),
    ("-fPIC", "_Thread_local int own = 41; int main(int argc, char **argv) { return own += argc; }"),
    ("-O2", """volatile char bytes[4]; volatile long long pair;
        __attribute__((noinline)) void read_all(volatile int *p, int k) { if (k) (void)p[0], (void)p[1]; }
        int main(void) { (void)bytes[2], (void)pair, (void)pair; read_all((int *)&pair, 1); return 42; }"""),
    ("-fstack-protector-all", """int abs(int x) { return 42; } int strcmp(const char *, const char *);
        int main(int argc, char **argv) { int (*volatile f)(int) = abs; return f(strcmp(*argv, "a")); }"""),
    *[(flag, """_Thread_local short own[3];
        __attribute__((noinline)) void set(int value) { own[2] = value; }
        int main(int argc, char **argv) { set(41 + argc); return own[argc + 1]; }""") for flag in ("-O0", "-O2")],
], ids=["duplex", "thread-local", "volatile", "own abs", "thread-local array", "optimised thread-local array"])
def test_traps_of_the_toolchain_are_avoided(cc, hexsim, flag, text):
    cc(flag, "k.c", k=text)
    assert hexsim("a.out").returncode == 42


@pytest.mark.parametrize("array", ["_Alignas(128) char array[n]", "char *array = alloca(n)"], ids=["aligned", "alloca"])
def test_an_array_of_variable_length_keeps_spilled_vectors_apart(cc, hexsim, array):
    """The manual's ways round a fault of clang's. The array's size moves the frame through each alignment."""
    cc("-O2", f"-DARRAY={array}", "k.c", k="""#include <alloca.h>
        #include <hexagon_types.h>
        volatile int source = 1;
        __attribute__((noinline)) void fill(volatile char *p, int n) { while (n--) p[n] = 1; }
        #define EACH(f) f(a) f(b) f(c) f(d) f(e) f(g) f(h) f(i) f(j) f(k) f(l) f(m) f(o) f(p) f(q) f(r)
        #define LOAD(name) int name = source;
        #define CHECK(name) && name == 1
        __attribute__((noinline)) int spill(int n) {
            ARRAY;
            HVX_Vector kept = Q6_V_vsplat_R(n);
            __asm__ volatile("" : "+v"(kept));
            EACH(LOAD)
            fill(array, n);
            __asm__ volatile("" : "+v"(kept));
            return kept[0] == n && kept[31] == n EACH(CHECK);
        }
        __attribute__((noinline)) int below(int n) { char room[n]; fill(room, n); return spill(n) * *room; }
        int main(void) { int good = 0; for (int n = 8; n <= 128; n += 8) good += below(n); return good; }""")
    assert hexsim("a.out").returncode == 16


def test_a_shared_object_has_the_c_library(cc, tmp_path, library_call):
    cc("-shared", "-O2", "-mhvx-length=64b", "k.c", "-o", "k.so", k=r"""#include <errno.h>
        #include <math.h>
        #include <stdio.h>
        #include <stdlib.h>
        int root(int square) {
            char *text = malloc(200000);
            sprintf(text, "%.0f", sqrt(square));
            int result = atoi(text) + 1000 * (strtol("99999999999", NULL, 10) && errno == ERANGE);
            free(text);
            return result;
        }""")
    assert library_call(tmp_path / "k.so", "root", 1764) == "64 1042\n" * 2


def test_a_crash_on_bare_metal_keeps_the_output(cc, hexsim):
    cc("--standalone", "-g", "k.c", k="""#include <assert.h>
        #include <stdio.h>
        int main(int argc, char **argv) { printf("so far"); assert(argc == 1); return *(volatile int *)8; }""")
    fault, assertion = hexsim("a.out"), hexsim("a.out", "word")
    assert (fault.returncode, fault.stdout) == (139, "so far") and "k.c:3" in fault.stderr
    assert (assertion.returncode, assertion.stdout) == (134, "so far") and "argc == 1" in assertion.stderr


def test_programs_for_the_example_runtime_run_too(cc, hexsim):
    cc("--standalone", f"-I{ROOT}", "k.c", k=r"""#include "examples/standalone/runtime.h"
        #include "examples/standalone/supervisor.h"
        static void show(void *word) { printf("%s %u\n", (char *)word, READ_SYSTEM(htid)); }
        int main(void) {
            for (unsigned thread = 9; thread; thread--)
                thread_start(thread % 3 + 1, show, "in"), thread_join(thread % 3 + 1);
            heap_start[0] = '!';
            write(1, heap_start, 1);
        }""")
    assert hexsim("a.out").stdout == "in 1\nin 3\nin 2\n" * 3 + "!"


def test_what_is_missing_is_named(cc, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/clang").symlink_to(shutil.which(GUEST_CC))
    bare = {"PATH": f"{tmp_path}/bin", "HEXSIM_CACHE": f"{tmp_path}/cache"}
    assert "Install micromamba" in cc("k.c", k="", fails=True, env=bare)
    assert "not zig 0.15.2" in cc("k.c", fails=True, env=bare | {"ZIG": "/bin/true"})
    assert [path for path in (tmp_path / "cache").iterdir() if path.is_dir()] == []
    assert "Name another folder with HEXSIM_CACHE" in cc("k.c", fails=True, env=bare | {"HEXSIM_CACHE": "k.c/cache"})
    assert "clang is not installed" in cc("k.c", fails=True, env=os.environ | {"PATH": "/absent"})
    assert "hexsim --coverage=FILE" in cc("--coverage", "k.c", fails=True)
    assert "add --native" in cc("-fsanitize=undefined,address", "k.c", fails=True)
    assert "leave out -shared" in cc("--standalone", "-shared", "k.c", fails=True)
