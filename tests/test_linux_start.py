"""What a Linux program finds when it starts."""
import os
import resource

import pytest

AUXILIARY = """int main(int argc, char **argv, char **environment) {
    while (*environment++) continue;
    for (uint32_t *pair = (uint32_t *)environment; *pair; pair += 2)
        if (*pair == %d) print_hex(pair[1]);
    return 0;
}"""


@pytest.mark.parametrize("length, options, bits", [
    (None, [], 6), (64, [], 6), (128, [], 0x206), (None, ["--hvx-length=128"], 0x206), (None, ["--arch=v68"], 0x20b),
    (64, ["--arch=v73"], 14)])
def test_capabilities_are_as_in_musls_header(hexsim, c_guest, length, options, bits):
    assert int(hexsim(*options, c_guest(AUXILIARY % 16, hvx=length)).stdout, 16) == 0x180 | bits


def test_a_position_independent_program_lies_where_qemu_puts_it(hexsim, c_guest):
    program = c_guest(AUXILIARY % 3, "-fPIE", "-Wl,-pie,--no-dynamic-linker")
    assert hexsim(program).stdout == "08000034\n"


@pytest.mark.parametrize("limit, status", [(2, 139), (32, 0), (-1, 0)])
def test_the_stack_has_the_hosts_limit(hexsim, asm_guest, limit, status):
    program = asm_guest(f"r0 = add(sp,##-{(4 if status else 30) << 20}); r0 = memw(r0)".replace(";", "\n"))
    limits = (limit << 20 if limit > 0 else limit, resource.getrlimit(resource.RLIMIT_STACK)[1])
    assert hexsim(program, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, limits)).returncode == status


@pytest.mark.parametrize("flag, status", [("execstack", 5), ("noexecstack", 139)])
def test_the_stack_is_executable_on_request(hexsim, c_guest, flag, status):
    program = c_guest("""int main(void) {
        volatile uint32_t code[2] = {0x7800c0a0, 0x529fc000}; // r0 = #5; jumpr r31
        return ((int (*)(void))code)() + code[0] % 2;
    }""", f"-Wl,-z,{flag}")
    assert hexsim(program).returncode == status


def test_high_descriptors_are_inherited(hexsim, c_guest, tmp_path):
    with open(tmp_path / "file", "w") as file:
        os.dup2(file.fileno(), 900)
    done = hexsim(c_guest('int main(void) { return write(900, "abc", 3); }'), pass_fds=[900])
    os.close(900)
    assert (done.returncode, (tmp_path / "file").read_text()) == (3, "abc")


def test_the_sandbox_keeps_a_lent_descriptor_from_being_passed(hexsim, c_guest):
    done = hexsim("--sandbox=.", c_guest("""int main(void) {
        int ends[2], control[4] = {16, 1, 1, 1}, piece[2] = {(int)"x", 1};
        int message[7] = {0, 0, (int)piece, 1, (int)control, 16};
        return system_call(199, 1, 1, 0, ends) ?: -system_call(211, ends[0], message, 0);
    }"""))
    assert done.returncode == 1 and "pass on a file" in done.stderr
