# make test-threads: ThreadSanitizer on the background compiler, the remote stub's watcher, and machines that share a
# process. The huge instantiated objects touch only their own machine, and come from the plain build as they are.
THREADS := $(BUILD)/threads
instrumented = $(patsubst $(BUILD)/%,$(THREADS)/%,$1)

THREADS_SIMULATOR := $(call instrumented,$(filter-out $(INSTANTIATED),$(OBJECTS))) $(INSTANTIATED)
THREADS_TESTS := tests/test_library.py::test_its_functions tests/test_remote.py::test_an_interrupt_stops_the_guest \
    $(addprefix tests/test_jit.py::,test_a_long_vector_loop_goes_to_llvm \
        test_hot_code_that_is_overwritten_or_unmapped_is_dropped test_both_sides_of_a_fork_go_on_compiling)

# The plain object stands for the headers and the generated files that its source needs.
$(THREADS)/%.o: %.c $(BUILD)/%.o
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -O1 -fsanitize=thread -c $< -o $@

$(THREADS)/exec/jit/llvm/%.o: private override CPPFLAGS += $(LLVM_INCLUDE)

$(THREADS)/hexsim: $(call instrumented,$(BUILD)/cli/main.o $(CLI_OBJECTS) $(DEBUGGER_OBJECTS) $(BUILD)/debugger/commands/prompt.o)
$(THREADS)/tests/library/api: $(THREADS)/tests/library/api.o
$(THREADS)/hexsim: private THREADS_LIBS = $(PROGRAM_LIBS)
$(THREADS)/tests/library/api: private THREADS_LIBS = $(LDLIBS) $(shell pkg-config --libs check)
$(THREADS)/hexsim $(THREADS)/tests/library/api: $(THREADS_SIMULATOR)
	$(CC) $(LDFLAGS) -fsanitize=thread $^ $(THREADS_LIBS) -o $@

# The plug-in too, since it reads what the main thread has made.
$(THREADS)/hexsim-jit.so: $(call instrumented,$(PLUGIN_SOURCES:%.c=$(BUILD)/%.o)) $(PLUGIN_BUILD)/bitcode.o $(PLUGIN_HELPERS)
	$(CC) $(LDFLAGS) -shared $^ $(shell $(LLVM_CONFIG) --ldflags --libs) -lm -o $@
	mkdir -p $(@D)/tests/library && ln -sfr $@ $(@D)/tests/library/

# hexsim exits without waiting for its compiler, which is no leak.
.PHONY: test-threads
test-threads: $(THREADS)/hexsim $(THREADS)/tests/library/api $(THREADS)/hexsim-jit.so
	TSAN_OPTIONS=halt_on_error=1:report_thread_leaks=0:atexit_sleep_ms=0 CK_DEFAULT_TIMEOUT=600 BUILD=$(THREADS) \
	    $(PYTEST) $(THREADS_TESTS) $(PYTEST_FLAGS)
