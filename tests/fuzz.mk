# make fuzz, or one target as in make fuzz/loader. docs/fuzzing.md describes them.
# Variables: FUZZ_SECONDS for a campaign; otherwise FUZZ_RUNS for a short round; FUZZ_SEED.

FUZZ_TARGETS := $(basename $(notdir $(shell grep -ls '^int LLVMFuzzerTestOneInput' tests/fuzz/*.c)))
FUZZ_GOALS := $(FUZZ_TARGETS:%=fuzz/%)
.PHONY: fuzz $(FUZZ_GOALS)

ifndef FUZZ_FOLDER
# The fuzzers are part of the build that test-sanitize uses.
fuzz $(FUZZ_GOALS):
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitize SANITIZE=address,undefined FUZZ_FOLDER=$(BUILD)/fuzz $@
else
FUZZ_SEED ?= 1
FUZZ_RUNS ?= 2000
fuzz: $(FUZZ_GOALS)

# Objects are compiled again to report their coverage, but for the few that are huge or have flags of their own.
UNGUIDED := $(INSTANTIATED) $(BUILD)/exec/jit/stitch.o $(BUILD)/exec/jit/worker.o
FUZZ_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(FUZZ_TARGETS:%=tests/fuzz/%.c),$(wildcard tests/fuzz/*.c)))
GUIDED := $(patsubst $(BUILD)/%,$(BUILD)/guided/%,$(filter-out $(UNGUIDED),$(OBJECTS)) $(DEBUGGER_OBJECTS) \
    $(BUILD)/cli/disassemble.o)
FUZZERS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%)

$(BUILD)/guided/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -O1 -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@
-include $(GUIDED:.o=.d)

$(BUILD)/guided/all.a: $(GUIDED) $(UNGUIDED) $(FUZZ_SUPPORT) $(UNIT_SUPPORT)
	rm -f $@ && $(AR) rcsT $@ $^

$(FUZZERS): $(BUILD)/%: $(BUILD)/guided/%.o $(BUILD)/guided/all.a | $(if $(PLUGIN),$(BUILD)/tests/fuzz/hexsim-jit.so)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

# A target runs in $(FUZZ_FOLDER)/NAME. Its prerequisites may put files there, and first inputs in seeds/.
# A campaign goes on from the corpus of the last one, while a round starts afresh so that it can be repeated.
FUZZ_CORPUS := $(if $(FUZZ_SECONDS),corpus,round)
$(FUZZ_GOALS): fuzz/%: $(BUILD)/tests/fuzz/%
	@mkdir -p $(FUZZ_FOLDER)/$* && cd $(FUZZ_FOLDER)/$* && rm -rf round && mkdir -p seeds $(FUZZ_CORPUS) && \
	if UBSAN_OPTIONS=print_stacktrace=1 $(abspath $<) -seed=$(FUZZ_SEED) -timeout=20 -reload=0 -close_fd_mask=3 \
	    $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-runs=$(FUZZ_RUNS)) $(FUZZ_FLAGS) \
	    $(addprefix -dict=,$(abspath $(wildcard tests/fuzz/$*.dict))) \
	    $(FUZZ_CORPUS) seeds $(abspath $(wildcard tests/fuzz/found/$*)) </dev/null >log 2>&1; \
	then awk '$$2 == "DONE" { print "$@: " substr($$1, 2) " runs, " $$4 " edges covered, corpus " $$8 }' log; \
	else tail -n 80 log; echo "$@: the log and the input are in $(FUZZ_FOLDER)/$*"; exit 1; fi

fuzz/decoder: FUZZ_RUNS = 100000
fuzz/decoder: FUZZ_FLAGS = -max_len=32 -len_control=0
endif
