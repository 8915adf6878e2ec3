"""Loading a kernel's machine code and calling it, which needs LLVM's linker but not Numba."""

import ctypes
import pickle
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding

from tilewalk_core.base.errors import Place
from tilewalk_core.jit.packing import words_of

ENTRY = "tilewalk_kernel"
"""The symbol of the one function. It takes a place for its result, and its arguments as words."""


class MachineCode(NamedTuple):
    object_file: bytes
    result: str | None
    """The dtype of the number that it returns."""
    needs_numba: bool
    """Whether it calls functions that only Numba can provide."""
    pointers: dict[str, int] | None
    """Addresses to put in its variables. Unless this is None, it runs only in this process."""


class _Failure(ctypes.Structure):
    """How Numba's record of a `raise` begins."""

    _fields_ = (("pickled", ctypes.c_void_p), ("size", ctypes.c_int32))


_SIGNATURE = ctypes.CFUNCTYPE(ctypes.POINTER(_Failure), ctypes.c_void_p, ctypes.c_void_p)


class Raised(Exception):
    def __init__(self, failure: _Failure) -> None:
        kind, arguments, at = pickle.loads(ctypes.string_at(failure.pickled, failure.size))
        self.error: BaseException = kind(*arguments)
        self.place = Place(at[1], at[2], at[0]) if at else None


class Loaded:
    def __init__(self, code: MachineCode) -> None:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
            jit=True
        )
        # It owns the memory. With an engine each, two kernels' symbols can never be confused.
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
        self._engine.add_object_file(binding.ObjectFileRef.from_data(code.object_file))
        self._engine.finalize_object()
        for name, address in (code.pointers or {}).items():
            ctypes.c_void_p.from_address(
                self._engine.get_global_value_address(name)
            ).value = address
        self._entry = _SIGNATURE(self._engine.get_function_address(ENTRY))
        self._result = code.result

    def call(self, arguments: tuple[Any, ...]) -> Any:
        """Without the GIL."""
        words, result = np.array(words_of(arguments), np.int64), np.zeros(1, self._result)
        if failure := self._entry(result.ctypes.data, words.ctypes.data):
            raise Raised(failure.contents)
        return result.item() if self._result else None
