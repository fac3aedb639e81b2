// Works out a row's operands and flags from its encoding, syntax and body.
#include "gen/model.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static uint32_t bits_of(const Definition *definition, char letter) {
    uint32_t bits = 0;
    for (const char *at = definition->encoding; *at; at++) bits = bits << 1 | (*at == letter);
    return bits;
}

static uint32_t field_of(const Definition *definition, char letter) {
    uint32_t field = bits_of(definition, letter);
    if (!field) fail(definition->place, "%s: the encoding has no bits for operand '%c'", definition->tag, letter);
    return field;
}

static OperandDefinition *find_operand(Definition *definition, const char *name) {
    for (unsigned i = 0; i < definition->row.operand_count; i++)
        if (same(definition->operands[i].name, name)) return &definition->operands[i];
    return NULL;
}

static OperandDefinition *add_operand(Definition *definition, OperandDefinition operand) {
    Row *row = &definition->row;
    OperandDefinition *known = find_operand(definition, operand.name);
    if (known) return known;
    if (operand.file != '#') {
        operand.operand.index = row->reg_count;
        row->reg_count += 1 + operand.operand.pair;
    }
    if (row->operand_count == MAX_OPERANDS || row->reg_count > MAX_REGS)
        fail(definition->place, "%s has too many operands", definition->tag);
    definition->operands[row->operand_count] = operand;
    return &definition->operands[row->operand_count++];
}

// `at` is just past the '#' of "#s11:2!".
static OperandDefinition read_immediate(const Definition *definition, const char **at) {
    char kind = **at, *end;
    bool second = isupper((unsigned char)kind);
    Operand operand = {.field = field_of(definition, second ? 'I' : 'i'), .index = second};
    operand.kind = kind == 'r' ? OPERAND_RELATIVE : tolower(kind) == 's' ? OPERAND_SIGNED : OPERAND_UNSIGNED;
    if (strtol(*at + 1, &end, 10) != __builtin_popcount(operand.field))
        fail(definition->place, "%s: an immediate's width differs from its field's", definition->tag);
    if (end[0] == ':' && isdigit((unsigned char)end[1])) operand.shift = (uint8_t)strtol(end + 1, &end, 10);
    operand.extendable = *end == '!';
    *at = end + operand.extendable;
    return (OperandDefinition){.operand = operand, .name = second ? "Imm" : "imm", .file = '#', .reads = true};
}

// `at` is at the first of them: one for a register, two for a pair and four for a quad.
static size_t count_letters(const char *at) { return strspn(at, (char[]){*at, '\0'}); }

static bool at_register(const char *at) {
    return at[1] && strchr("RPMCVQNOSG", at[0]) && strchr("destuvwxy", at[1]) &&
           !is_name_char(at[1 + count_letters(at + 1)]);
}

static OperandDefinition read_register(const Definition *definition, const char **at) {
    char file = (*at)[0], letter = (*at)[1];
    size_t count = count_letters(*at + 1);
    Operand operand = {.field = field_of(definition, letter), .pair = count > 1, .shift = count == 4 ? 2 : 0};
    int width = __builtin_popcount(operand.field);
    *at += 1 + count;
    switch (file) {
    case 'R': operand.kind = width < 5 ? OPERAND_COMPACT : OPERAND_REGISTER; break;
    case 'P': operand.base = REG_P0; break;
    case 'M': operand.base = REG_M0; break;
    case 'C': operand.base = REG_C0; break;
    case 'V': operand.base = REG_V0; break;
    case 'Q': operand.base = REG_Q0; break;
    case 'N': operand.kind = OPERAND_NEW_SCALAR, file = 'R'; break;
    case 'O': operand.kind = OPERAND_NEW_VECTOR, file = 'V'; break;
    default:
        operand.kind = file == 'S' ? OPERAND_SYSTEM : OPERAND_GUEST;
        return (OperandDefinition){.operand = operand, .name = "imm", .file = '#', .reads = true};
    }
    return (OperandDefinition){
        .operand = operand,
        .name = text("%c%c%.*s", file, letter, operand.pair, &letter),
        .file = file,
        .reads = !strchr("de", letter),
        .writes = strchr("dexy", letter),
        .is_new = starts_with(*at, ".new"),
    };
}

// "Vxxxx" is the pairs Vxx and Wxx.
static void add_upper_pair(Definition *definition, OperandDefinition quad) {
    quad.name = text("W%s", quad.name + 1);
    quad.operand.base += 2;
    quad.implicit = true;
    add_operand(definition, quad);
}

