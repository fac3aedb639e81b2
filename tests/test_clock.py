"""The machine's one clock: UTIMER ticks at 19.2 MHz, and the counters are the same for all threads."""
import pytest

from test_linux_calls import cases_of


@pytest.mark.parametrize("name", cases_of("clock"))
def test_exact_times(hexsim, guest, engine, name):
    done = hexsim(f"--engine={engine}", "--deterministic", "--arch=v62", guest("linux/clock.c"), name)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", ["counters_never_fall", "timer_runs_in_a_sleep", "timer_runs_in_a_busy_sleep"])
def test_with_the_hosts_time(hexsim, guest, name):
    done = hexsim("--engine=reference", "--arch=v62", guest("linux/clock.c"), name)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_bare_timer_takes_a_nanosecond_for_a_packet(hexsim, bare_guest, engine):
    program = bare_guest("""
        r0 = ##10000
        loop0(1f,r0)
    1:  { nop }:endloop0
        .word 0x6eb8c002 // r2 = s56
        .word 0x6a1ec003 // r3 = c30
        { p0 = cmp.eq(r2,r3); if (!p0.new) r2 = #0 }
        r0 = #0x18; trap0(#0)""")
    assert hexsim(f"--engine={engine}", "--arch=v62", program).returncode == 192


def test_going_back_puts_the_clock_back(hexsim, guest, tmp_path):
    (tmp_path / "script").write_text("break utimer\ncontinue\nprint $utimerlo\ncontinue\nprint $utimerlo\n"
                                     "reverse-continue\nprint $utimerlo\ncontinue\nprint $utimerlo\n")
    done = hexsim("--arch=v62", "--script=script", guest("linux/clock.c", "-fno-inline"), "timer_runs_in_a_sleep")
    values = [int(line, 16) for line in done.stdout.splitlines() if line.startswith("0x")]
    assert values[:2] == values[2:] and values[1] - values[0] >= 20 * 19200, done.stdout
