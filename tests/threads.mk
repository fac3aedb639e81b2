# make test-threads: ThreadSanitizer on the remote stub's watcher, and on machines that share a
# process. The huge instantiated objects touch only their own machine, and come from the plain build as they are.
THREADS := $(BUILD)/threads
instrumented = $(patsubst $(BUILD)/%,$(THREADS)/%,$1)

THREADS_SIMULATOR := $(call instrumented,$(filter-out $(INSTANTIATED),$(OBJECTS))) $(INSTANTIATED)
THREADS_TESTS := tests/test_library.py::test_its_functions tests/test_remote.py::test_an_interrupt_stops_the_guest

# The plain object stands for the headers and the generated files that its source needs.
$(THREADS)/%.o: %.c $(BUILD)/%.o
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -O1 -fsanitize=thread -c $< -o $@

$(THREADS)/hexsim: $(call instrumented,$(BUILD)/cli/main.o $(CLI_OBJECTS) $(DEBUGGER_OBJECTS) $(BUILD)/debugger/commands/prompt.o)
$(THREADS)/tests/library/api: $(THREADS)/tests/library/api.o
$(THREADS)/hexsim: private THREADS_LIBS = $(PROGRAM_LIBS)
$(THREADS)/tests/library/api: private THREADS_LIBS = $(LDLIBS) $(shell pkg-config --libs check)
$(THREADS)/hexsim $(THREADS)/tests/library/api: $(THREADS_SIMULATOR)
	$(CC) $(LDFLAGS) -fsanitize=thread $^ $(THREADS_LIBS) -o $@

.PHONY: test-threads
test-threads: $(THREADS)/hexsim $(THREADS)/tests/library/api
	TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0 CK_DEFAULT_TIMEOUT=600 BUILD=$(THREADS) \
	    $(PYTEST) $(THREADS_TESTS) $(PYTEST_FLAGS)
