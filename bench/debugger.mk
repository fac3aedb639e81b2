# make bench-debugger. docs/debugger.md describes it.

.PHONY: bench-debugger

bench-debugger: $(BUILD)/hexsim
	$(PYTHON) -m bench.debugger --simulator $< --compiler '$(FREESTANDING)' $(DEBUGGER_BENCH_FLAGS)
