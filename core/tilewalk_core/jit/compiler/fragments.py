"""How Numba compiles the methods and steps that will only ever be inlined into a kernel.

By default it optimises every function and turns it into machine code, callees included, at every
level of a call chain. A fragment stops at LLVM IR, so that work is done once, for the kernel.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba.core.codegen import CodeLibrary, JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager

from tilewalk_core.jit.compiler import slips
from tilewalk_core.jit.compiler.passes import passes_for


class Fragment(JITCodeLibrary):  # type: ignore[misc]
    """It holds text and never calls LLVM, which may be busy with another kernel."""

    def __init__(self, codegen: Any, name: str) -> None:
        CodeLibrary.__init__(self, codegen, name)
        self._linking_libraries: list[Any] = []
        self._text = ""
        self.environments: dict[str, Any] = {}
        """The Python objects that its code uses, such as the text that it prints."""

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if function.blocks and "alwaysinline" not in function.attributes:  # marked `noinline`
                function.attributes.add("noinline")
                function.attributes.add("cold")
            if function.blocks and not function.linkage:
                function.linkage = "linkonce_odr"
        _keep_loops_rolled(module)
        self._text = str(module)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return binding.parse_assembly(self._text)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        # Numba asks for it only to plant a pointer in the machine code, which loading will do.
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


class FragmentCompiler(CompilerBase):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        try:
            return super().compile_extra(function)
        except Exception as error:
            raise slips.raised_in(function, error) from None

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = Fragment(state.targetctx.codegen(), state.func_id.func_name)
        pipeline = PassManager("tilewalk")
        for step in passes_for(state.func_id.func):
            pipeline.add_pass(step, step.name())
        pipeline.finalize()
        return [pipeline]


OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINED = {
    **OPTIONS,
    "forceinline": True,
    "no_cpython_wrapper": True,
    "pipeline_class": FragmentCompiler,
}
