.PHONY: bench-native

bench-native: all
	$(PYTHON) -m bench.native_builtins $(BUILD) $(BENCH_FLAGS)
