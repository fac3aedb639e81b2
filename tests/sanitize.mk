# Builds with AddressSanitizer and UBSan: make test-sanitize, and the quicker make test-sanitize-sample.

# $(call lend,FOLDER,FILES) copies files of the plain build into another, with their dates, so that it need not make them.
lend = mkdir -p $1 && cd $(BUILD) && \
    cp -a --parents $$(ls -d $(sort $(patsubst $(BUILD)/%,%,$2)) 2>/dev/null) $(abspath $1)
sanitized_make = UBSAN_OPTIONS=print_stacktrace=1 $(MAKE) --no-print-directory BUILD=$1 SANITIZE=address,undefined \
    CFLAGS='-O1 -g1'

# These come out the same with sanitizers as without.
NEVER_SANITIZED := generate lower gen $(LEVELS:%=hvx/%_64.o)

# Sanitizing the instructions' bodies takes several times as long as all the rest. The sample leaves them plain, and
# runs the tests of the code that reads outside input.
SANITIZE_SAMPLE := $(addprefix tests/test_,$(addsuffix .py,command_line debugger fault_reports library \
    linux_process merge observers program_files remote runner runner_suites)) -k "not jit and not every_engine"

.PHONY: test-sanitize test-sanitize-sample sanitize-folder

sanitize-folder: all
	@$(call lend,$(BUILD)/sanitize,$(NEVER_SANITIZED))

test-sanitize: sanitize-folder
	+@$(call sanitized_make,$(BUILD)/sanitize) test

test-sanitize-sample: all
	@$(call lend,$(BUILD)/sanitize-sample,$(NEVER_SANITIZED) $(INSTANTIATED))
	+@$(call sanitized_make,$(BUILD)/sanitize-sample) test-end-to-end PYTEST_CHOICE='$(SANITIZE_SAMPLE)'
