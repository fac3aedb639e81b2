#include "sim/linux/strace.h"

#include "sim/linux/constant_names.h"
#include "sim/linux/guest_time.h"
#include "sim/core/symbolizer.h"
#include "base/escape.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

enum { SHOWN_BYTES = 32, SHOWN_ITEMS = 8 };

static void print_bytes(Call *call, uint32_t address, uint64_t size, size_t limit, FILE *out) {
    size_t shown = size < limit ? size : limit;
    const char *bytes = guest_span(call, address, shown, ACCESS_READ);
    if (!bytes) {
        fprintf(out, "%#x", address);
        return;
    }
    fputc('"', out);
    put_bytes(bytes, shown, SYNTAX_C_STRING, out);
    fputs(shown < size ? "\"..." : "\"", out);
}

static bool print_text(Call *call, uint32_t address, FILE *out) {
    char text[PATH_MAX];
    if (guest_text(call, address, text, sizeof text) != 0) return false;
    print_bytes(call, address, strlen(text), PATH_MAX, out);
    return true;
}

static bool print_texts(Call *call, uint32_t address, FILE *out) {
    uint32_t text;
    if (!guest_span(call, address, sizeof text, ACCESS_READ)) return false;
    fputc('[', out);
    for (unsigned i = 0; i <= SHOWN_ITEMS && !guest_read(call, address + 4 * i, &text, sizeof text) && text; i++) {
        fputs(i ? ", " : "", out);
        if (i == SHOWN_ITEMS)
            fputs("...", out);
        else if (!print_text(call, text, out))
            fprintf(out, "%#x", text);
    }
    fputc(']', out);
    return true;
}

static bool print_vector(Call *call, uint32_t address, uint32_t count, int64_t total, FILE *out) {
    uint32_t pieces[SHOWN_ITEMS][2], shown = count < SHOWN_ITEMS ? count : SHOWN_ITEMS;
    if (total < 0 || guest_read(call, address, pieces, shown * sizeof *pieces) != 0) return false;
    fputc('[', out);
    for (unsigned i = 0; i < shown; i++) {
        int64_t size = pieces[i][1] < total ? pieces[i][1] : total;
        fputs(i ? ", " : "", out);
        print_bytes(call, pieces[i][0], size, SHOWN_BYTES, out);
        total -= size;
    }
    fputs(shown < count ? ", ...]" : "]", out);
    return true;
}

static void print_signal(uint32_t signal, FILE *out) {
    const char *name = signal < 32 ? sigabbrev_np((int)signal) : NULL;
    if (name)
        fprintf(out, "SIG%s", name);
    else
        fprintf(out, "%d", (int)signal);
}

static bool print_signal_set(Call *call, uint32_t address, FILE *out) {
    SignalSet set;
    if (guest_read(call, address, &set, sizeof set) != 0) return false;
    bool inverted = __builtin_popcountll(set) > SIGNAL_COUNT / 2;
    fputs(inverted ? "~[" : "[", out);
    for (SignalSet left = inverted ? ~set : set; left;) {
        print_signal(__builtin_ctzll(left) + 1, out);
        left &= left - 1;
        fputs(left ? " " : "", out);
    }
    fputc(']', out);
    return true;
}

static bool print_time(Call *call, uint32_t address, FILE *out) {
    int64_t time;
    return guest_read_time(call, address, &time) == 0 &&
           fprintf(out, "%" PRId64 ".%09" PRId64 "s", time / NANOSECONDS, time % NANOSECONDS);
}

