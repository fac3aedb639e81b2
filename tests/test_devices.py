"""A whole DSP: the timer, the interrupt controller, the later cores' system, loaded files, and looking at all these.
Registers and their values are those of Qualcomm's public system tests and hypervisor."""
import re
import subprocess
import zlib

import pytest
from conftest import BUILD, ENGINES, ROOT

SMALL_STACKS = "-Wl,--defsym=STACK_BYTES=0x10000"
EXIT = "r0 = #0x18; trap0(#0)\n"
WAIT = ".word 0x6440c000\n"


@pytest.fixture(scope="module")
def scheduler(standalone_guest):
    return standalone_guest(ROOT / "examples/standalone/scheduler.c")


@pytest.fixture(params=[[], ["--timing"]], ids=["untimed", "timed"])
def timing(request):
    return request.param


@pytest.fixture
def debug(hexsim, tmp_path):
    def run(commands, *words):
        (tmp_path / "script").write_text(commands.replace("; ", "\n") + "\n")
        return hexsim("--script=script", *words, stderr=subprocess.STDOUT).stdout
    return run


def hexagon_sim(folder, *words):
    return subprocess.run([BUILD / "compat/hexagon-sim", "-r", *words], cwd=folder, text=True, capture_output=True)


@pytest.mark.parametrize("name, core", [("devices", 60), ("devices", 68), ("later_system", 68)])
def test_machine(hexsim, standalone_guest, engine, name, core):
    program = standalone_guest(f"standalone/{name}.c", SMALL_STACKS, f"-mcpu=hexagonv{core}", hvx=128)
    done = hexsim(f"--engine={engine}", "--max-packets=1000000", program)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


# The scheduler.

def test_the_scheduler_pre_empts_its_tasks(hexsim, scheduler):
    results, slices, _ = hexsim(scheduler).stdout.splitlines()
    checksum = zlib.crc32(bytes(i % 256 for i in range(30000)))
    assert results == f"6057 primes, checksum {checksum:08x}, 5 wakings"
    assert re.fullmatch(r"slices \.(pc){4,}[pc]*\.+", slices) and len(slices) == len("slices ") + 1 + 2 + 5 * 8


def test_every_engine_gives_the_same_trace(hexsim, scheduler, timing, tmp_path):
    """Each runs at its own speed up to the traced packets, which an interrupt falls among."""
    def run(engine):
        done = hexsim(f"--engine={engine}", "--trace=trace", "--trace-packets=780000-830000", *timing, scheduler)
        return done.stdout, (tmp_path / "trace").read_text()
    runs = [run(engine) for engine in ENGINES]
    assert runs == [runs[0]] * len(runs) and "\n    interrupt 31 (line 2) from 0x" in runs[0][1]


def test_going_back_crosses_interrupts(hexsim, debug, scheduler, timing, tmp_path):
    output = hexsim("--trace=trace", "--trace-packets=1-120000", *timing, scheduler).stdout
    packet, event = re.findall(r"^(\d+) t0 .*\n(?:    .*\n)*?    (interrupt.*)",
                               (tmp_path / "trace").read_text(), re.M)[2]
    look = "echo <; stepi 150; info registers; info devices; info interrupts; echo >"
    text = debug(f"catch interrupt; continue 3; {look}; goto 700000; goto {int(packet) + 20000}; "
                 f"reverse-continue; {look}; delete; continue", *timing, scheduler)
    first, second = re.findall(r"^<\n(.*?)^>\n", text, re.S | re.M)
    assert text.count(f"Catchpoint 1, {event}\nPacket {packet},") == 2
    assert first == second and "CVAL" in first and output in text


def test_a_recording_holds_devices_and_loaded_files(hexsim, bare_guest, tmp_path):
    (tmp_path / "data").write_bytes(b"\5\0\0\0")
    program = bare_guest("r2 = memw(##0x5000); r3 = memw(##0xfe2a0008); r2 = add(r2,r3)\n" + EXIT)
    options = ["--load-raw=data@0x5000", "--subsystem-base=0xfe280000", "--timer-lines=9"]
    assert hexsim("--record=run", *options, program).returncode == 6
    (tmp_path / "data").unlink()
    assert hexsim("--replay=run").returncode == 6


# Absence.

