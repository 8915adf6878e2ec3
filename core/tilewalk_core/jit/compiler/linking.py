"""Joining fragments into one kernel, and optimising it."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import callconv
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.np.numpy_support import as_dtype

# These register their primitives when they are imported.
from tilewalk_core.jit.compiler import matrices, numbers, roots, slips, vectors  # noqa: F401
from tilewalk_core.jit.compiler.calls import fragment, register_new_steps
from tilewalk_core.jit.compiler.fragments import Fragment
from tilewalk_core.jit.compiler.packing import WORD, read, type_of
from tilewalk_core.jit.fingerprints import Fingerprints
from tilewalk_core.jit.machine_code import ENTRY, MachineCode
from tilewalk_core.jit.packing import Structure

_compiled_from: dict[Any, str] = {}
"""The fingerprint that each function and class had when fragments were last made of it."""


@global_compiler_lock
def provide_helpers() -> None:
    """Tell LLVM's linker where Numba's C functions are."""
    cpu_target.target_context.refresh()


def machine_code(function: Callable[..., Any], structure: Structure) -> MachineCode:
    """While LLVM optimises one kernel, without the GIL, another thread may begin on the next."""
    with global_compiler_lock:
        compiled = _outermost_fragment(function, structure)
        module, environments = _linked(compiled)
    codegen, result = compiled.target_context.codegen(), compiled.signature.return_type
    _optimise(module, codegen)
    return MachineCode(
        codegen._tm.emit_object(module),
        None if result == types.none else as_dtype(types.unliteral(result)).str,
        _needs_numba(module),
        _pointers(module, environments),
    )


def _outermost_fragment(function: Callable[..., Any], structure: Structure) -> Any:
    _forget_if_changed(function, structure)
    register_new_steps()
    dispatcher, arguments = fragment(function).dispatcher, tuple(map(type_of, structure[1:]))
    try:
        dispatcher.compile(arguments)
    except NumbaError as error:
        raise slips.explained(error) from None
    return dispatcher.overloads[arguments]


def _optimise(module: Any, codegen: Any) -> None:
    """In one round. Numba would make another beforehand, to prune reference counts."""
    made = codegen._module_pass_manager()
    passes, *builder = made if isinstance(made, tuple) else [made]  # no builder before 0.62
    passes.run(module, *builder)
    module.verify()


def _forget_if_changed(function: Callable[..., Any], structure: Structure) -> None:
    fingerprints = Fingerprints()
    fingerprints.of((function, structure))
    sources = fingerprints.definitions
    if any(_compiled_from.get(source, now) != now for source, now in sources.items()):
        fragment.cache_clear()
    _compiled_from.update(sources)


def _linked(compiled: Any) -> tuple[Any, dict[str, Any]]:
    """One module with the entry and all that it calls, and the Python objects that they may use."""
    module = binding.parse_assembly(str(_entry(compiled)))
    libraries = [compiled.library]
    environments: dict[str, Any] = {}
    for library in libraries:  # grows until it holds the callees' callees
        module.link_in(
            library._get_module_for_linking(), preserve=not isinstance(library, Fragment)
        )
        if isinstance(library, Fragment):
            libraries += dict.fromkeys(x for x in library._linking_libraries if x not in libraries)
            environments |= library.environments
    for function in module.functions:
        if not function.is_declaration and function.name != ENTRY:
            function.linkage = binding.Linkage.internal
    for variable in module.global_variables:
        if variable.linkage == binding.Linkage.common:  # an environment; this drops it if unused
            variable.linkage = binding.Linkage.linkonce_any
    return module, environments


def _entry(compiled: Any) -> ir.Module:
    """It reads the arguments, calls the function, and returns its record of a `raise` or null."""
    context, signature = compiled.target_context, compiled.signature
    module = context.create_module(ENTRY)
    place = context.get_data_type(signature.return_type).as_pointer()
    kind = ir.FunctionType(callconv.excinfo_ptr_t, [place, WORD.as_pointer()])
    entry = ir.Function(module, kind, ENTRY)
    builder, (result, words) = ir.IRBuilder(entry.append_basic_block()), entry.args
    given = read(context, builder, types.Tuple(signature.args), words, 0)
    arguments = [builder.extract_value(given, i) for i in range(len(signature.args))]
    callee = context.declare_function(module, compiled.fndesc)
    status, value = context.call_conv.call_function(
        builder, callee, signature.return_type, signature.args, arguments
    )
    context.pack_value(builder, signature.return_type, value, result)
    builder.ret(builder.select(status.is_user_exc, status.excinfoptr, kind.return_type(None)))
    return module


def _pointers(module: Any, environments: dict[str, Any]) -> dict[str, int] | None:
    """To what `print` needs. Dynamic globals, such as a large array's, are addresses here too."""
    names = [variable.name for variable in module.global_variables]
    pointers = {name: id(environments[name]) for name in names if name in environments}
    tied = pointers or any(name.startswith("numba.dynamic.globals") for name in names)
    return pointers if tied else None


def _needs_numba(module: Any) -> bool:
    if sys.platform == "win32":  # which has several C libraries, and Numba knows the right one
        return True
    symbols = (*module.functions, *module.global_variables)
    wanted = [x.name for x in symbols if x.is_declaration and not x.name.startswith("llvm.")]
    return not all(hasattr(ctypes.pythonapi, name) for name in wanted)
