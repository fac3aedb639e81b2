// The hexsim command.
#include "cli/disassemble.h"
#include "cli/options.h"
#include "cli/streams.h"
#include "cli/values.h"

const int usage_status = FAILURE_SIMULATOR;

int main(int argc, char **argv) {
    RunOptions run = parse_command_line(add_options_from_variable(run_defaults()), argc, argv);
    if (run.debug.mode) run.debugger = run.debug.mode == DEBUG_REMOTELY ? debug_remotely : debug_at_prompt;
    run.die_of_signal = true;
    run.machine.core.offers_debugger = !run.debugger;
    if (run.disassemble) survive_failed_writes();
    return run.disassemble ? disassemble_program(run.machine.core.program, run.machine.core.arch) : run_program(&run);
}
