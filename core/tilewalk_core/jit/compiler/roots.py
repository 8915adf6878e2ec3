"""The machine code for `root_by_products` of `jit/vectors.py`."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from tilewalk_core.jit.compiler.lanes import call_llvm
from tilewalk_core.jit.compiler.numbers import primitive
from tilewalk_core.jit.vectors import WIDTH, root_by_products

DOUBLES, WORDS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
BYTE = ir.IntType(WIDTH)


@primitive(root_by_products, lambda vector: vector(vector))
def _root_by_products(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    [x] = arguments
    if x.type != DOUBLES or "+avx512f" not in context.codegen().magic_tuple()[2]:
        return call_llvm(builder, "sqrt", x)
    guess = _guess(builder, x)
    zero = builder.fcmp_ordered("==", x, _all(0.0))
    right = builder.bitcast(builder.or_(zero, _is_nearest(builder, x, guess)), BYTE)
    result = cgutils.alloca_once_value(builder, builder.select(zero, x, guess))
    with builder.if_then(builder.icmp_unsigned("!=", right, BYTE(-1)), likely=False):
        builder.store(call_llvm(builder, "sqrt", x), result)
    return builder.load(result)


def _guess(builder: Any, x: Any) -> Any:
    """From 14 bits of 1/√x to 40 by three terms of a series, and then to 80 by Newton's step."""

    def plus_product(c: Any, a: Any, b: Any) -> Any:
        return call_llvm(builder, "fma", a, b, c)

    shape = ir.FunctionType(DOUBLES, [DOUBLES, DOUBLES, BYTE])
    estimate = cgutils.get_or_insert_function(
        builder.module, shape, "llvm.x86.avx512.rsqrt14.pd.512"
    )
    inverse = builder.call(estimate, [x, x, BYTE(-1)])
    root, half = builder.fmul(x, inverse), builder.fmul(inverse, _all(0.5))
    error = plus_product(_all(1.0), builder.fneg(root), inverse)
    share = builder.fmul(error, plus_product(_all(0.5), error, _all(0.375)))
    root, half = plus_product(root, root, share), plus_product(half, half, share)
    return plus_product(root, _residual(builder, x, root), half)


def _is_nearest(builder: Any, x: Any, root: Any) -> Any:
    """Sure by |x − root²| < root · (its distance from the float below), if nothing underflows."""
    below = builder.bitcast(builder.sub(builder.bitcast(root, WORDS), WORDS([1] * WIDTH)), DOUBLES)
    size = builder.fadd(call_llvm(builder, "fabs", _residual(builder, x, root)), _all(1e-300))
    return builder.fcmp_ordered("<", size, builder.fmul(root, builder.fsub(root, below)))


def _residual(builder: Any, x: Any, root: Any) -> Any:
    return call_llvm(builder, "fma", builder.fneg(root), root, x)


def _all(number: float) -> Any:
    return DOUBLES([number] * WIDTH)
