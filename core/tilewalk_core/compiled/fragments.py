"""How Numba compiles a method or step that will only ever be inlined into a kernel.

By default it optimises every function and turns it into machine code, callees included, at every
level of a call chain. A fragment stops at LLVM IR, so that work is done once, for the kernel.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NopythonTypeInference


class Fragment(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        # Numba asks for it only to plant a pointer in the machine code, and there is none.
        return SimpleNamespace(set_env=lambda name, environment: None)


@register_pass(mutates_CFG=True, analysis_only=False)
class InferenceWithViews(NopythonTypeInference):  # type: ignore[misc]
    """Lets a fragment return an array. Nothing is allocated, so Python owns all that it could."""

    _name = "tilewalk_type_inference"

    def run_pass(self, state: Any) -> Any:
        context, state.targetctx = state.targetctx, state.targetctx.subtarget(enable_nrt=True)
        try:
            return super().run_pass(state)
        finally:
            state.targetctx = context


class FragmentCompiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        self.state.library = Fragment(self.state.targetctx.codegen(), self.state.func_id.func_name)
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (InferenceWithViews if step is NopythonTypeInference else step, description)
            for step, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
