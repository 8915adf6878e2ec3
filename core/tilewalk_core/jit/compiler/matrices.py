"""The machine code for the primitives of `jit/matrices.py`."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from tilewalk_core.jit.compiler.fragments import OPTIONS
from tilewalk_core.jit.compiler.lanes import call_llvm
from tilewalk_core.jit.compiler.vectors import as_vector, machine_vector
from tilewalk_core.jit.matrices import multiply


@overload(multiply, jit_options=OPTIONS, strict=False)
def _multiply(c: Any, a: Any, b: Any, rows: Any, inner: Any, columns: Any) -> Any:
    def tiled(c: Any, a: Any, b: Any, rows: int, inner: int, columns: int) -> None:
        _tiles(c.items, a.items, b.items, (c.down, a.down, a.across, b.down, rows, inner, columns))

    return tiled


@intrinsic
def _tiles(_typing: Any, c: Any, a: Any, b: Any, sizes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays = zip(signature.args[:3], arguments, strict=False)
        starts = [context.make_array(kind)(context, builder, array).data for kind, array in arrays]
        *numbers, columns = cgutils.unpack_tuple(builder, arguments[3])
        vector, word = machine_vector(c.dtype), columns.type
        roomy = "+avx512f" in context.codegen().magic_tuple()[2]  # 32 registers, of a vector each
        done = word(0)
        for height, vectors in ((4, 4), (8, 1)) if roomy else ((6, 1),):
            width = word(vectors * vector.count)
            end = builder.sub(columns, builder.srem(columns, width))
            with (
                cgutils.for_range_slice(builder, done, end, width) as (j, _),
                cgutils.for_range_slice(builder, word(0), numbers[4], word(height)) as (i, _),
            ):
                _tile(builder, vector, starts, numbers, (i, height), (j, vectors))
            done = end
        return context.get_dummy_value()

    return types.none(c, a, b, types.UniTuple(types.int64, 7)), emit


def _tile(builder: Any, vector: Any, starts: Any, numbers: Any, down: Any, across: Any) -> None:
    """Of c: `height` rows from i, and `vectors` from column j. Past the last row, it repeats."""
    (c, a, b), (c_down, a_down, a_across, b_down, rows, inner) = starts, numbers
    (i, height), (j, vectors), word = down, across, rows.type

    def vector_at(matrix: Any, row: Any, stride: Any, number: int) -> Any:
        place = builder.add(builder.mul(row, stride), builder.add(j, word(number * vector.count)))
        return builder.bitcast(builder.gep(matrix, [place]), vector.as_pointer())

    last = builder.sub(rows, word(1))
    wanted = [builder.add(i, word(r)) for r in range(height)]
    own = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in wanted]
    zeros = ir.Constant(vector, None)
    sums = [[cgutils.alloca_once_value(builder, zeros) for _ in range(vectors)] for _ in own]
    lefts = [builder.gep(a, [builder.mul(row, a_down)]) for row in own]
    with cgutils.for_range(builder, inner) as loop:
        rights = [
            builder.load(vector_at(b, loop.index, b_down, v), align=4) for v in range(vectors)
        ]
        for left, totals in zip(lefts, sums, strict=True):
            factor = builder.load(builder.gep(left, [builder.mul(loop.index, a_across)]))
            factors = as_vector(builder, factor, vector)
            for right, total in zip(rights, totals, strict=True):
                if vector.element == ir.FloatType():
                    more = call_llvm(builder, "fma", factors, right, builder.load(total))
                else:
                    more = builder.fadd(builder.load(total), builder.fmul(factors, right))
                builder.store(more, total)
    for row, totals in zip(own, sums, strict=True):
        for v, total in enumerate(totals):
            builder.store(builder.load(total), vector_at(c, row, c_down, v), align=4)