// Shows what a pointer leads to, or gives false.
static bool print_target(Call *call, ArgKind kind, unsigned index, int64_t result, FILE *out) {
    uint32_t address = call->arg[index];
    int32_t pair[2];
    switch (kind) {
    case ARG_PATH:
    case ARG_ENTRY:
    case ARG_OPTIONAL_PATH:
    case ARG_TEXT: return print_text(call, address, out);
    case ARG_TEXTS: return print_texts(call, address, out);
    case ARG_BYTES_IN: print_bytes(call, address, call->arg[index + 1], SHOWN_BYTES, out); return true;
    case ARG_BYTES_OUT:
        if (result >= 0) print_bytes(call, address, result, SHOWN_BYTES, out);
        return result >= 0;
    case ARG_VECTOR_IN: return print_vector(call, address, call->arg[index + 1], INT64_MAX, out);
    case ARG_VECTOR_OUT: return print_vector(call, address, call->arg[index + 1], result, out);
    case ARG_FD_PAIR:
        return result >= 0 && !guest_read(call, address, pair, sizeof pair) &&
               fprintf(out, "[%d, %d]", pair[0], pair[1]);
    case ARG_TIME_IN: return print_time(call, address, out);
    case ARG_TIME_OUT: return result >= 0 && print_time(call, address, out);
    case ARG_SIGNAL_SET: return print_signal_set(call, address, out);
    default: return false;
    }
}

static void print_argument(Call *call, ArgKind kind, unsigned index, int64_t result, FILE *out) {
    uint32_t value = call->arg[index];
    switch (kind) {
    case ARG_INT:
    case ARG_FD: fprintf(out, "%d", (int)value); break;
    case ARG_SIZE: fprintf(out, "%u", value); break;
    case ARG_HEX: fprintf(out, "%#x", value); break;
    case ARG_VARIABLE: fputs(place_value(call->machine, value).text, out); break;
    case ARG_WIDE: fprintf(out, "%" PRId64, call_wide(call, index)); break;
    case ARG_MODE: fprintf(out, "%#o", value); break;
    case ARG_DIRECTORY: (int)value == AT_FDCWD ? fputs("AT_FDCWD", out) : fprintf(out, "%d", (int)value); break;
    case ARG_SIGNAL: print_signal(value, out); break;
    default:
        if (kind >= ARG_OPEN_FLAGS)
            print_constant_names(kind, value, out);
        else if (!value)
            fputs("NULL", out);
        else if (!print_target(call, kind, index, result, out))
            fprintf(out, "%#x", value);
    }
}

void strace_print_call(Call *call, int64_t result, FILE *out) {
    static const uint8_t unknown[CALL_ARGS] = {ARG_HEX, ARG_HEX, ARG_HEX};
    const CallRow *row = call_row(call->number);
    const uint8_t *kinds = row && row->supported ? row->args : unknown;
    if (row)
        fprintf(out, "%s(", row->name);
    else
        fprintf(out, "syscall_%u(", call->number);
    for (unsigned i = 0; i < CALL_ARGS && kinds[i] != ARG_NONE; i++) {
        if (kinds[i] == ARG_UNUSED) continue;
        fputs(i ? ", " : "", out);
        print_argument(call, kinds[i], i, result, out);
    }
    fputc(')', out);
}

void strace_line(Call *call, int64_t result) {
    FILE *out = call->machine->options.strace;
    if (!out) return;
    const CallRow *row = call_row(call->number);
    fprintf(out, "%d ", call->task->id);
    strace_print_call(call, result, out);
    if (result == CALL_BLOCKED)
        fputs(" waits\n", out);
    else if (result == CALL_RESTARTED)
        fputs(" = ? (to be restarted)\n", out);
    else if (result == CALL_NO_RESULT)
        fputs(" = ?\n", out);
    else if (result < 0)
        fprintf(out, " = -1 %s (%s)\n", strerrorname_np((int)-result), strerrordesc_np((int)-result));
    else
        fprintf(out, row->result == GIVES_ADDRESS ? " = %#x\n" : " = %u\n", (uint32_t)result);
}

void strace_signal(Machine *machine, Thread *thread, const SignalInfo *info) {
    FILE *out = machine->options.strace;
    if (!out) return;
    fprintf(out, "%d --- ", task_of(thread)->id);
    print_signal(info->number, out);
    fputs(" ---\n", out);
}
