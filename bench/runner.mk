# make bench-runner: hexsim-test on 1,000 and 10,000 small tests. docs/test-runner.md describes it.

.PHONY: bench-runner

bench-runner: $(BUILD)/hexsim-test
	$(PYTHON) -m bench.runner --cache $(OUTSIDE_CACHE) --runner $<
