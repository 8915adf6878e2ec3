"""The passes that turn a function into LLVM IR: Numba's own, less what parts have no use for.

Parts allocate nothing, so there is no need to work out how long each variable lives, which Numba
does after every pass. Its other passes serve `with`, generators and reference counts.
"""

from types import CodeType
from typing import Any

from numba.core import ssa, transforms, typed_passes, untyped_passes
from numba.core.compiler import _LowerResult
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.funcdesc import PythonFunctionDescriptor
from numba.core.ir_utils import build_definitions

from tilewalk_core.jit.compiler import slips
from tilewalk_core.jit.compiler.builtins import use_quick_builtins
from tilewalk_core.jit.compiler.lowering import Lower


@register_pass(mutates_CFG=True, analysis_only=False)
class SimpleLoops(FunctionPass):  # type: ignore[misc]
    """One way back to the top of each loop."""

    _name = "tilewalk_simple_loops"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.func_ir.blocks = transforms.canonicalize_cfg(state.func_ir.blocks)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class Inference(typed_passes.NopythonTypeInference):  # type: ignore[misc]
    """Lets a fragment return an array. Nothing is allocated, so Python owns all that it could."""

    _name = "tilewalk_type_inference"

    def run_pass(self, state: Any) -> Any:
        use_quick_builtins(state.func_ir)
        state.func_ir = _with_definitions(ssa.reconstruct_ssa(state.func_ir))
        context, state.targetctx = state.targetctx, state.targetctx.subtarget(enable_nrt=True)
        try:
            super().run_pass(state)
        finally:
            state.targetctx = context
        slips.check_types(state.func_ir, state.typemap)
        stripped = typed_passes.PreLowerStripPhis()._strip_phi_nodes(state.func_ir)
        state.func_ir = _with_definitions(stripped)
        return True


def _with_definitions(function_ir: Any) -> Any:
    function_ir._definitions = build_definitions(function_ir.blocks)
    return function_ir


@register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    """Without wrappers for Python, and without the statistics that Numba would ask of LLVM."""

    _name = "tilewalk_lowering"

    def run_pass(self, state: Any) -> bool:
        context, library, flags = state.targetctx, state.library, state.flags
        described = PythonFunctionDescriptor.from_specialized_function(
            *(state.func_ir, state.typemap, state.return_type, state.calltypes),
            mangler=context.mangler,
            inline=flags.forceinline,
            noalias=flags.noalias,
            abi_tags=[flags.get_mangle_string()],
        )
        with context.push_code_library(library):
            lower = Lower(context, library, described, state.func_ir, metadata=state.metadata)
            lower.lower()
        handle = context.get_executable(library, described, lower.env)
        context.insert_user_function(handle, described, [library])
        state.cr = _LowerResult(described, lower.call_helper, cfunc=handle, env=lower.env)
        return True


def passes_for(function: Any) -> list[Any]:
    has_closures = any(isinstance(x, CodeType) for x in function.__code__.co_consts)
    closures = [untyped_passes.IRProcessing, untyped_passes.InlineClosureLikes]
    return [
        untyped_passes.TranslateByteCode,
        untyped_passes.FixupArgs,
        *(closures if has_closures else [SimpleLoops]),
        untyped_passes.DeadBranchPrune,
        untyped_passes.GenericRewrites,
        Inference,
        Lowering,
        typed_passes.NoPythonBackend,
    ]
