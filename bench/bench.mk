# make bench. docs/performance.md describes it.

.PHONY: bench bench-standalone bench-interrupts bench-overhead bench-cliffs bench-check

bench: all
	$(PYTHON) -m bench.compare --cache $(OUTSIDE_CACHE) --simulator '$(BUILD)/hexsim $(HEXSIM_FLAGS)' $(BENCH_FLAGS)
	$(if $(BENCH_FLAGS),,@$(MAKE) --no-print-directory bench-standalone bench-runner bench-overhead bench-cliffs \
	    bench-debugger bench-hvx bench-interrupts)

bench-standalone bench-interrupts bench-overhead bench-cliffs bench-check: bench-%: all
	$(PYTHON) -m bench.$* --cache $(OUTSIDE_CACHE) --simulator '$(BUILD)/hexsim $(HEXSIM_FLAGS)' $(BENCH_FLAGS)