@pytest.mark.parametrize("access, notice, status", [
    ("memw(##0xfc9000f8) = r2; r2 = memw(##0xfc9000f8)", "store to 0xfc9000f8 finds no device in the subsystem", 7),
    ("r2 = memw(##0xfe2a1fd0)", "load from 0xfe2a1fd0 finds no device in another chip's subsystem", 0),
    ("r2 = memw(##0xfc923000)", "load from 0xfc923000 finds no device in the subsystem", 0),
    ("r2 = memw(##0xd81a0028)", "finds no device in the L2 cache's registers", 0),
    ("r2 = memw(##0xfc921030)", "load from 0xfc921030 finds no register in the QTimer's frame 0, and gives 0", 0),
    ("memb(##0xfc910100) = r2; r2 = memw(##0xfc910100)", "is not of whole registers of the L2VIC, and is ignored", 0),
    ("memw(##0xd8180008) = r2; r2 = memw(##0xd8180008)", "cannot change the configuration table", 0x90),
    ("r0 = #0x30; .word 0x6460c020", "starts thread 4, but this core has only 4", 7),
])
def test_what_is_absent_is_named(hexsim, bare_guest, access, notice, status):
    done = hexsim(bare_guest(f"r2 = #7; {access}\n{EXIT}"))
    assert done.returncode == status and done.stderr.count(notice) == 1, done.stderr


@pytest.mark.parametrize("options, threads", [([], 4), (["--arch=v68"], 6), (["--hardware-threads=16"], 16),
                                              (["--hardware-threads=1"], 1)])
def test_as_many_threads_start_as_the_core_has(hexsim, bare_guest, options, threads):
    program = bare_guest("r0 = ##1f; evb = r0; r0 = #-1; .word 0x6460c020\nr2 = modectl; r3 = #0; r2 = popcount(r3:2)\n"
                         f"{EXIT}.p2align 8\n1: jump 1b")
    assert hexsim(*options, program).returncode == threads


def test_a_timer_that_wakes_nobody_ends_in_a_deadlock(hexsim, bare_guest):
    done = hexsim(bare_guest("r0 = ##0x7fffffff; memw(##0xfc921028) = r0; r0 = #1; memw(##0xfc92102c) = r0\n"
                             + WAIT + EXIT))
    assert done.returncode == 124 and "deadlock" in done.stderr


# Reset and loading.

def test_the_first_thread_starts_in_an_exception(hexsim, bare_guest):
    assert hexsim(bare_guest("r2 = ssr; r2 = lsr(r2,#16)\n" + EXIT)).returncode == 2


def linked(bare_guest, folder, text, address, physical):
    (script := folder / f"{address:x}.ld").write_text(f"SECTIONS {{ .text {address} : AT({physical}) {{ *(.text) }} }}")
    return bare_guest(text, "-Wl,--build-id=none", "-T", script)


def test_the_entry_point_moves_with_its_segment(hexsim, bare_guest, tmp_path):
    program = linked(bare_guest, tmp_path, "r2 = pc; r2 = lsr(r2,#16)\n" + EXIT, 0xffff0000, 0x120000)
    assert hexsim(program).returncode == 0x12


def test_further_files_are_loaded_in_order(hexsim, debug, bare_guest, tmp_path):
    boot = bare_guest("r0 = ##0x500000; jumpr r0\n" + EXIT)
    text = "nop\n.globl second\n.type second, @function\nsecond: r2 = memub(##0x600001)\n" + EXIT
    (tmp_path / "a@b").write_bytes(b"\1\2\3")
    (tmp_path / "patch").write_bytes(b"\x09")
    placed, elsewhere = (linked(bare_guest, tmp_path, text, address, address) for address in (0x500000, 0x700000))
    assert hexsim(f"--load={placed}", "--load-raw=a@b@0x600000", boot).returncode == 2
    assert hexsim(f"--load={elsewhere}@0x500000", "--load-raw=a@b@0x600000", "--load-raw=patch@6291457",
                  boot).returncode == 9
    assert "Breakpoint 1\nPacket 3, 0x00500004 <second>" in debug("break second; continue", f"--load={placed}", boot)


@pytest.mark.parametrize("options, status, message", [
    ("--load=absent", 127, "absent: No such file"),
    ("--load=data", 126, "data: not an ELF file"),
    ("--load-raw=data", 125, "needs FILE@ADDRESS"),
    ("--load-raw=data@0xfffffffe", 126, "past the end of memory"),
    ("--load-raw=data@0xfc90ffff", 126, "would be loaded over the L2VIC"),
    ("--load-raw=data@0 --trace=data", 125, "will not write over data"),
    ("--load-raw=data@0 --os=linux", 125, "only a standalone one"),
    ("--load-raw=data@0 " * 9, 125, "at most 8 files"),
    ("--subsystem-base=0xfc901000", 125, "a multiple of 0x10000"),
    ("--timer-lines=3,1024", 125, "1024"),
])
def test_bad_options_are_named(hexsim, bare_guest, tmp_path, options, status, message):
    (tmp_path / "data").write_text("data")
    done = hexsim(*options.split(), bare_guest(EXIT))
    assert (done.returncode, (tmp_path / "data").read_text()) == (status, "data") and message in done.stderr


