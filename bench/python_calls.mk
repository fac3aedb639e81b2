.PHONY: bench-python

bench-python: all
	HEXSIM_BUILD=$(BUILD) PYTHONPATH=python $(PYTHON) bench/python_calls.py
