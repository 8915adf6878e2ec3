"""How Numba compiles the methods and steps that will only ever be inlined into a kernel.

By default it optimises every function and turns it into machine code, callees included, at every
level of a call chain. A fragment stops at LLVM IR, so that work is done once, for the kernel.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager, register_pass

from tilewalk_core.jit.compiler import slips


class Library(JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: ir.Module) -> None:
        _keep_loops_rolled(module)
        self._final_module.link_in(binding.parse_assembly(str(module)))


class Fragment(Library):
    environments: dict[str, Any] = {}
    """The Python objects that its code uses, such as the text that it prints."""

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if function.blocks and "alwaysinline" not in function.attributes:  # marked `noinline`
                function.attributes.add("noinline")
                function.attributes.add("cold")
        super().add_ir_module(module)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        # Numba asks for it only to plant a pointer in the machine code, which the kernel will do.
        self.environments = {}
        return SimpleNamespace(set_env=self.environments.__setitem__)


def _keep_loops_rolled(module: ir.Module) -> None:
    """Unrolling or interleaving a loop of unknown length multiplies the code, for little gain."""
    hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.runtime.disable")])
    once = module.add_metadata(
        [ir.MetaDataString(module, "llvm.loop.interleave.count"), ir.IntType(32)(1)]
    )
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = loop, hint, once  # LLVM knows a loop's hints by their beginning with themselves
    for function in module.functions:
        earlier = set()
        for block in function.blocks:
            earlier.add(id(block))
            if any(id(target) in earlier for target in block.terminator.operands):
                block.terminator.set_metadata("llvm.loop", loop)


@register_pass(mutates_CFG=True, analysis_only=False)
class InferenceWithViews(typed_passes.NopythonTypeInference):  # type: ignore[misc]
    """Lets a fragment return an array. Nothing is allocated, so Python owns all that it could."""

    _name = "tilewalk_type_inference"

    def run_pass(self, state: Any) -> Any:
        context, state.targetctx = state.targetctx, state.targetctx.subtarget(enable_nrt=True)
        try:
            changed = super().run_pass(state)
        finally:
            state.targetctx = context
        slips.check_types(state.func_ir, state.typemap)
        return changed


PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.InlineClosureLikes,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    InferenceWithViews,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)
"""Numba's other passes serve `with`, generators and whatever allocates. Parts use none."""


class FragmentCompiler(CompilerBase):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        try:
            return super().compile_extra(function)
        except Exception as error:
            raise slips.raised_in(function, error) from None

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = Fragment(state.targetctx.codegen(), state.func_id.func_name)
        state.library.enable_object_caching()
        pipeline = PassManager("tilewalk")
        for step in PASSES:
            pipeline.add_pass(step, step.name())
        pipeline.finalize()
        return [pipeline]


OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINED = {**OPTIONS, "forceinline": True, "pipeline_class": FragmentCompiler}
