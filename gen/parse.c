// Reads .def files and expands their families. docs/instructions.md describes the notation.
#include "gen/model.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef enum TokenKind { TOKEN_END, TOKEN_WORD, TOKEN_STRING, TOKEN_EXPRESSION, TOKEN_BODY, TOKEN_BAR } TokenKind;

typedef struct Attributes {
    const char *unit, *timing;
    uint64_t flags;
    uint8_t slots, since, until;
} Attributes;

typedef struct Alternative {
    const char *bits, *tag, *expression;
    const char **texts;
    size_t text_count;
    Attributes attributes;
} Alternative;

typedef struct Choice {
    const char *name;
    Alternative *alternatives;
    size_t count;
    const Alternative *chosen;
} Choice;

enum { LETTERS = 26 };

typedef struct Parser {
    Model *model;
    const char *at;
    int line;
    bool hvx;
    TokenKind kind; // of the token not yet taken
    const char *token;
    Place place;
    Attributes unit;
    Choice choices[LETTERS];
} Parser;

static const char *skip_comment(const char *at) { return starts_with(at, "//") ? at + strcspn(at, "\n") : at; }

static const char *skip_brackets(const Parser *parser, const char *at, char open, char close) {
    for (int depth = 0; *(at = skip_comment(at)); at++) {
        depth += (*at == open) - (*at == close);
        if (depth == 0) return at + 1;
    }
    fail(parser->place, "this '%c' is never closed", open);
}

static void move_to(Parser *parser, const char *at) {
    for (; parser->at < at; parser->at++) parser->line += *parser->at == '\n';
}

static void advance(Parser *parser) {
    const char *start = parser->at, *end;
    while (isspace((unsigned char)*(start = skip_comment(start)))) start++;
    move_to(parser, start);
    parser->place.line = parser->line;
    switch (*start) {
    case '\0': parser->kind = TOKEN_END, end = start; break;
    case '|': parser->kind = TOKEN_BAR, end = start + 1; break;
    case '(': parser->kind = TOKEN_EXPRESSION, end = skip_brackets(parser, start, '(', ')'); break;
    case '{': parser->kind = TOKEN_BODY, end = skip_brackets(parser, start, '{', '}'); break;
    case '"':
        parser->kind = TOKEN_STRING, end = start + 1 + strcspn(start + 1, "\"\n");
        if (*end++ != '"') fail(parser->place, "this string is never closed");
        break;
    default: parser->kind = TOKEN_WORD, end = start + strcspn(start, " \t\r\n|{\"");
    }
    int quotes = parser->kind == TOKEN_STRING;
    parser->token = text("%.*s", (int)(end - start) - 2 * quotes, start + quotes);
    move_to(parser, end);
}

static const char *take(Parser *parser, TokenKind kind, const char *what) {
    const char *token = parser->token;
    if (parser->kind != kind) fail(parser->place, "expected %s, found '%.20s'", what, token);
    advance(parser);
    return token;
}

static uint8_t parse_slots(Place place, const char *digits) {
    uint8_t slots = 0;
    for (const char *digit = digits; *digit; digit++) {
        if (*digit < '0' || *digit > '3') fail(place, "'%s' is not a list of slots", digits);
        slots |= 1 << (*digit - '0');
    }
    return slots;
}

static uint8_t parse_core(const char *digits) {
    return same(digits, "5") ? ARCH_V5 : same(digits, "55") ? ARCH_V55 : (uint8_t)strtoul(digits, NULL, 16);
}

