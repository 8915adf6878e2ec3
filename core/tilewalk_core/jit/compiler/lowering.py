"""Writing a function's LLVM IR in fewer instructions, since each one costs time to compile."""

from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering

SCALARS = types.Number | types.Boolean


class Lower(lowering.Lower):  # type: ignore[misc]
    # These two leave out what a debugger would want, for which Numba calls LLVM.
    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        super().storevar(value, name)

    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Any:
        return cgutils.alloca_once(self.builder, lltype)

    def lower_expr(self, wanted: Any, expr: Any) -> Any:
        if expr.op in ("getitem", "static_getitem") and (place := self._place(expr.value, expr)):
            item = self.typeof(expr.value.name).dtype
            value = self.context.unpack_value(self.builder, item, place)
            return self.context.cast(self.builder, value, item, wanted)
        return super().lower_expr(wanted, expr)

    def lower_inst(self, inst: Any) -> None:
        sets = isinstance(inst, ir.SetItem | ir.StaticSetItem)
        number = sets and isinstance(self.typeof(inst.value.name), SCALARS)
        if number and (place := self._place(inst.target, inst)):
            item = self.typeof(inst.target.name).dtype
            self.context.pack_value(self.builder, item, self._cast_var(inst.value, item), place)
        else:
            super().lower_inst(inst)

    def _place(self, array: Any, indexing: Any) -> Any:
        """The item's address, if the array is contiguous and has an integer for each dimension.

        Numba's general way takes some forty instructions.
        """
        index = indexing.index if isinstance(indexing.index, ir.Var) else indexing.index_var
        kind, builder = self.typeof(array.name), self.builder
        if type(kind) is not types.Array or index is None or self.context.enable_boundscheck:
            return None
        given = self.typeof(index.name)
        kinds = given.types if isinstance(given, types.BaseTuple) else (given,)
        whole = len(kinds) == kind.ndim > 0 and all(isinstance(x, types.Integer) for x in kinds)
        if not (whole and kind.layout == "C" and kind.aligned and isinstance(kind.dtype, SCALARS)):
            return None
        model = self.context.data_model_manager[kind]
        fields, indices, offset = self.loadvar(array.name), self.loadvar(index.name), None
        for axis, each in enumerate(kinds):
            at = indices if each is given else builder.extract_value(indices, axis)
            at = self.context.cast(builder, at, each, types.intp)
            length = builder.extract_value(fields, [model.get_field_position("shape"), axis])
            if each.signed:
                negative = builder.icmp_signed("<", at, at.type(0))
                at = builder.select(negative, builder.add(at, length), at)
            offset = builder.add(builder.mul(offset, length), at) if axis else at
        return builder.gep(model.get(builder, fields, "data"), [offset])
