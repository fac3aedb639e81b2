// The debugger is compiled to call this in place of output_open, so that what it dumps goes nowhere.
#include "sim/host/output.h"

bool harmless_output_open(Output *output, const char *path, Urgency *is_urgent, Failure *failure) {
    (void)path;
    return output_open(output, "/dev/null", is_urgent, failure);
}
