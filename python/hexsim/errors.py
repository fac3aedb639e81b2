"""The exceptions. The text of each is hexsim's whole report."""
from __future__ import annotations


class Error(Exception):
    """The base of the others, and what is raised when none of them fits."""


class CompileError(Error):
    """Its text is the compiler's."""


class LoadError(Error):
    """The file is not a Hexagon program or shared object that can be loaded."""


class PacketLimit(Error):
    """The guest has not finished within `max_packets`."""


class Fault(Error):
    """A packet has faulted, or the guest has written outside an array. The program can take another call."""

    def __init__(self, report: str, pc: int | None = None, cause: int = 0, address: int = 0) -> None:
        super().__init__(report)
        self.pc = pc  # of the packet, or None for a stray write that was found afterwards
        self.cause = cause  # the architecture's number
        self.address = address  # of the access that failed, if one did


class Finding(Fault):
    """The checker has found a bug."""


class Exited(Error):
    """The guest has exited or was killed, as by a failed assert. It will not run again."""

    def __init__(self, report: str, status: int = 0) -> None:
        super().__init__(report)
        self.status = status  # as a shell would show it
