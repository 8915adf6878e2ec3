"""The machine code for `jit/matrices.py`. All products of one precision call one function."""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils

from tilewalk_core.jit.compiler.lanes import call_llvm
from tilewalk_core.jit.compiler.numbers import primitive
from tilewalk_core.jit.compiler.vectors import as_vector, machine_vector
from tilewalk_core.jit.matrices import multiply, transpose_square

WORD = ir.IntType(64)
ROOMY_TILES, TILES = ((4, 4), (1, 8)), ((1, 6),)
"""Vectors across and rows down. Each width divides the one before. AVX-512 has 32 registers."""


class _Operands(NamedTuple):
    c: Any
    c_down: Any
    base: Any
    base_down: Any
    a: Any
    a_down: Any
    b: Any
    b_down: Any
    rows: Any
    row_count: Any
    inner: Any
    inner_count: Any
    a_across: Any
    columns: Any


def _first_and_stride(context: Any, builder: Any, kind: Any, matrix: Any) -> tuple[Any, Any]:
    items, start, down, _ = cgutils.unpack_tuple(builder, matrix)
    return builder.gep(context.make_array(kind[0])(context, builder, items).data, [start]), down


@primitive(transpose_square, lambda *given: types.none(*given))
def _transpose_square(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector, count = machine_vector(signature.args[0][0].dtype), arguments[2]
    size, half = vector.count, vector.count // 2

    def row_of(which: int, i: Any) -> Any:
        first, down = _first_and_stride(context, builder, signature.args[which], arguments[which])
        return builder.bitcast(builder.gep(first, [builder.mul(i, down)]), vector.as_pointer())

    rows = []
    for i in map(WORD, range(size)):
        exists = builder.icmp_signed("<", i, count)
        row = builder.load(row_of(1, builder.select(exists, i, WORD(0))), align=4)
        rows.append(builder.select(exists, row, vector(None)))
    turns = [place for i in range(size) for place in (i, size + i)]
    masks = [ir.VectorType(ir.IntType(32), size)(turns[k : k + size]) for k in (0, size)]
    for _ in range(half.bit_length()):  # interleaving the two halves log₂ size times transposes
        pairs = zip(rows[:half], rows[half:], strict=True)
        rows = [builder.shuffle_vector(a, b, mask) for a, b in pairs for mask in masks]
    for j, row in enumerate(rows):
        builder.store(row, row_of(0, WORD(j)), align=4)
    return context.get_dummy_value()


@primitive(multiply, lambda *given: types.none(*given))
def _multiply(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    operands, kinds = list[Any](), signature.args
    for kind, matrix in zip(kinds[:4], arguments, strict=False):
        operands += _first_and_stride(context, builder, kind, matrix)
    for kind, indices in zip(kinds[4:6], arguments[4:], strict=False):
        array = context.make_array(kind)(context, builder, indices)
        operands += array.data, array.nitems
    operands += builder.extract_value(arguments[2], 3), arguments[6]
    dtype = kinds[0][0].dtype
    shape = ir.FunctionType(ir.VoidType(), [x.type for x in operands])
    function = cgutils.get_or_insert_function(builder.module, shape, f"multiply_{dtype}")
    if not function.blocks:
        roomy = "+avx512f" in context.codegen().magic_tuple()[2]
        _define(function, machine_vector(dtype), ROOMY_TILES if roomy else TILES)
    builder.call(function, operands)
    return context.get_dummy_value()


def _define(function: Any, vector: Any, tiles: tuple[tuple[int, int], ...]) -> None:
    function.linkage = "linkonce_odr"
    builder, given = ir.IRBuilder(function.append_basic_block()), _Operands(*function.args)

    def whole(count: Any, size: int) -> Any:
        return builder.sub(count, builder.urem(count, WORD(size)))

    left = WORD(0)
    for vectors, height in tiles:
        width = vectors * vector.count
        right, bottom = whole(given.columns, width), whole(given.row_count, height)
        with cgutils.for_range_slice(builder, left, right, WORD(width)) as (j, _):
            for first, end, rows in (WORD(0), bottom, height), (bottom, given.row_count, 1):
                with cgutils.for_range_slice(builder, first, end, WORD(rows)) as (i, _):
                    _tile(builder, vector, given, (i, rows), (j, vectors))
        left = right
    builder.ret_void()


def _tile(builder: Any, vector: Any, given: _Operands, down: Any, across: Any) -> None:
    """Of c: `height` of the listed rows from the i-th, and `vectors` from column j."""
    (i, height), (j, vectors) = down, across

    def vectors_of(matrix: Any, stride: Any, row: Any) -> list[Any]:
        first = builder.gep(matrix, [builder.add(builder.mul(row, stride), j)])
        first = builder.bitcast(first, vector.as_pointer())
        return [builder.gep(first, [WORD(number)]) for number in range(vectors)]

    def item(array: Any, place: Any) -> Any:
        return builder.load(builder.gep(array, [place]))

    rows = [item(given.rows, builder.add(i, WORD(r))) for r in range(height)]
    lefts = [builder.gep(given.a, [builder.mul(row, given.a_down)]) for row in rows]
    sums = [
        [
            cgutils.alloca_once_value(builder, builder.load(place, align=4))
            for place in vectors_of(given.base, given.base_down, row)
        ]
        for row in rows
    ]
    with cgutils.for_range(builder, given.inner_count) as loop:
        k = item(given.inner, loop.index)
        rights = [builder.load(place, align=4) for place in vectors_of(given.b, given.b_down, k)]
        column = builder.mul(k, given.a_across)
        for left, totals in zip(lefts, sums, strict=True):
            factors = as_vector(builder, item(left, column), vector)
            for right, total in zip(rights, totals, strict=True):
                if vector.element == ir.FloatType():
                    more = call_llvm(builder, "fma", factors, right, builder.load(total))
                else:
                    more = builder.fadd(builder.load(total), builder.fmul(factors, right))
                builder.store(more, total)
    for row, totals in zip(rows, sums, strict=True):
        for place, total in zip(vectors_of(given.c, given.c_down, row), totals, strict=True):
            builder.store(builder.load(total), place, align=4)
