#include "cli/board_options.h"

#include "cli/text.h"
#include "cli/words.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static void add_file(const Option *option, const char *text, LoadKind with_address) {
    LoadedFile *files = ((StandaloneOptions *)option->field)->files;
    unsigned count = 0;
    while (count < MAX_LOADED_FILES && files[count].path) count++;
    if (count == MAX_LOADED_FILES) usage_error("at most %d files can be loaded beside the program", MAX_LOADED_FILES);
    const char *at = strrchr(text, '@');
    if (at && (!isdigit((unsigned char)at[1]) || strpbrk(at, "./"))) at = NULL; // it is part of the name
    if (!at && with_address == LOAD_BYTES) usage_error("%s needs FILE@ADDRESS, not '%s'", option->name, text);
    files[count] = at ? (LoadedFile){allocated(strndup(text, at - text)), with_address,
                                     parse_count_within(option->name, at + 1, 0, UINT32_MAX)}
                      : (LoadedFile){text, LOAD_ELF, 0};
}

void add_elf_file(const Option *option, const char *text) { add_file(option, text, LOAD_MOVED_ELF); }
void add_raw_file(const Option *option, const char *text) { add_file(option, text, LOAD_BYTES); }

// hexagon-sim takes it as the configuration table has it, without its low 16 bits.
static uint32_t parse_subsystem_base(const char *option, const char *text) {
    uint64_t number = parse_count(option, text), address = number <= UINT16_MAX ? number << 16 : number;
    if (!is_subsystem_base(address))
        usage_error("%s needs a multiple of 0x10000 up to %#x, not '%s'", option, MAX_SUBSYSTEM_BASE, text);
    return address;
}

void set_subsystem_base(const Option *option, const char *text) {
    ((StandaloneOptions *)option->field)->devices.subsystem_base = parse_subsystem_base(option->name, text);
}

static void parse_timer_lines(const char *option, const char *text, DeviceOptions *devices) {
    char *list = allocated(strdup(text)), *rest = list;
    for (devices->timer_frames = 0; rest; devices->timer_frames++) {
        if (devices->timer_frames == MAX_TIMER_FRAMES)
            usage_error("%s takes at most %d lines, one for each frame", option, MAX_TIMER_FRAMES);
        devices->timer_lines[devices->timer_frames] =
            parse_count_within(option, strsep(&rest, ","), 0, L2VIC_LINES - 1);
    }
    free(list);
}

void set_timer_lines(const Option *option, const char *text) {
    parse_timer_lines(option->name, text, &((StandaloneOptions *)option->field)->devices);
}

// One line of a cosim file.
typedef struct PlugIn {
    const char *place; // for messages
    Words words;
    FILE *notes;
} PlugIn;

static void note_idle(const PlugIn *plug_in, const char *word, const char *reason) {
    if (!plug_in->notes) return;
    fprintf(plug_in->notes, "hexagon-sim: %s: ", plug_in->place);
    put_string(word, SYNTAX_LINE, plug_in->notes);
    fprintf(plug_in->notes, " has no effect: %s\n", reason);
}

// NULL if the word is about something else.
static const char *value_of(const char *word, const char *name) {
    size_t length = strlen(name);
    return !strncmp(word, name, length) && word[length] == '=' ? word + length + 1 : NULL;
}

// Bit 0 of each four says that a frame is present. Those without a line of their own get the next.
static void set_frames(const PlugIn *plug_in, uint32_t identities, DeviceOptions *devices) {
    unsigned count = 0;
    while (count < MAX_TIMER_FRAMES && identities >> 4 * count & 1) count++;
    if (!count || identities >> 4 * count & 0x11111111)
        usage_error("%s: --cnttid must give from 1 to %d frames, from frame 0 on", plug_in->place, MAX_TIMER_FRAMES);
    for (unsigned i = devices->timer_frames; i < count; i++)
        devices->timer_lines[i] = i ? (devices->timer_lines[i - 1] + 1) % L2VIC_LINES : 3;
    devices->timer_frames = count;
}

// qtimer.so --csr_base=0xfc900000 --irq_p=3,4 --freq=19200000 --cnttid=0x11
static void add_timer(const PlugIn *plug_in, DeviceOptions *devices) {
    const char *identities = NULL;
    devices->lacks_timer = false;
    for (char **word = plug_in->words.items + 1; *word; word++) {
        const char *base = value_of(*word, "--csr_base"), *lines = value_of(*word, "--irq_p");
        const char *hertz = value_of(*word, "--freq"), *frames = value_of(*word, "--cnttid");
        if (base) devices->timer_base = parse_subsystem_base(plug_in->place, base) + TIMER_OFFSET;
        if (lines) parse_timer_lines(plug_in->place, lines, devices);
        if (hertz && parse_count(plug_in->place, hertz) != TIMER_HERTZ)
            note_idle(plug_in, *word, "the timer runs at 19.2 MHz");
        if (!base && !lines && !hertz && !frames) note_idle(plug_in, *word, "it is not known");
        identities = frames ?: identities;
    }
    if (identities) set_frames(plug_in, parse_count_within(plug_in->place, identities, 0, UINT32_MAX), devices);
    if (!devices->subsystem_base && devices->timer_base) devices->subsystem_base = devices->timer_base - TIMER_OFFSET;
}

// l2vic.so 32 0xfc910000, where the first number is of its words of lines. It always has 32.
static void add_l2vic(const PlugIn *plug_in, DeviceOptions *devices) {
    if (plug_in->words.count < 3) usage_error("%s: the L2VIC needs a size and an address", plug_in->place);
    devices->lacks_l2vic = false;
    devices->l2vic_base = parse_count_within(plug_in->place, plug_in->words.items[2], PAGE_BYTES, UINT32_MAX);
    if (devices->l2vic_base % PAGE_BYTES) usage_error("%s: the L2VIC needs a multiple of 0x1000", plug_in->place);
}

static bool is_named(const PlugIn *plug_in, const char *name) {
    const char *file = basename(plug_in->words.items[0]);
    return strcspn(file, ".") == strlen(name) && !strncasecmp(file, name, strlen(name));
}

static void add_plug_in(const PlugIn *plug_in, DeviceOptions *devices) {
    if (is_named(plug_in, "qtimer"))
        add_timer(plug_in, devices);
    else if (is_named(plug_in, "l2vic"))
        add_l2vic(plug_in, devices);
    else
        note_idle(plug_in, plug_in->words.items[0],
                  "only qtimer.so and l2vic.so are built in, and no plug-in is loaded");
}

void read_cosim_file(const char *path, DeviceOptions *devices, FILE *notes) {
    Text text = text_read(path);
    if (!text.bytes) usage_error("cannot read %s: %s", path, strerror(errno));
    text_normalise(&text);
    if (memchr(text.bytes, 0, text.size)) usage_error("%s is not text in UTF-8", path);
    unsigned number = 0;
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));) {
        char *place = formatted("%s:%u", path, ++number);
        PlugIn plug_in = {place, .notes = notes};
        for (char *slash = line; (slash = strchr(slash, '\\'));) *slash = '/'; // in a path from Windows
        if (words_split(&plug_in.words, line, "{dir}")) usage_error("%s: a quotation never ends", place);
        if (plug_in.words.count) add_plug_in(&plug_in, devices);
        words_free(&plug_in.words);
        free(place);
    }
    free(text.bytes);
}
