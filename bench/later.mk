.PHONY: bench-later

bench-later: all
	$(PYTHON) -m bench.later --cache $(OUTSIDE_CACHE) --simulator '$(BUILD)/hexsim $(HEXSIM_FLAGS)' $(BENCH_FLAGS)
