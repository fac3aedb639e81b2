// The commands that show code, registers and threads.
#include "debugger/commands/commands.h"

#include "debugger/commands/packets.h"
#include "debugger/commands/printing.h"
#include "debugger/values/lines.h"
#include "sim/timing/timing.h"
#include "sim/core/symbolizer.h"
#include "sim/os.h"
#include "exec/cpu/system.h"
#include "decode/registers.h"
#include "base/allocate.h"
#include "base/escape.h"

#include <inttypes.h>

enum { NEARBY_BYTES = 64 };

// The first that is not within a C++ name's parameters or arguments, or NULL.
static const char *outer_comma(const char *text) {
    const char *comma = strchr(text, ',');
    for (; comma; comma = strchr(comma + 1, ',')) {
        int depth = 0;
        for (const char *next = comma; *next && depth >= 0; next++)
            depth += (*next == '(' || *next == '<') - (*next == ')' || (*next == '>' && next[-1] != '-'));
        if (depth >= 0) break;
    }
    return comma;
}

static bool find_range(Session *session, const char *text, uint32_t *start, uint64_t *end) {
    const char *comma = outer_comma(text);
    if (!comma) {
        StackFrame place;
        if (!evaluate_place(session, text, &place)) return false;
        *start = place.real.pc;
        const Symbol *function = machine_symbol_at(session->machine, *start);
        if (function && function->size) *start = function->address;
        *end = (uint64_t)*start + (function && function->size ? function->size : NEARBY_BYTES);
        return true;
    }
    char *first = allocated(strndup(text, comma - text));
    uint64_t address;
    bool valid = evaluate_number(session, first, &address) && evaluate_number(session, comma + 1, end);
    free(first);
    if (!valid) return false;
    *start = address;
    *end = (uint32_t)*end + (*skip_blanks(comma + 1) == '+' ? (uint64_t)*start : 0);
    return true;
}

bool command_disassemble(Session *session, const char *text) {
    uint32_t address;
    uint64_t end;
    if (!find_range(session, text, &address, &end)) return false;
    Style style = session_style(session);
    uint32_t here = session_frame(session).real.pc;
    const SourceLine *shown = NULL;
    while (address < end && !host_take_interrupt(session->machine->host)) {
        const SourceLine *line = machine_line_at(session->machine, address);
        if (line && (!shown || shown->number != line->number || shown->file != line->file)) {
            fputs(paint(&style, COLOUR_FAINT), session->out);
            put_string(basename(line->file), SYNTAX_LINE, session->out);
            fprintf(session->out, ":%u%s\n", line->number, paint(&style, COLOUR_PLAIN));
        }
        shown = line ?: shown;
        fprintf(session->out, "%s %s:  ", address == here ? "=>" : "  ", place_value(session->machine, address).text);
        address = print_packet_at(&style, address);
        if (!address) break;
    }
    return true;
}

static bool print_register_named(Session *session, const char *name, int length, const char *lanes) {
    char expression[64];
    snprintf(expression, sizeof expression, "$%.*s%s%s", length - (*name == '$'), name + (*name == '$'),
             *lanes ? "." : "", lanes);
    Scope scope = session_scope(session);
    Value value;
    scope.dry = true;
    if (!expression_value(&scope, expression, &value)) return complain(session, "%s", scope.error);
    fprintf(session->out, "%-11s ", expression + 1);
    scope.dry = false;
    if (expression_value(&scope, expression, &value)) return print_expression(session, expression, false);
    fprintf(session->out, "<%s>\n", lookup_label(LOOKUP_NOT_SAVED));
    return true;
}

// Those that have only a number are reserved.
static void print_if_named(Session *session, RegisterName name, char file) {
    if (name.text[0] != file || name.text[1] > '9')
        print_register_named(session, name.text, (int)strlen(name.text), "");
}

