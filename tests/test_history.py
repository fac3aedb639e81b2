"""Going back to a packet gives exactly the state that running to it gave, and repeats no effect."""
import random
import re

import pytest

ONE_MEGABYTE = "-Wl,--defsym=STACK_BYTES=0x10000"
STATE = "info threads\ninfo registers\ninfo vectors\nbacktrace\ndump {name} {memory}\n"


def check_round_trips(hexsim, tmp_path, command, memory, end, seed, **options):
    """Visits random packets in order, runs to the end, and visits them again in random order."""
    generator = random.Random(seed)
    scattered = [generator.randrange(end) for _ in range(12)]
    targets = sorted({*scattered, *(max(0, target - generator.randrange(40)) for target in scattered)})
    visits = [("first", target) for target in targets]
    visits += [("again", target) for target in generator.sample(targets, len(targets))]
    script = ""
    for index, (round_name, target) in enumerate(visits):
        script += "continue\n" * (index == len(targets))
        script += f"goto {target}\necho <{target}\n" + STATE.format(name=f"{round_name}{target}", memory=memory)
    (tmp_path / "script").write_text(script + "continue\n")
    done = hexsim("--script=script", *command, **options)
    assert done.returncode == 0, done.stderr
    states = re.findall(r"^<(\d+)\n(.*?)^Wrote", done.stdout.replace("*,", ",").replace("* }", " }"), re.M | re.S)
    assert len(states) == len(visits) and len({state for _, state in states}) == len(targets)
    assert dict(states[len(targets):]) == dict(states[:len(targets)])
    for target in targets:
        assert (tmp_path / f"again{target}").read_bytes() == (tmp_path / f"first{target}").read_bytes()
    first_end, second_end = re.findall(r"exited with status 0 after \d+", done.stdout)
    assert first_end == second_end
    return done.stdout


def packets_of(hexsim, *command, **options):
    return int(re.search(r"packets: +([\d,]+)", hexsim("--stats", *command, **options).stderr)[1].replace(",", ""))


@pytest.mark.parametrize("seed, engine_name", enumerate(["auto", "interp", "auto"]))
def test_linux(hexsim, guest, tmp_path, seed, engine_name):
    command = [f"--engine={engine_name}", guest("linux/busy.c", hvx=128), "everything"]
    end = packets_of(hexsim, *command, input="seed") * 9 // 10  # the number of signals varies
    output = check_round_trips(hexsim, tmp_path, command, "state", end, seed, input="seed")
    assert len(re.findall(r"^[0-9a-f]{8}$", output, re.M)) == 3 * 6


@pytest.mark.parametrize("name", ["threads", "tlb"])
def test_standalone(hexsim, standalone_guest, tmp_path, name):
    program = standalone_guest(f"standalone/{name}.c", ONE_MEGABYTE, hvx=64)
    check_round_trips(hexsim, tmp_path, [program], "*(char *)0@0x20000", packets_of(hexsim, program) - 1, 1)


def test_a_debugged_run_is_the_plain_run(hexsim, guest):
    command = ["--deterministic", guest("linux/busy.c", hvx=128), "everything"]
    plain = hexsim(*command, input="seed").stdout
    script = "break tick if 0\nwatch ticks if 0\ngoto 900000\n" + "seed" + "si\nrsi\nc\n"  # the guest reads in between
    debugged = hexsim("--debug", *command, input=script).stdout
    assert re.findall(r"^[0-9a-f]{8}$", debugged, re.M) == plain.split() != []


def test_history_keeps_to_its_limit(hexsim, guest):
    script = "history-limit 20\nc\ninfo history\nwatch round_number if round_number == 3\nrc\ninfo history\n"
    output = hexsim("--debug", guest("linux/busy.c", hvx=128), "churning", input=script).stdout
    sizes = [float(size) for size in re.findall(r"It takes ([\d.]+) MB of at most 20,", output)]
    assert len(sizes) == 2 and 4 < min(sizes) and max(sizes) <= 20
    assert re.search(r"round_number: 2 -> 3\n", output)


def test_a_change_outlasts_the_thinning_of_snapshots(hexsim, guest):
    script = "history-limit 20\ngoto 10\nset ticks = 77\nc\ngoto 0\nprint ticks\ngoto 20\nprint ticks\n"
    output = hexsim("--debug", guest("linux/busy.c", hvx=128), "churning", input=script).stdout
    assert re.findall(r"^\d+$", output, re.M) == ["0", "77"]


def test_the_oldest_history_goes_when_input_fills_it(hexsim, c_guest):
    program = c_guest("""char buffer[65536];
    int main(void) {
        int zeros = system_call(56, -100, "/dev/zero", 0);
        for (int i = 0; i < 2000; i++) CHECK(system_call(63, zeros, buffer, sizeof buffer) == sizeof buffer);
    }""")
    output = hexsim("--debug", program, input="history-limit 8\nc\ninfo history\nrc\nc\n").stdout
    assert int(re.search(r"reaches from (\d+)", output)[1]) > 0
    assert float(re.search(r"It takes ([\d.]+) MB", output)[1]) <= 8
    assert output.count("exited with status 0") == 2