static uint64_t parse_flag(Place place, const char *word) {
    static const struct {
        const char *name;
        uint64_t flags;
    } known[] = {
        {"solo", ROW_SOLO},
        {"solo-ax", ROW_SOLO_AX},
        {"late-pred", ROW_LATE_PRED},
        {"no-slot1-store", ROW_NO_SLOT1_STORE},
        {"slot1-alu-only", ROW_SLOT1_ALU_ONLY},
        {"must-extend", ROW_MUST_EXTEND},
        {"one-branch", ROW_ONE_BRANCH},
        {"flags", ROW_FLAGS},
        {"float", ROW_FLOAT | ROW_FLAGS},
        {"monitor", ROW_MONITOR | ROW_SYSTEM},
        {"guest", ROW_GUEST | ROW_SYSTEM},
        {"system", ROW_SYSTEM},
        {"translates", ROW_TRANSLATES},
        {"all-vectors", ROW_ALL_VECTORS},
        {"returns", ROW_RETURN},
        {"loop-setup", ROW_LOOP_SETUP},
        {"lanewise", ROW_LANEWISE},
        {"hidden", ROW_HIDDEN},
        {"unimplemented", ROW_UNIMPLEMENTED | ROW_SYSTEM},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (same(word, known[i].name)) return known[i].flags;
    fail(place, "unknown attribute '%s'", word);
}

static bool at_statement(const Parser *parser) { return mentions("include unit choice insn", parser->token); }

static Attributes parse_attributes(Parser *parser) {
    Attributes attributes = {0};
    for (; parser->kind == TOKEN_WORD && !at_statement(parser); advance(parser)) {
        const char *word = parser->token, *value = word + strcspn(word, "=") + 1;
        if (starts_with(word, "since=v"))
            attributes.since = parse_core(value + 1);
        else if (starts_with(word, "until=v"))
            attributes.until = parse_core(value + 1);
        else if (starts_with(word, "slots="))
            attributes.slots = parse_slots(parser->place, value);
        else if (starts_with(word, "unit="))
            attributes.unit = value;
        else if (starts_with(word, "timing="))
            attributes.timing = value;
        else
            attributes.flags |= parse_flag(parser->place, word);
    }
    return attributes;
}

static void apply_attributes(Definition *definition, const Attributes *attributes) {
    Row *row = &definition->row;
    row->flags |= attributes->flags;
    if (attributes->unit) definition->unit = attributes->unit;
    if (attributes->timing) definition->timing = attributes->timing;
    if (attributes->slots) row->slots = attributes->slots;
    if (attributes->since > row->since) row->since = attributes->since;
    if (attributes->until) row->until = attributes->until;
}

static bool is_choice_letter(char c) { return c >= 'A' && c <= 'Z' && c != 'I' && c != 'P'; }

static void parse_alternative(Parser *parser, Alternative *alternative) {
    alternative->bits = take(parser, TOKEN_WORD, "an alternative's bits");
    alternative->tag = take(parser, parser->kind == TOKEN_STRING ? TOKEN_STRING : TOKEN_WORD, "its part of the tag");
    do *APPEND(alternative->texts, alternative->text_count) = take(parser, TOKEN_STRING, "its text in quotes");
    while (parser->kind == TOKEN_STRING);
    if (parser->kind == TOKEN_EXPRESSION)
        alternative->expression = take(parser, TOKEN_EXPRESSION, "an expression");
    else
        alternative->expression = text("%lu", strtoul(alternative->bits, NULL, 2));
    alternative->attributes = parse_attributes(parser);
}

static void parse_choice(Parser *parser) {
    const char *letter = take(parser, TOKEN_WORD, "a letter");
    if (!is_choice_letter(*letter) || letter[1]) fail(parser->place, "a choice takes one capital other than I and P");
    Choice choice = {.name = take(parser, TOKEN_WORD, "a name")};
    for (;; advance(parser)) {
        parse_alternative(parser, APPEND(choice.alternatives, choice.count));
        if (parser->kind != TOKEN_BAR) break;
    }
    parser->choices[*letter - 'A'] = choice;
}

static const char *substitute(const Parser *parser, Place place, const char *pattern, bool in_tag) {
    enum { MOST_SUBSTITUTIONS = 1000 };
    const char *dollar;
    for (int count = 0; (dollar = strchr(pattern, '$')); count++) {
        const Alternative *chosen = is_choice_letter(dollar[1]) ? parser->choices[dollar[1] - 'A'].chosen : NULL;
        if (!chosen) fail(place, "$%c is not a choice in this encoding", dollar[1]);
        size_t primes = strspn(dollar + 2, "'");
        if (primes >= chosen->text_count) fail(place, "choice %c has no text number %zu", dollar[1], primes + 1);
        if (count == MOST_SUBSTITUTIONS) fail(place, "choice %c expands to itself", dollar[1]);
        const char *value = in_tag && !primes ? chosen->tag : chosen->texts[primes];
        pattern = text("%.*s%s%s", (int)(dollar - pattern), pattern, value, dollar + 2 + primes);
    }
    return pattern;
}

// Only the constants in use are declared, so that rows which differ in a mere hint share their function.
static const char *declare_constants(const Parser *parser, const Definition *definition, const char *code,
                                     uint32_t *declared) {
    const char *constants = "";
    for (int letter = 0; letter < LETTERS; letter++) {
        const Choice *choice = &parser->choices[letter];
        if (!choice->chosen || *declared >> letter & 1 || !mentions(code, choice->name)) continue;
        *declared |= 1U << letter;
        const char *value = substitute(parser, definition->place, choice->chosen->expression, false);
        const char *needed = declare_constants(parser, definition, value, declared);
        constants = text("%s%s    const __auto_type %s = %s;\n", constants, needed, choice->name, value);
    }
    return constants;
}

static void add_row(Parser *parser, Definition definition, const Attributes *own) {
    uint32_t declared = 0;
    definition.tag = substitute(parser, definition.place, definition.tag, true);
    definition.syntax = substitute(parser, definition.place, definition.syntax, false);
    definition.body = substitute(parser, definition.place, definition.body, false);
    definition.constants = declare_constants(parser, &definition, definition.body, &declared);
    apply_attributes(&definition, own);
    analyse_definition(&definition);
    *APPEND(parser->model->definitions, parser->model->definition_count) = definition;
}

static const char *fill_bits(Place place, const char *encoding, char letter, const char *bits) {
    char *filled = text("%s", encoding);
    size_t used = 0, count = strlen(bits);
    for (char *at = filled; *at; at++)
        if (*at == letter && used++ < count) *at = bits[used - 1];
    if (used != count)
        fail(place, "the encoding has %zu of %c, but its alternative '%s' has %zu", used, letter, bits, count);
    return filled;
}

static void expand(Parser *parser, const Definition *family, const Attributes *own) {
    const char *letter = family->encoding;
    while (*letter && !is_choice_letter(*letter)) letter++;
    if (!*letter) {
        add_row(parser, *family, own);
        return;
    }
    Choice *choice = &parser->choices[*letter - 'A'];
    if (!choice->name || choice->chosen) fail(family->place, "no choice defines the letter %c", *letter);
    for (size_t i = 0; i < choice->count; i++) {
        Definition member = *family;
        choice->chosen = &choice->alternatives[i];
        member.encoding = fill_bits(family->place, family->encoding, *letter, choice->chosen->bits);
        apply_attributes(&member, &choice->chosen->attributes);
        expand(parser, &member, own);
    }
    choice->chosen = NULL;
}

static void parse_insn(Parser *parser) {
    Definition family = {.place = parser->place,
                         .row = {.flags = parser->hvx ? ROW_HVX : 0, .since = ARCH_V5, .until = UINT8_MAX}};
    if (!parser->unit.unit) fail(parser->place, "a 'unit' line must come before the first instruction");
    apply_attributes(&family, &parser->unit);
    family.tag = take(parser, TOKEN_WORD, "a tag");
    family.encoding = take(parser, TOKEN_WORD, "an encoding");
    family.syntax = take(parser, TOKEN_STRING, "the syntax in quotes");
    Attributes own = parse_attributes(parser);
    family.body_place = parser->place;
    family.body = take(parser, TOKEN_BODY, "a body in braces");
    expand(parser, &family, &own);
}

static void parse_unit(Parser *parser) {
    const char *name = take(parser, TOKEN_WORD, "an issue class");
    uint8_t slots = parse_slots(parser->place, take(parser, TOKEN_WORD, "its slots"));
    parser->unit = parse_attributes(parser);
    parser->unit.unit = name;
    parser->unit.slots = slots;
}

static void parse_include(Parser *parser) {
    *APPEND(parser->model->includes, parser->model->include_count) =
        (Include){take(parser, TOKEN_STRING, "a header in quotes"), parser->hvx};
}

void parse_definitions(Model *model, const char *path) {
    Parser parser = {.model = model, .at = read_file(path), .line = 1, .hvx = strstr(path, "hvx/isa/")};
    parser.place.file = path;
    for (advance(&parser); parser.kind != TOKEN_END;) {
        Place place = parser.place;
        const char *keyword = take(&parser, TOKEN_WORD, "'insn', 'choice', 'unit' or 'include'");
        if (same(keyword, "insn"))
            parse_insn(&parser);
        else if (same(keyword, "choice"))
            parse_choice(&parser);
        else if (same(keyword, "unit"))
            parse_unit(&parser);
        else if (same(keyword, "include"))
            parse_include(&parser);
        else
            fail(place, "expected 'insn', 'choice', 'unit' or 'include', found '%s'", keyword);
    }
}