bool command_info_registers(Session *session, const char *text) {
    for (unsigned reg = 0; !*text && reg <= REG_P3; reg++) print_if_named(session, register_name(reg), 'c');
    for (unsigned number = 0; !*text && session_thread(session)->cpu.system && number <= SREG_PCYCLEHI; number++)
        print_if_named(session, system_register_name(number), 's');
    for (size_t length; *text; text = skip_blanks(text + length)) {
        length = strcspn(text, " \t");
        if (!print_register_named(session, text, (int)length, "")) return false;
    }
    return true;
}

bool command_info_vectors(Session *session, const char *text) {
    static const uint8_t zeros[MAX_VECTOR_BYTES];
    Cpu *cpu = &session_thread(session)->cpu;
    fprintf(session->out, "Vectors have %u bytes. Those not shown are zero.\n", cpu->vector_bytes);
    for (unsigned reg = REG_V0; reg < REG_VTMP; reg++) {
        RegisterName name = register_name(reg);
        if (memcmp(cpu_vector(cpu, reg), zeros, cpu->vector_bytes) != 0 &&
            !print_register_named(session, name.text, (int)strlen(name.text), reg_is_mask(reg) ? "" : text))
            return false;
    }
    return true;
}

bool command_info_timing(Session *session, const char *text) {
    (void)text;
    Machine *machine = session->machine;
    if (!machine->cycle_model) return complain(session, "There is no timing model. Start hexsim with --timing.");
    const Cpu *cpu = &session_thread(session)->cpu;
    Style style = session_style(session);
    Packet packet;
    fprintf(session->out, "The thread is at cycle %" PRIu64 ".\n", cpu->cycles);
    if (!cpu_fetch(cpu, cpu->reg[REG_PC], &packet, &(Event){0})) return true;
    PacketTiming timing = timing_preview(machine->cycle_model, session_thread(session), &packet);
    fprintf(session->out, "Its next packet issues at cycle %" PRIu64 ", if it is in the cache.\n",
            cpu->cycles + timing.costs.of[COST_CYCLES]);
    print_stalls(&style, &timing);
    return true;
}

bool command_info_loops(Session *session, const char *text) {
    (void)text;
    const uint32_t *reg = session_thread(session)->cpu.reg;
    for (unsigned loop = 0; loop < 2; loop++) {
        uint32_t start = reg[loop ? REG_SA1 : REG_SA0], count = reg[loop ? REG_LC1 : REG_LC0];
        if (count)
            fprintf(session->out, "loop%u starts at %s; lc%u = %u, so it goes round %u more time%s\n", loop,
                    place_code(session->machine, start).text, loop, count, count - 1, count == 2 ? "" : "s");
        else
            fprintf(session->out, "loop%u is not set up\n", loop);
    }
    if (reg[REG_LPCFG]) fprintf(session->out, "p3 becomes true after %u more ends of loop0\n", reg[REG_LPCFG]);
    return true;
}

bool command_info_threads(Session *session, const char *text) {
    (void)text;
    Machine *machine = session->machine;
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        Thread *thread = machine->threads[i];
        fprintf(session->out, "%c %-3u %s", thread == session_thread(session) ? '*' : ' ', thread->number,
                place_code(machine, thread->cpu.reg[REG_PC]).text);
        if (thread->waiting) {
            fputs(", waits in ", session->out);
            machine->os->describe_wait(machine, thread, session->out);
        }
        fputc('\n', session->out);
    }
    return true;
}

bool command_info_history(Session *session, const char *text) {
    (void)text;
    const Control *control = session->control;
    const History *history = &control->history;
    if (!history->count) return complain(session, "There is no history, since %s.", history->failure.text);
    fprintf(session->out, "At packet %" PRIu64 ". The history reaches from %" PRIu64 " to %" PRIu64 ".\n",
            moment_packet(control_now(control)), moment_packet(history->checkpoints[0].moment),
            moment_packet(control->latest));
    fprintf(session->out, "It takes %.1f MB of at most %zu, with %u snapshot%s.\n",
            (double)history_bytes(history) / (1 << 20), history->limit >> 20, history->count,
            history->count == 1 ? "" : "s");
    return true;
}
