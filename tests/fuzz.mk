# make fuzz, or one target as in make fuzz/loader. docs/fuzzing.md describes them.
# Variables: FUZZ_SECONDS for a campaign; otherwise FUZZ_RUNS for a short round; FUZZ_SEED; FUZZ_INPUT to replay a file.

FUZZ_TARGETS := board calls debugger decoder engines loader recording remote
FUZZ_GOALS := $(FUZZ_TARGETS:%=fuzz/%)
.PHONY: fuzz $(FUZZ_GOALS)

ifndef FUZZ_FOLDER
# The fuzzers are part of the build that test-sanitize uses.
fuzz $(FUZZ_GOALS): sanitize-folder
	+@$(call sanitized_make,$(BUILD)/sanitize) FUZZ_FOLDER=$(BUILD)/fuzz $@
else
FUZZ_SEED ?= 1
FUZZ_RUNS ?= 2000
fuzz: $(FUZZ_GOALS)

# Objects are compiled again to report their coverage, but for those that are huge, have flags of their own, or walk
# the whole address space.
UNGUIDED := $(INSTANTIATED) $(addprefix $(BUILD)/,exec/memory/memory.o exec/memory/soft_tlb.o sim/core/page_store.o)
FUZZ_SUPPORT := $(patsubst %.c,$(BUILD)/%.o, \
    $(filter-out $(FUZZ_TARGETS:%=tests/fuzz/%.c) tests/unit/test_%,$(wildcard tests/fuzz/*.c tests/unit/*.c)))
GUIDED := $(patsubst $(BUILD)/%,$(BUILD)/guided/%,$(filter-out $(UNGUIDED),$(OBJECTS)) $(DEBUGGER_OBJECTS) \
    $(BUILD)/cli/disassemble.o $(BUILD)/cli/recorded_settings.o)
FUZZERS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%)

$(BUILD)/guided/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -O1 -fsanitize=fuzzer-no-link $(COVERAGE) -MMD -MP -c $< -o $@
-include $(GUIDED:.o=.d)
# Watching comparisons here would halve the speed, and no input holds the values that they compare.
$(BUILD)/guided/exec/%.o: private COVERAGE := -fno-sanitize-coverage=trace-cmp

$(BUILD)/guided/all.a: $(GUIDED) $(UNGUIDED) $(FUZZ_SUPPORT)
	rm -f $@ && $(AR) rcsT $@ $^

$(FUZZERS): $(BUILD)/%: $(BUILD)/guided/%.o $(BUILD)/guided/all.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

# A target runs in $(FUZZ_FOLDER)/NAME. Its prerequisites may put files there, and first inputs in seeds/.
# A campaign goes on from the corpus of the last one, while a round starts afresh so that it can be repeated.
FUZZ_CORPUS := $(if $(FUZZ_SECONDS),corpus,round)
$(FUZZ_GOALS): fuzz/%: $(BUILD)/tests/fuzz/%
ifdef FUZZ_INPUT
	mkdir -p $(FUZZ_FOLDER)/$* && cd $(FUZZ_FOLDER)/$* && $(abspath $<) -timeout=20 $(abspath $(FUZZ_INPUT))
else
	@mkdir -p $(FUZZ_FOLDER)/$* && cd $(FUZZ_FOLDER)/$* && rm -rf round && mkdir -p seeds $(FUZZ_CORPUS) && \
	if $(abspath $<) -seed=$(FUZZ_SEED) -timeout=20 -reload=0 -close_fd_mask=3 \
	    $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-runs=$(FUZZ_RUNS)) $(FUZZ_FLAGS) \
	    $(addprefix -dict=,$(abspath $(wildcard tests/fuzz/$*.dict))) \
	    $(FUZZ_CORPUS) seeds $(abspath $(wildcard tests/fuzz/found/$*)) </dev/null >log 2>&1; \
	then awk '$$2 == "DONE" { print "$@: " substr($$1, 2) " runs, " $$4 " edges covered, corpus " $$8 }' log; \
	else tail -n 80 log; echo "$@: the log and the input are in $(FUZZ_FOLDER)/$*"; exit 1; fi
endif

fuzz/board: FUZZ_RUNS = 1000
fuzz/board: FUZZ_FLAGS = -max_len=256 -len_control=0
fuzz/calls: FUZZ_FLAGS = -max_len=512 -len_control=0
fuzz/decoder: FUZZ_RUNS = 100000
fuzz/decoder: FUZZ_FLAGS = -max_len=32 -len_control=0
fuzz/engines: FUZZ_RUNS = 1000
# Under a profile, each store into code has five compilers start afresh.
fuzz/engines: FUZZ_FLAGS = -max_len=96 -len_control=0 -close_fd_mask=0 -timeout=120
fuzz/debugger fuzz/remote: FUZZ_RUNS = 1000
fuzz/debugger fuzz/remote: FUZZ_FLAGS = -max_len=512 -len_control=0
fuzz/loader: FUZZ_RUNS = 3000
fuzz/recording: FUZZ_RUNS = 1000

# What would reach the host is replaced by the stand-ins of harness.c and remote.c.
replacing = $(foreach function,$1,-Xlinker --wrap=$(function))
$(addprefix $(BUILD)/tests/fuzz/,loader debugger remote): private override LDFLAGS += \
    $(call replacing,host_perform host_open_image host_take_interrupt)
$(BUILD)/tests/fuzz/board: private override LDFLAGS += $(call replacing,host_perform)
$(BUILD)/tests/fuzz/remote: private override LDFLAGS += \
    $(call replacing,connection_accept connection_receive connection_send connection_watch connection_unwatch)
$(BUILD)/guided/debugger/%.o: private override CPPFLAGS += -Dfopen=harmless_fopen -Doutput_open=harmless_output_open \
    -Dmalloc=scarce_malloc -Dcalloc=scarce_calloc

# The programs that are debugged, and the loader's seeds. They are the same wherever the project is.
FUZZ_GUESTS := $(patsubst %,$(FUZZ_FOLDER)/guests/%.elf,plain optimised standalone threads)
LOADER_SEEDS := $(patsubst %,$(FUZZ_FOLDER)/loader/seeds/%.elf,plain optimised standalone moving compressed object)
GUEST_SOURCE = tests/guests/tour.c
GUEST_OPTIONS_plain := -O0
GUEST_OPTIONS_optimised := -O1 -gdwarf-4 -ffunction-sections -funwind-tables
GUEST_OPTIONS_standalone := -O0 --config=examples/standalone/clang.cfg -ffunction-sections -Wl,--gc-sections
GUEST_OPTIONS_threads := -O1 -mhvx-length=128b
GUEST_OPTIONS_moving := -O1 -fPIE -fvisibility=hidden -fno-inline -Wl,-pie,--no-dynamic-linker
GUEST_OPTIONS_compressed := -O0 -gdwarf-4 -gz=zlib
GUEST_OPTIONS_object := -O2 -c -ffunction-sections
$(FUZZ_FOLDER)/guests/threads.elf: GUEST_SOURCE = tests/guests/linux/fuzzed.c
GUEST_OPTIONS_recorded := -Os -s
RECORDED := $(FUZZ_FOLDER)/guests/recorded.elf
$(RECORDED): GUEST_SOURCE = tests/guests/linux/recorded.c

$(FUZZ_GUESTS) $(LOADER_SEEDS) $(RECORDED): tests/guests/tour.c $(addprefix tests/guests/linux/,fuzzed.c recorded.c) \
    $(wildcard examples/standalone/*)
	@mkdir -p $(@D)
	$(FREESTANDING) $(GUEST_OPTIONS_$(basename $(@F))) -Qunused-arguments -ffile-prefix-map=$(CURDIR)=. \
	    -Wl,-z,max-page-size=4096 $(GUEST_SOURCE) -o $@

$(FUZZ_FOLDER)/%/tour.c: tests/guests/tour.c
	@mkdir -p $(@D) && cp $< $@

RECORDING_SEEDS := $(addprefix $(FUZZ_FOLDER)/recording/seeds/,files sockets children)
$(RECORDING_SEEDS): $(RECORDED) $(BUILD)/hexsim
	@mkdir -p $(@D)
	cd $(<D) && $(abspath $(BUILD)/hexsim) --record=$(abspath $@) $(<F) $(@F) </dev/null >/dev/null

$(FUZZ_FOLDER)/recording/seeds/standalone: $(FUZZ_FOLDER)/guests/standalone.elf $(BUILD)/hexsim
	@mkdir -p $(@D)
	$(BUILD)/hexsim --record=$@ --max-packets=2000 $< </dev/null >/dev/null 2>&1 || test -s $@

fuzz/recording: $(RECORDING_SEEDS) $(FUZZ_FOLDER)/recording/seeds/standalone
fuzz/board fuzz/debugger fuzz/remote: $(FUZZ_GUESTS)
fuzz/loader: $(LOADER_SEEDS)
fuzz/loader fuzz/debugger: fuzz/%: $(FUZZ_FOLDER)/%/tour.c
endif