# hexagon-sim's cosim file.

# Frame 1 fires at once. The status is its line, less 32, as a bit of PENDING.
FIRING = "r0 = #1; memw(##0x2002202c) = r0; r2 = memw(##0x20014504); r3 = memw(##0xd8180008); r2 ^= lsr(r3,#8)\n"


@pytest.mark.parametrize("text", [
    "qtimer.so --csr_base=0x20000000 --irq_p=35,36 --freq=19200000 --cnttid=0x11\nl2vic.so 3 0x20014000\n",
    "\ufeff# devices\r\n\r\n\"C:\\My SDK\\l2vic.dll\" 32 0x20014000\r\n"
    "\t/sdk/lib/qtimer.so --cnttid=0x11 --irq_p=35 --csr_base=0x20000000  # two frames",
])
def test_the_cosim_file_places_the_devices(bare_guest, tmp_path, text):
    (tmp_path / "q6ss.cfg").write_bytes(text.encode())
    done = hexagon_sim(tmp_path, "--cosim_file", "q6ss.cfg", bare_guest(FIRING + EXIT))
    assert done.returncode == 1 << 4 ^ 0x20 and "hexsim:" not in done.stderr and "no effect" not in done.stderr


@pytest.mark.parametrize("text, status, message", [
    ("uart.so 5", 0x1f, "q6ss.cfg:1: uart.so has no effect"),
    ("", 0x1f, "exist only if --cosim_file names qtimer.so"),
    ("qtimer.so --freq=1000", 0, "--freq=1000 has no effect"),
    ("\nl2vic.so 32", 125, "q6ss.cfg:2: the L2VIC needs a size and an address"),
    ("qtimer.so --cnttid=0x10", 125, "from frame 0 on"),
    ("qtimer.so --irq_p=x", 125, "q6ss.cfg:1"),
])
def test_the_cosim_file_says_what_it_cannot_do(bare_guest, tmp_path, text, status, message):
    (tmp_path / "q6ss.cfg").write_text(text)
    done = hexagon_sim(tmp_path, "--cosim_file", "q6ss.cfg", bare_guest("r2 = memw(##0xfc921fd0)\n" + EXIT))
    assert done.returncode == status and message in done.stderr


# The debugger and the trace.

def test_the_debugger_shows_the_board(debug, scheduler):
    text = debug("catch interrupt 31; continue 2; info tlb 0xf0021000; info interrupts; info devices; "
                 "x/wx 0xf0021fd0; set *(int *)0xf002102c = 0; print *(int *)0xf002102c", scheduler)
    assert re.search(r"entry\n +7  0xf0000000-0xf003ffff  0x0fc900000  rw-u +global  0x\w+\nPending in the core: none\n"
                     r"Disabled until ciad: 31\nThread 0 accepts none, since SSR.EX is set.\n", text)
    assert "Line 2 is in service, as interrupt 31." in text
    assert "0xfc92102c  CTL          0x00000005" in text and "0xfc910380  STATUS[0]    0x00000004" in text
    assert re.search(r"^0xf0021fd0.*0x20020000$", text, re.M) and re.search(r"\b5\b.*\n\Z", text)


def test_catchpoints_choose_their_events(debug, scheduler):
    text = debug("catch exception 21; catch interrupt 5; catch exception 0x70 if $badva > 0xd0000000; "
                 "continue; continue; continue; reverse-continue; info breakpoints; catch interrupt 32", scheduler)
    stops = re.findall(r"^Catchpoint (\d), (.*) from", text, re.M)
    assert stops == [("3", "exception 0x70 (data miss at 0xd8180008)"), *[("1", "exception 0x15 (trap1)")] * 3]
    assert "Catchpoint 2: interrupt 5\n" in text and "from 0 to 31" in text


def test_a_linux_program_has_no_board(debug, asm_guest):
    assert debug("info tlb; info interrupts; info devices; catch exception", asm_guest("")).count("for Linux") == 4


def test_the_trace_shows_exceptions_and_devices(hexsim, bare_guest, tmp_path):
    program = bare_guest("r0 = ##1f; evb = r0; r0 = #0; ssr = r0; r0 = #3; memw(##0xfc910200) = r0\n"
                         f"r1 = memw(##0xfc910100)\nr0 = memw(r0+#0)\n.p2align 8\n1: nop; nop; r2 = #0; {EXIT}")
    hexsim("--trace=trace", program)
    trace = (tmp_path / "trace").read_text()
    assert "    store 0xfc910200 = 0x00000003\n" in trace and "    load 0xfc910100 = 0x00000003\n" in trace
    assert re.search(r"^7 t0 .*\n    exception 0x20 \(error at 0x00000003\) from 0x\w+ <_start\+0x28>\n", trace, re.M)
