# make bench-scaling. docs/performance.md describes it.

.PHONY: bench-scaling

bench-scaling: all
	$(PYTHON) -m bench.scaling --simulator $(BUILD)/hexsim --compiler '$(FREESTANDING)' $(SCALING_FLAGS)
