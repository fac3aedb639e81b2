# The Python package needs no building. It is installed where Debian's Python looks when PREFIX is /usr.

PYTHON_PACKAGE = $(INSTALLED)/lib/python3/dist-packages/hexsim

.PHONY: install-python uninstall-python

install: install-python
install-python: uninstall-python
	install -D -m 644 -t $(PYTHON_PACKAGE) $(wildcard $(addprefix python/hexsim/,*.py *.c py.typed))

uninstall: uninstall-python
uninstall-python:
	rm -rf $(PYTHON_PACKAGE)
