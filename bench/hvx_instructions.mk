# make bench-hvx: the time of each HVX instruction. docs/performance.md describes it.

.PHONY: bench-hvx

bench-hvx: $(BUILD)/bench/hvx_instructions
	$<

$(BUILD)/bench/hvx_instructions: $(BUILD)/bench/hvx_instructions.o $(LIBRARY)
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@
