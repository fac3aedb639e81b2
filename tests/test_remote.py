"""The remote stub, with lldb and with packets written by hand."""
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
from contextlib import suppress

import pytest

LLDB = os.environ.get("GUEST_CC", "clang-22").replace("clang", "lldb")
SPIN = 'int main(void) { print("spinning\\n"); for (;;) __asm__ volatile(""); }'
P3_0, PC = 36, 41
NOBODY = 65534
PIE, NO_LOADER = ["-fPIE", "-fvisibility=hidden"], "-Wl,-pie,--no-dynamic-linker"


@pytest.fixture
def serve(build_folder):
    """serve(front end, *arguments) starts it, and gives the process and the port that it has chosen."""
    started = []

    def start(name, *arguments):
        process = subprocess.Popen([build_folder / name, *arguments], text=True, stdin=subprocess.DEVNULL,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        started.append(process)
        return process, int(re.search(r"waiting for a debugger on 127.0.0.1:(\d+)", process.stderr.readline())[1])
    yield start
    for process in started:
        process.kill()
        process.communicate()


def lldb(program, port, *commands, on_crash=()):
    words = [word for command in (f"gdb-remote 127.0.0.1:{port}", *commands) for word in ("-o", command)]
    words += [word for command in on_crash for word in ("-k", command)]
    done = subprocess.run([LLDB, "--batch", "--no-lldbinit", program, *words], text=True, timeout=120,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout


class Client:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, text):
        self.socket.sendall(b"$%s#%02x" % (text.encode(), sum(text.encode()) % 256))
        assert self.socket.recv(1) == b"+"

    def receive(self):
        frame = b""
        while frame[-3:-2] != b"#":
            frame += self.socket.recv(1) or pytest.fail(f"the connection ended after {frame}")
        assert frame[:1] == b"$" and int(frame[-2:], 16) == sum(frame[1:-3]) % 256
        return frame[1:-3].decode("latin-1")

    def ask(self, text):
        self.send(text)
        return self.receive()

    def monitor(self, command):
        self.send("qRcmd," + command.encode().hex())
        return "".join(bytes.fromhex(reply[1:]).decode() for reply in iter(self.receive, "OK"))


def test_lldb_breaks_steps_watches_and_ends(serve, guest):
    program = guest("tour.c", "-O0")
    process, port = serve("hexsim", "--gdb=0", program)
    output = lldb(program, port, "b factorial", "c", "c", "bt", "breakpoint delete 1", "finish", "next", "p below",
                  "watchpoint set variable total", "c", "c", "watchpoint delete 1",
                  "process plugin packet monitor disas", "expr total = 100", "c")
    assert re.search(r"factorial\(n=3\).*\n.*factorial\(n=4\).*\n.*main", output) and "(int) 6" in output
    assert re.findall(r"new value: (\d+)", output)[-2:] == ["3", "9"]
    assert "{ dealloc_return }" in output
    status = 100 + 3 * (3 + 4 + 5) + 24 + 1
    assert f"exited with status = {status} " in output and process.wait(30) == status


def test_lldb_finds_vectors_and_threads(serve, guest, c_guest):
    program = c_guest("""__attribute__((noinline)) HVX_Vector twice(HVX_Vector given) { return given + given; }
        volatile int seed = 21;
        int main(void) { return twice(Q6_V_vsplat_R(seed))[3]; }""", hvx=64)
    process, port = serve("hexsim", "--gdb=0", "--hvx-length=64", program)
    output = lldb(program, port, "b twice", "c", "frame variable given", "register read v0", "detach")
    assert "(" + ", ".join(["21"] * 16) + ")" in output and "{" + " ".join(["0x00000015"] * 16) + "}" in output
    assert process.wait(30) == 42

    program = guest("linux/threads.c")
    _, port = serve("compat/qemu-hexagon", "-g", "0", program, "locked_accesses")
    output = lldb(program, port, "b add_many", "c", "thread list", "kill")
    assert re.search(r"thread #1: .*\n\* thread #2: .*breakpoint 1.1\n(.*\n){2}.*thread #5", output)


@pytest.mark.parametrize("core", [73, 79])
def test_lldb_shows_floating_point_lanes(serve, asm_guest, core):
    """The halves are -2.5 and 1.5."""
    program = asm_guest("r0 = ##0x3e00c100\nv0 = vsplat(r0)\nv5:4.qf32 = vmpy(v0.hf,v0.hf)\n"
                        "v6.qf16 = vadd(v0.hf,v0.hf)\nv7.sf = v5.qf32\nready: r0 = #0\n",
                        f"-mv{core}", "-mhvx-qfloat", hvx=128)
    output = lldb(program, serve("hexsim", "--gdb=0", program)[1], "b ready", "c",
                  "register read v0_hf v0_bf v4_qf32 v6_qf16 v7_sf", "kill")
    shown = {name: list(map(float, lanes.split())) for name, lanes in re.findall(r"(v\d_\w+) = \{(.*)\}", output)}
    wanted = {"v0_hf": [-2.5, 1.5] * 32, "v0_bf": [-8, 0.125] * 32, "v4_qf32": [6.25] * 32, "v6_qf16": [-5, 3] * 32,
              "v7_sf": [2.25] * 32}
    assert shown == {name: pytest.approx(lanes, rel=2e-3) for name, lanes in wanted.items()}


def test_lldb_goes_backwards_in_a_standalone_program(serve, standalone_guest):
    if int(re.search(r"version (\d+)", subprocess.check_output([LLDB, "--version"], text=True))[1]) < 21:
        pytest.skip("this lldb cannot run backwards")
    program = standalone_guest("tour.c", "-O0", "-DSTANDALONE")
    process, port = serve("compat/hexagon-sim", "--gdbserv", "0", "--quiet", program)
    output = lldb(program, port, "b add", "c", "c", "c", "process continue --reverse", "register read ssr",
                  "breakpoint delete 1", "process continue --forward")
    assert re.findall(r"frame #0: .*add\(amount=(\d+)\)", output) == ["3", "6", "9", "6"]
    assert "ssr = 0x" in output and "exited with status = 70 " in output and process.wait(30) == 0


def test_registers_memory_and_reverse_packets(serve, asm_guest):
    process, port = serve("hexsim", "--gdb=0", asm_guest("r0 = #7\nmemw(sp+#0) = r0\nr1 = memw(sp+#0)\nr0 = memw(r2)"))
    client = Client(port)
    start, stack = client.ask(f"p{PC:x}"), int.from_bytes(bytes.fromhex(client.ask("p1d")), "little")
    assert client.ask("s").startswith("T05thread:1;") and client.ask("p0") == "07000000"
    assert client.ask("bs").startswith("T05") and client.ask(f"p{PC:x}") == start
    assert [client.ask(f"Z{kind},{stack:x},4") for kind in (2, 3)] == ["OK", "OK"]
    assert f";watch:{stack:x};" in client.ask("c") and client.ask(f"m{stack:x},4") == "07000000"
    assert f";rwatch:{stack:x};" in client.ask("vCont;c")
    assert b"nothing is mapped there" in bytes.fromhex(client.ask("c")[1:])
    assert client.receive().startswith("T0b")
    assert [client.ask(f"z{kind},{stack:x},4") for kind in (2, 3)] == ["OK", "OK"]
    assert "replaylog:begin" in client.ask("bc")
    mask = "8001" + "00" * 14
    assert client.ask(f"P64={mask}") == "OK" and client.ask("p64") == mask and mask in client.ask("g")
    assert bytes.fromhex(client.ask("qRcmd," + b"p q0[6..9]".hex())[1:]).startswith(b"0110")
    assert client.receive() == "OK"
    assert client.ask(f"P2={(stack + 4).to_bytes(4, 'little').hex()}") == "OK"
    assert client.ask(f"M{stack + 4:x},4:2a000000") == "OK"
    assert client.ask("c") == "W2a" and process.wait(30) == 42


def test_malformed_packets_change_nothing(serve, asm_guest):
    process, port = serve("hexsim", "--gdb=0", asm_guest("r0 = #7"))
    client = Client(port)
    before = client.ask("g")
    for frame in (b"$g#00", b"$g#zz", b"noise$g#-1", b"$" + b"0" * 0x10000 + b"#01"):
        client.socket.sendall(frame)
        assert client.socket.recv(1) == b"-"
    for packet in ("m", "m0,4", "m1,", "mx,y", "m100000000,4", "M0,4:00", "M0,ffffffff:", "p", "p-1", "pffff", "P0=1",
                   "P0=zzzzzzzz", "Z9,0,4", "Z2,0,0", "Z2,0,ffffffff", "z0", "Hg9", "H", "T9", "vCont;",
                   "vCont;s:9", "bx", "c1234", "C07", "G", "qRcmd,7", "qXfer:features:read:target.xml:", "Czz"):
        assert client.ask(packet) == "E01", packet
    assert [client.ask(packet) for packet in ("", "qUnknown", "X0,0:")] == ["", "", ""]
    assert client.ask("qXfer:features:read:target.xml:ffffff,10") == "l"
    client.socket.sendall(b"-")
    assert client.receive() == "l"
    client.socket.sendall(b"$abandoned")
    assert client.ask("g") == before
    assert client.ask("D") == "OK" and process.wait(30) == 7


def test_the_limit_on_packets(serve, asm_guest):
    process, port = serve("hexsim", "--gdb=0", asm_guest("r0 = #7"))
    client = Client(port)
    limit = int(re.search(r"PacketSize=(\w+)", client.ask("qSupported"))[1], 16)
    assert client.ask("qAttached:".ljust(limit, "0")) == "0"
    assert client.ask("qAttached:".ljust(limit + 1, "0")) == "E01"
    assert f"{limit + 1} bytes, and the limit is 16384" in process.stderr.readline()
    assert client.ask("c") == "W07"


def test_an_interrupt_stops_a_long_command(serve, standalone_guest):
    client = Client(serve("hexsim", "--gdb=0", standalone_guest("tour.c", "-O0", "-DSTANDALONE"))[1])
    assert client.ask("qRcmd," + b"x/99999999999x 0".hex()).startswith("O" + b"0x00000000".hex())
    client.socket.sendall(b"\3")
    while client.receive() != "OK":
        pass
    assert client.ask("qC") == "QC1"


def test_an_interrupt_stops_the_guest(serve, c_guest):
    process, port = serve("hexsim", "--gdb=0", c_guest(SPIN))
    client = Client(port)
    client.send("c")
    assert process.stdout.readline() == "spinning\n"
    client.socket.sendall(b"\3")
    assert client.receive().startswith("T02")
    assert client.ask("s").startswith("T05")
    assert client.ask("k") == "X09" and process.wait(30) in (-9, 137)


@pytest.mark.parametrize("last_words", [b"", b"$m0", b"$c#63"])
def test_a_dropped_connection_ends_the_run(serve, c_guest, last_words):
    process, port = serve("hexsim", "--gdb=0", c_guest(SPIN))
    client = Client(port)
    assert client.ask("qC") == "QC1"
    with client.socket:
        client.socket.sendall(last_words)
    assert process.wait(30) == 125 and "connection ended" in process.stderr.read()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")
def test_another_user_is_refused(serve, asm_guest):
    process, port = serve("hexsim", "--gdb=0", asm_guest("r0 = #7"))
    for hangs_up in (False, True):
        os.seteuid(NOBODY)
        try:
            stranger = socket.socket()
        finally:
            os.seteuid(0)
        with stranger, suppress(ConnectionError):
            stranger.settimeout(30)
            stranger.connect(("127.0.0.1", port))
            assert hangs_up or stranger.sendall(b"$k#6b") or stranger.recv(1) == b""
        said = process.stderr.readline()
        if hangs_up and "connection ended" in said:  # A kernel before 6.17 lists a closed socket as root's.
            return
        assert "refused a connection" in said
    assert Client(port).ask("c") == "W07"


def test_a_connection_that_is_closed_at_once_is_not_served(serve, asm_guest):
    """Its owner cannot be told for sure."""
    process, port = serve("hexsim", "--gdb=0", asm_guest("r0 = #7"))
    process.send_signal(signal.SIGSTOP)
    with Client(port).socket as connection:
        connection.sendall(b"$D#44")
    process.send_signal(signal.SIGCONT)
    assert re.search("refused a connection|connection ended", process.stderr.readline())


def test_a_sandboxed_stub_touches_no_file(serve, guest, tmp_path):
    program = guest("tour.c", "-O0")
    (tmp_path / "box").mkdir()
    commands = [f"dump {tmp_path}/raw total", f"picture {tmp_path}/grey pixels", "list main", "thread"]
    for options in ([f"--sandbox={tmp_path}/box"], []):
        client = Client(serve("hexsim", "--gdb=0", "--stop-at=8", *options, program)[1])
        replies = [client.monitor(command) for command in commands]
        assert ["under --sandbox" in reply for reply in replies[:3]] == [bool(options)] * 3
        assert ["//" in reply for reply in replies[2:]] == [not options] * 2  # the source's comments
        assert sorted(os.listdir(tmp_path)) == ["box", *["grey", "raw"] * (not options)]


def test_writing_all_registers(serve, asm_guest):
    client = Client(serve("hexsim", "--gdb=0", asm_guest("r1 = p3:0\nr0 = add(r0,r1)"))[1])
    registers = client.ask("g")
    changed = "20000000" + registers[8:8 * P3_0] + "03000000" + registers[8 * P3_0 + 8:]
    assert client.ask("G" + changed[:-2]) == "E01" and client.ask("g") == registers
    assert client.ask("G" + changed) == "OK" and client.ask("c") == "W23"


# The protocol's numbers are those of GDB's include/gdb/signals.def.
@pytest.mark.parametrize("number, host",
                         [(0x0f, signal.SIGTERM), (0x1e, signal.SIGUSR1), (0x0c, signal.SIGSYS), (0x2e, 34)])
def test_resuming_with_a_signal(serve, asm_guest, number, host):
    process, port = serve("hexsim", "--gdb=0", asm_guest("r0 = #7"))
    assert Client(port).ask(f"C{number:02x}") == f"X{number:02x}" and process.wait(30) == -host


def test_a_signal_reaches_its_handler(serve, c_guest):
    client = Client(serve("hexsim", "--gdb=0", "--stop-at=1000", c_guest("""volatile int caught;
        void handler(int number) { caught = number; }
        int main(void) {
            system_call(134, 12, (void *[5]){handler}, 0, 8);
            while (!caught) continue;
            return caught;
        }"""))[1])
    assert client.ask("vCont;C1f:1") == "W0c"


def test_handing_a_fault_back_ends_the_program(serve, asm_guest):
    process, port = serve("hexsim", "--gdb=0", asm_guest("r0 = #2\nr0 = memw(r0)"))
    client = Client(port)
    assert client.ask("c").startswith("O") and client.receive().startswith("T0a")
    assert client.ask("C0a") == "X0a" and process.wait(30) == -signal.SIGBUS


def test_lldb_counts_every_hit_of_every_thread(serve, guest):
    program = guest("linux/yielding.c")
    output = lldb(program, serve("hexsim", "--gdb=0", program, "in_turn")[1],
                  "breakpoint set --name yielding --skip-prologue false --auto-continue true", "continue",
                  "breakpoint list --brief")
    assert "exited with status = 0 " in output and "hit count = 21" in output


def test_lldb_learns_where_a_program_was_placed(serve, guest):
    program = guest("tour.c", "-O0", *PIE, NO_LOADER)
    assert "add(amount=3)" in lldb(program, serve("hexsim", "--gdb=0", program)[1], "b add", "c", "kill")


def test_lldb_follows_an_execve(serve, guest, c_guest):
    first = c_guest("int main(int argc, char **argv) { return system_call(221, argv[1], argv + 1, 0); }")
    second = guest("tour.c", "-O0", *PIE, NO_LOADER)
    assert "add(amount=3)" in lldb(first, serve("hexsim", "--gdb=0", first, second)[1], "c", "b add", "c", "kill")


def test_lldb_stops_in_a_library_that_is_loaded_later(serve, guest, tmp_path):
    """The loader calls the library with argc."""
    root = tmp_path / "a root & #$*}"
    (root / "lib").mkdir(parents=True)
    (tmp_path / "library.c").write_text("int plug(int count) { return 2 * count; }")
    shutil.copy(guest("linux/dynamic_loader.c", *PIE, NO_LOADER), root / "lib/ld-test.so.1")
    shutil.copy(guest(tmp_path / "library.c", "-O0", *PIE, NO_LOADER, "-Wl,-e,plug"), root / "lib/library.so")
    program = guest("tour.c", "-O0", *PIE, "-Wl,-pie,--dynamic-linker=/lib/ld-test.so.1")
    process, port = serve("hexsim", "--gdb=0", f"--sysroot={root}", program, "a", "b")
    output = lldb(program, port, "b plug", "b add", "c", "bt", "c", "breakpoint delete 2", "c")
    assert re.search(r"library.so`plug\(count=3\).*\n.*ld-test.so.1`", output) and "add(amount=3)" in output
    assert "SIGALRM" not in output and process.wait(30) == 70


def test_the_auxiliary_vector(serve, guest):
    program = guest("tour.c", "-O0")
    client = Client(serve("hexsim", "--gdb=0", "--stop-at=50", program, "an argument")[1])
    parts = [client.ask(f"qXfer:auxv:read::{offset:x},40") for offset in range(0, 256, 64)]
    assert parts[0][0] == "m" and parts[-1][0] == "l"
    raw = re.sub("}(.)", lambda escape: chr(ord(escape[1]) ^ 0x20), "".join(part[1:] for part in parts), flags=re.S)
    entries = list(struct.iter_unpack("<II", raw.encode("latin-1")))
    at_phnum, at_entry, header = 5, 9, program.read_bytes()
    assert dict(entries)[at_entry] == int.from_bytes(header[24:28], "little") and dict(entries)[at_phnum] == header[44]
    assert entries[-1] == (0, 0)


def test_lldb_can_mend_a_fault(serve, asm_guest):
    program = asm_guest("r0 = #0\nr1 = memw(r0)\nr0 = #7")
    assert "exited with status = 7 " in lldb(program, serve("hexsim", "--gdb=0", program)[1], "c", on_crash=[
        "process handle --pass false SIGSEGV", "register write r0 `$sp`", "c", "quit"])


def test_lldb_sees_memory_regions(serve, asm_guest):
    program = asm_guest("r0 = #7")
    output = lldb(program, serve("hexsim", "--gdb=0", program)[1],
                  "memory region $pc", "memory region $sp", "memory region 0")
    assert re.findall(r"^\[0x\w+-0x\w+\) (...)", output, re.M) == ["r-x", "rw-", "---"]


def test_a_port_in_use(hexsim, c_guest):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = hexsim(f"--gdb={taken.getsockname()[1]}", c_guest(SPIN))
    assert done.returncode == 125 and "Address already in use" in done.stderr