static void read_syntax(Definition *definition) {
    const char *template = "";
    for (const char *at = definition->syntax; *at;) {
        OperandDefinition operand;
        if (at[0] == '#' && at[1] && strchr("rsuSU", at[1])) {
            at++;
            operand = read_immediate(definition, &at);
        } else if ((at == definition->syntax || !is_name_char(at[-1])) && at_register(at)) {
            operand = read_register(definition, &at);
        } else {
            template = text("%s%c", template, *at++);
            continue;
        }
        template = text("%s%%%td", template, add_operand(definition, operand) - definition->operands);
    }
    definition->template = template;
    if (operand_is_quad(&definition->operands->operand)) add_upper_pair(definition, *definition->operands);
}

static OperandDefinition *add_implicit(Definition *definition, const char *name) {
    static const struct {
        const char *name;
        char file;
        Operand operand;
    } known[] = {
        {"SP", 'R', {.base = REG_SP}},
        {"FP", 'R', {.base = REG_FP}},
        {"LR", 'R', {.base = REG_LR}},
        {"GP", 'C', {.base = REG_GP}},
        {"P0", 'P', {.base = REG_P0}},
        {"P1", 'P', {.base = REG_P1}},
        {"P2", 'P', {.base = REG_P2}},
        {"P3", 'P', {.base = REG_P3}},
        {"SA0", 'C', {.base = REG_SA0}},
        {"LC0", 'C', {.base = REG_LC0}},
        {"SA1", 'C', {.base = REG_SA1}},
        {"LC1", 'C', {.base = REG_LC1}},
        {"CSu", 'C', {.base = REG_CS0}},
        {"FRAMEKEY", 'C', {.base = REG_FRAMEKEY}},
        {"FRAMELIMIT", 'C', {.base = REG_FRAMELIMIT}},
        {"USR", 'C', {.base = REG_USR}},
        {"LPCFG", 'C', {.base = REG_LPCFG}},
        {"RESERVATION", 'C', {.base = REG_RESERVATION}},
        {"VTMP", 'V', {.base = REG_VTMP}},
        {"Z", 'V', {.base = REG_Z0, .pair = true}},
        {"PC", '#', {.kind = OPERAND_PC, .index = 1}},
        {"NEXT_PC", '#', {.kind = OPERAND_NEXT_PC, .index = 1}},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (!same(name, known[i].name)) continue;
        OperandDefinition operand = {
            .operand = known[i].operand, .name = name, .file = known[i].file, .implicit = true};
        if (operand.operand.base == REG_CS0) operand.operand.field = field_of(definition, 'u');
        if (operand.file == '#' && find_operand(definition, "Imm"))
            fail(definition->place, "%s cannot have both %s and a second immediate", definition->tag, name);
        return add_operand(definition, operand);
    }
    return NULL;
}

// "Xu" and "Xdd" are the extension bits of Vu and Vdd, and are used as those are.
static void add_extension(Definition *definition, const char *name) {
    const OperandDefinition *vector = name[0] == 'X' ? find_operand(definition, text("V%s", name + 1)) : NULL;
    if (!vector) return;
    OperandDefinition extension = *vector;
    extension.name = name;
    extension.operand.base = REG_X0;
    extension.implicit = true;
    add_operand(definition, extension);
}

static void read_guard(Definition *definition) {
    const char *jump = strchr(definition->syntax, ';'), *guard = definition->syntax;
    Row *row = &definition->row;
    if (jump) row->flags |= ROW_COMPOUND | (strstr(jump, "(!") ? ROW_NEGATED : 0);
    if (!starts_with(guard, "if (")) return;
    bool negated = guard[4] == '!';
    guard += 4 + negated;
    if (tolower(guard[0]) != 'p') return;
    OperandDefinition *operand = guard[0] == 'P' ? find_operand(definition, text("%.2s", guard))
                                                 : add_implicit(definition, text("P%c", guard[1]));
    if (!operand) fail(definition->place, "%s has an unknown guard", definition->tag);
    operand->reads = true;
    operand->is_new = starts_with(guard + 2, ".new");
    row->guard = operand->operand.index;
    row->flags |= ROW_GUARDED | (negated ? ROW_NEGATED : 0);
}

// `after` is the code that follows a mention of the operand.
static void note_use(OperandDefinition *operand, const char *after) {
    after += strspn(after, " ");
    bool assigned = after[0] == '=' && after[1] != '=';
    bool updated = after[0] && strchr("+-|&^", after[0]) && after[1] == '=';
    operand->reads |= !assigned;
    operand->writes |= assigned || updated;
}

static uint32_t flags_of_call(const char *name, const char *arguments) {
    if (*arguments != '(') return 0;
    if (same(name, "load") || starts_with(name, "load_")) return ROW_LOAD | ROW_FAULTS;
    if (same(name, "store") || starts_with(name, "store_")) return ROW_STORE | ROW_FAULTS;
    if (same(name, "fault") || same(name, "fault_at")) return ROW_FAULTS;
    if (same(name, "trap")) return ROW_SYSTEM;
    if (same(name, "jump")) return ROW_BRANCH | (starts_with(arguments, "(imm)") ? ROW_DIRECT : 0);
    return 0;
}

