"""Call Hexagon DSP code from Python, with NumPy arrays.

    kernel = hexsim.load("scale.so")          # or hexsim.compile(c_source)
    kernel.scale(out, samples, len(samples))
"""
from hexsim._library import VERSION as __version__
from hexsim.errors import CompileError, Error, Exited, Fault, Finding, LoadError, PacketLimit
from hexsim.function import Function
from hexsim.machine import Counts, Machine
from hexsim.program import Program, compile, load

__all__ = ["CompileError", "Counts", "Error", "Exited", "Fault", "Finding", "Function", "LoadError", "Machine",
           "PacketLimit", "Program", "__version__", "compile", "load"]
