// Any commands must end, those that fail must say why and change nothing, and history must lead back to the present.
// The input is a byte that picks the program, and then a script.
#include "tests/fuzz/grammar.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/require.h"
#include "debugger/commands/commands.h"
#include "sim/machine.h"

static Grammar grammar = {
    ['L'] =
        "%M`%M`%M %N`reverse-%M`reverse-%M %N`run`until`until %P`goto %N`break %P%C`tbreak %P%C`%W %V%C`%W %E`"
        "condition %N %E`delete %N`delete`disable %N %N`enable`print%F %E`print%F %E`print%F %V`display%F %E`"
        "undisplay %N`x/%N%U%X %E`x`backtrace`bt %N`list %P`list`disassemble`disassemble %P`disassemble %E, +%N`"
        "dump file %E`picture \"a b\" %V`picture a %E, %N`info %I`set %V = %E`set %R = %E`set %E = %E`thread %N`"
        "history-limit %N`bt full`frame`frame %N`up`up %N`down`down %N`up\n%M`up\nprint %V`whatis %E`ptype %E`ptype %T`"
        "directory`directory /`set substitute-path %P /`follow-fork-mode %S`set follow-fork-mode parent`catch "
        "throw`help`help "
        "%M`echo %E``break %P\ncontinue",
    ['M'] = "stepi`nexti`step`next`finish`continue",
    ['W'] = "watch`rwatch`awatch",
    ['I'] = "registers`registers %R %R`vectors`vectors %A`loops`locals`args`frame`symbol %E`line`line "
            "%P`breakpoints`threads`history",
    ['P'] = "main`factorial`add`work`'add'`a::b(int, char)`%N`tour.c:%N`*%E`*$pc + 4`tuor.c:3",
    ['C'] = "`` if %E",
    ['F'] = "``/%X",
    ['X'] = "x`d`u`o`t`c`f`a`s`i",
    ['U'] = "`b`h`w`g",
    ['N'] = "1`0`1`2`3`4`7`25`31`37`64`128`300`4096`0x7fffffff`0xffffffff`0x100000000`18446744073709551615`-1",
    ['E'] = "%V`%V`%N`1.5`1e300`'a'`0b101`%E %O %E`%E %O %E`(%E)`-%E`~%E`!%E`*%E`&%V`(%T)%E`*(%T *)%E`*(%T "
            "*)%E@%N`sizeof %E`sizeof(%T)",
    ['O'] = "+`-`*`/`% `<<`>>`<`>=`==`!=`&`|`^`&&`||`@",
    ['T'] = "int`char`unsigned short`long long`float`double`uint64_t`void`%T *`const %T`struct %S`enum %S`struct "
            "Shape`%S`%S<%T>",
    ['V'] = "%R`%R`%S`%S`%V.%A`%V[%N]`%V[%N..%N]`%R.%A[%N]`square.%D`triangle.next->%D",
    ['S'] = "total`samples`pixels`square`triangle`n`i`result`amount`main`vectors`totl`::total`'%S'`a::b",
    ['D'] = "sides`filled`depth`scale`name`next",
    ['A'] = "b`ub`h`uw`d`sf`df",
    ['R'] =
        "r0`r1`r1:0`$sp`fp`lr`pc`usr`p0`p3:0`lc0`sa0`c31`framekey`v0`v1:0`v31`q0`q3`$packet`$ssr`syscfg`modectl`evb",
};

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return mutate_lines(grammar, data, size, room, seed);
}

static void check_completion(void *context, const char *name) {
    (void)context;
    REQUIRE(*name);
}

static void try_command(Session *session, const char *line) {
    char *errors;
    size_t size;
    uint64_t before = machine_digest(session->machine);
    session->errors = open_memstream(&errors, &size);
    session->failed = false;
    if (*line)
        run_command(session, line);
    else
        repeat_command(session);
    fclose(session->errors);
    REQUIRE(!session->failed || size > 0);
    REQUIRE(!session->failed || strstr(errors, "was not reached") || machine_digest(session->machine) == before);
    free(errors);
}

static void check_history(Control *control) {
    Moment now = control_now(control);
    uint64_t present = machine_digest(control->machine);
    if (!control->history.count || !control->settled || control->attempts == MAX_ATTEMPTS) return;
    if (control_go_to(control, control->history.checkpoints[0].moment).halt.kind == HALT_INTERRUPTED) return;
    if (control_go_to(control, now).halt.kind == HALT_INTERRUPTED) return;
    REQUIRE(control_now(control) == now && machine_digest(control->machine) == present);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Machine *machine = harmless_guest(data[0]);
    Session *session = quiet_session(machine);
    session->colour = data[0] & 0x80;
    char *script = strndup((const char *)data + 1, size - 1);
    for (char *rest = script, *line; !session->quitting && (line = strsep(&rest, "\n"));) {
        if (!rest) visit_completions(session, line, check_completion, NULL);
        try_command(session, line);
    }
    check_history(session->control);
    free(script);
    session_destroy(session);
    machine_destroy(machine);
    return 0;
}