static void read_body(Definition *definition) {
    const char *code = text("%s%s", definition->constants, definition->body);
    Row *row = &definition->row;
    size_t length;
    for (const char *at = code; (at = next_identifier(at, &length)); at += length) {
        const char *name = text("%.*s", (int)length, at);
        OperandDefinition *operand = add_implicit(definition, name);
        if (operand) note_use(operand, at + length);
        add_extension(definition, name);
        row->flags |= flags_of_call(name, at + length);
    }
    if (row->flags & ROW_BRANCH && mentions(code, "NEXT_PC")) row->flags |= ROW_CALL;
    if (row->flags & ROW_BRANCH && (row->flags & ROW_GUARDED || mentions(code, "if"))) row->flags |= ROW_CONDITIONAL;
}

static void summarise_operands(Definition *definition) {
    Row *row = &definition->row;
    for (unsigned i = 0; i < row->operand_count; i++) {
        const OperandDefinition *operand = &definition->operands[i];
        row->operands[i] = operand->operand;
        if (operand->operand.extendable) row->flags |= ROW_EXTENDABLE;
        if (operand->file == '#') continue;
        uint8_t places = operand_places(&operand->operand);
        if (operand->reads || row_ends_loop(row)) row->reads |= places;
        if (operand->writes) row->writes |= places;
        if (operand->is_new) row->news |= places;
    }
}

// The registers between the brackets of an access, and the r29 that a duplex implies.
static void find_address(Definition *definition) {
    const char *mnemonic = strstr(definition->template, "mem");
    if (!mnemonic) return;
    const char *open = strchr(mnemonic, '('), *close = strchr(open, ')');
    for (unsigned i = 0; i < definition->row.operand_count; i++) {
        const OperandDefinition *operand = &definition->operands[i];
        const char *use = strstr(open, text("%%%u", i));
        if (operand->file != '#' && (operand->implicit ? !strchr("PV", operand->file) : use && use < close))
            definition->row.addressing |= operand_places(&operand->operand);
    }
}

static void read_fixed_bits(Definition *definition) {
    Row *row = &definition->row;
    if (row->flags & ROW_HIDDEN) return;
    size_t width = is_duplex_half(definition) ? 13 : 32;
    if (strlen(definition->encoding) != width)
        fail(definition->place, "%s: the encoding has %zu bits, not %zu", definition->tag, strlen(definition->encoding),
             width);
    if (bits_of(definition, 'P') != (width == 32 ? 0xc000 : 0))
        fail(definition->place, "%s: the parse field belongs in bits 15:14 of a word", definition->tag);
    row->match = bits_of(definition, '1');
    row->mask = row->match | bits_of(definition, '0');
    uint32_t used = row->mask | bits_of(definition, 'P') | bits_of(definition, '-');
    for (unsigned i = 0; i < row->operand_count; i++) used |= row->operands[i].field;
    if ((size_t)__builtin_popcount(used) != width)
        fail(definition->place, "%s: the encoding has a letter that no operand uses", definition->tag);
}

// That of most rows of an issue class.
static const char *usual_timing(const char *unit) {
    static const struct {
        const char *timing, *units;
    } usual[] = {
        {"simple", "ALU32_2op ALU32_3op ALU32_ADDI SUBINSN_A EXTENDER ENDLOOP"},
        {"two_step", "ALU64 S_2op S_3op"},
        {"multiply", "M CR"},
        {"compare", "J CJ"},
        {"new_value_jump", "NCJ"},
        {"vector_early", "CVI_VP CVI_VS CVI_VP_VS CVI_VS_VX CVI_VX CVI_VX_DV CVI_VM_STU CVI_4SLOT_MPY"},
    };
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (mentions(usual[i].units, unit)) return usual[i].timing;
    return starts_with(unit, "CVI_") ? "vector" : "memory";
}

void analyse_definition(Definition *definition) {
    Row *row = &definition->row;
    read_syntax(definition);
    read_guard(definition);
    read_body(definition);
    summarise_operands(definition);
    find_address(definition);
    read_fixed_bits(definition);
    if (!definition->timing) definition->timing = usual_timing(definition->unit);
    if (strstr(definition->syntax, ":t")) row->flags |= ROW_LIKELY;
    if (strstr(definition->syntax, ".cur")) row->flags |= ROW_CUR;
    if (strstr(definition->syntax, ".tmp")) row->flags |= ROW_TMP;
    if (strstr(definition->syntax, "sat")) row->flags |= row->flags & ROW_HVX ? ROW_SATURATES : ROW_FLAGS;
}
