"""The remote stub, with lldb and with packets written by hand."""
import os
import re
import socket
import subprocess

import pytest

LLDB = os.environ.get("GUEST_CC", "clang-22").replace("clang", "lldb")
SPIN = 'int main(void) { print("spinning\\n"); for (;;) __asm__ volatile(""); }'
PC = 41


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


def lldb(program, port, *commands):
    words = [word for command in (f"gdb-remote 127.0.0.1:{port}", *commands) for word in ("-o", command)]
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
        return frame[1:-3].decode()

    def ask(self, text):
        self.send(text)
        return self.receive()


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
                   "vCont;s:9", "bx", "c1234", "qRcmd,7", "qXfer:features:read:target.xml:", "Czz"):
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
    assert client.ask("k") == "X09" and process.wait(30) == 137


@pytest.mark.parametrize("last_words", [b"", b"$m0", b"$c#63"])
def test_a_dropped_connection_ends_the_run(serve, c_guest, last_words):
    process, port = serve("hexsim", "--gdb=0", c_guest(SPIN))
    with Client(port).socket as connection:
        connection.sendall(last_words)
    assert process.wait(30) == 125 and "connection ended" in process.stderr.read()


def test_a_port_in_use(hexsim, c_guest):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = hexsim(f"--gdb={taken.getsockname()[1]}", c_guest(SPIN))
    assert done.returncode == 125 and "Address already in use" in done.stderr
