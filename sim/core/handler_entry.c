#include "sim/core/handler_entry.h"

#include "sim/core/symbolizer.h"

void describe_handler_entry(const Machine *machine, const HandlerEntry *entry, FILE *out) {
    fprintf(out, entry->kind == ENTRY_BY_INTERRUPT ? "interrupt %u" : "exception 0x%02x", entry->number);
    if (entry->name) fprintf(out, " (%s", entry->name);
    if (entry->line >= 0) fprintf(out, " (line %d", entry->line);
    if (entry->has_address) fprintf(out, " at 0x%08x", entry->address);
    fprintf(out, "%s from %s\n", entry->name || entry->line >= 0 ? ")" : "", place_value(machine, entry->from).text);
}
