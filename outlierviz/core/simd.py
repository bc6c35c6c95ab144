"""Short vectors of numbers for the kernels, on which one instruction does the work of a small loop.

numba's own vectoriser leaves the busiest loops at under half their speed, and takes seconds to compile them.
Inside a kernel, `load` gives a vector, which takes + − * / & >> and `abs`, `min` and `max`, lane by lane. A
number on the right is converted to the vector's type, and whole numbers wrap around. The vectors are LLVM's
portable ones, which it lowers for any processor.

Arrays must be contiguous, and are addressed as if they were flat. No bound is checked.
"""

# mypy: allow-untyped-decorators

import math
import operator
from collections.abc import Callable
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

_LINE = 64  # Bytes.
_INDEX = ir.IntType(32)


def blank(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An unfilled array that starts on a cache line, with room for a vector to run past its end."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 3 * _LINE, np.uint8)
    return np.ndarray(shape, dtype, memory.data, -addressof(c_char.from_buffer(memory.data)) % _LINE)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes)
        )


def _primitive(describe: Callable[..., Any]) -> Any:
    """Make a function for kernels from one that takes the types, and gives the result's and a code writer."""
    return intrinsic(prefer_literal=True)(describe)


def _shuffled(build: Any, one: Any, other: Any, places: list[int]) -> Any:
    return build.shuffle_vector(one, other, ir.VectorType(_INDEX, len(places))(places))


def _call(build: Any, name: str, result: Any, *values: Any) -> Any:
    vector, kind = values[0].type, ir.FunctionType(result, [value.type for value in values])
    symbol = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return build.call(cgutils.get_or_insert_function(build.module, kind, symbol), values)


def _as_vector(target: Any, build: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    number = target.cast(build, value, given, wanted.dtype)
    first = build.insert_element(target.get_value_type(wanted)(ir.Undefined), number, _INDEX(0))
    return _shuffled(build, first, first, [0] * wanted.lanes)


def _address(target: Any, build: Any, kind: Any, array: Any, start: Any, of: Any) -> Any:
    """A pointer to a value of LLVM's type `of`, at a flat index of an array."""
    data = target.make_array(kind)(target, build, array).data
    return build.bitcast(build.gep(data, [start]), of.as_pointer())


@_primitive
def load(context: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The `lanes` numbers from `start` on."""
    kind = Vector(array.dtype, lanes.literal_value)

    def write(target: Any, build: Any, signature: Any, values: Any) -> Any:
        return build.load(
            _address(target, build, array, values[0], values[1], target.get_value_type(kind)), align=1
        )

    return kind(array, types.intp, lanes), write


@_primitive
def store(context: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector of the array's own type, from `start` on."""

    def write(target: Any, build: Any, signature: Any, values: Any) -> Any:
        build.store(values[2], _address(target, build, array, values[0], values[1], values[2].type), align=1)
        return target.get_dummy_value()

    return (types.void(array, types.intp, vector), write) if array.dtype == vector.dtype else None


@_primitive
def repeated(context: Any, number: Any, dtype: Any, lanes: Any) -> Any:
    """A vector with this number in every lane."""
    kind, given = Vector(dtype.dtype, lanes.literal_value), types.unliteral(number)
    return kind(given, dtype, lanes), lambda target, build, _, values: _as_vector(
        target, build, values[0], given, kind
    )


@_primitive
def converted(context: Any, vector: Any, dtype: Any) -> Any:
    """As `astype`: fractions are cut off, and so are the upper bits of a whole number."""
    old, new = vector.dtype, dtype.dtype
    real = isinstance(old, types.Float), isinstance(new, types.Float)
    if all(real):
        step = "fpext" if new.bitwidth > old.bitwidth else "fptrunc"
    elif any(real):
        step = "fptosi" if real[0] else "sitofp"
    else:
        step = "trunc" if new.bitwidth < old.bitwidth else "sext" if old.signed else "zext"
    kind = Vector(new, vector.lanes)
    return kind(vector, dtype), lambda target, build, _, values: getattr(build, step)(
        values[0], target.get_value_type(kind)
    )


@_primitive
def viewed(context: Any, vector: Any, dtype: Any) -> Any:
    """As `view`: the same bits, read as numbers of another type."""
    kind = Vector(dtype.dtype, vector.lanes * vector.dtype.bitwidth // dtype.dtype.bitwidth)
    return kind(vector, dtype), lambda target, build, _, values: build.bitcast(
        values[0], target.get_value_type(kind)
    )


@_primitive
def total(context: Any, vector: Any) -> Any:
    """The sum of a vector of whole numbers."""
    return vector.dtype(vector), lambda target, build, _, values: _call(
        build, "vector.reduce.add", values[0].type.element, values[0]
    )


@_primitive
def neighbours(context: Any, array: Any, offset: Any, places: Any, start: Any) -> Any:
    """For eight `places` from `start` on: the float32 numbers `offset` past each, and those right after."""
    kind = Vector(types.float32, 8)

    def write(target: Any, build: Any, signature: Any, values: Any) -> Any:
        pair, index = ir.DoubleType(), values[3].type
        halves = []
        # In this order, parting the two numbers of each pair needs no move between the halves of a register.
        for lanes in ((0, 1, 4, 5), (2, 3, 6, 7)):
            pairs = ir.VectorType(pair, 4)(ir.Undefined)
            for slot, lane in enumerate(lanes):
                where = _address(target, build, places, values[2], build.add(values[3], index(lane)), _INDEX)
                at = build.add(values[1], build.zext(build.load(where), index))
                found = build.load(_address(target, build, array, values[0], at, pair), align=4)
                pairs = build.insert_element(pairs, found, _INDEX(slot))
            halves.append(build.bitcast(pairs, target.get_value_type(kind)))
        parts = [
            _shuffled(build, halves[0], halves[1], [i + side for i in (0, 2, 8, 10, 4, 6, 12, 14)])
            for side in (0, 1)
        ]
        return target.make_tuple(build, signature.return_type, parts)

    return types.UniTuple(kind, 2)(array, types.intp, places, types.intp), write


@_primitive
def running_sums(context: Any, array: Any, source: Any, result: Any, pitch: Any, totals: Any) -> Any:
    """Add two more numbers, in turn, to the totals of four rows that lie `pitch` apart.

    The numbers start at `source`. Each row's total before each of them is written from `result` on.
    """

    def write(target: Any, build: Any, signature: Any, values: Any) -> Any:
        pair = ir.VectorType(values[4].type.element, 2)
        rows = [build.mul(values[3], values[3].type(row)) for row in range(4)]
        sources, results = (
            [_address(target, build, array, values[0], build.add(start, row), pair) for row in rows]
            for start in values[1:3]
        )
        pairs = [build.load(each, align=1) for each in sources]
        even, odd = (_shuffled(build, pairs[row], pairs[row + 2], [0, 1, 2, 3]) for row in (0, 1))
        between = build.fadd(values[4], _shuffled(build, even, odd, [0, 4, 2, 6]))
        for row, place in enumerate(results):
            build.store(_shuffled(build, values[4], between, [row, row + 4]), place, align=1)
        return build.fadd(between, _shuffled(build, even, odd, [1, 5, 3, 7]))

    return totals(array, types.intp, types.intp, types.intp, totals), write


def _has_avx2(target: Any) -> bool:
    """Then some work is one instruction, for which LLVM has no portable name."""
    return "+avx2" in target.codegen().magic_tuple()[2]


@_primitive
def clipped_bytes(context: Any, vector: Any) -> Any:
    """32 uint16 numbers below 2¹⁵ as uint8, clipped to 255. Their order depends on the processor."""
    kind = Vector(types.uint8, 32)

    def write(target: Any, build: Any, signature: Any, values: Any) -> Any:
        numbers, result = values[0], target.get_value_type(kind)
        if _has_avx2(target):
            halves = [_shuffled(build, numbers, numbers, [*range(i, i + 16)]) for i in (0, 16)]
            pack = ir.FunctionType(result, [half.type for half in halves])
            return build.call(
                cgutils.get_or_insert_function(build.module, pack, "llvm.x86.avx2.packuswb"), halves
            )
        return build.trunc(_named("umin")(build, numbers, numbers.type([255] * 32)), result)

    return (kind(vector), write) if vector == Vector(types.uint16, 32) else None


@_primitive
def place_values(context: Any, high: Any, low: Any, base: Any) -> Any:
    """`high * base + low` as int32, for 16 int16 numbers of each. Their order depends on the processor."""
    if not isinstance(base, types.IntegerLiteral) or not high == low == Vector(types.int16, 16):
        return None
    kind, half = Vector(types.int32, 16), ir.VectorType(_INDEX, 8)

    def write(target: Any, build: Any, signature: Any, values: Any) -> Any:
        if not _has_avx2(target):
            upper, lower = (build.sext(each, target.get_value_type(kind)) for each in values[:2])
            return build.add(build.mul(upper, upper.type([base.literal_value] * 16)), lower)
        weights = values[0].type([base.literal_value, 1] * 8)
        dot = ir.FunctionType(half, [weights.type] * 2)
        function = cgutils.get_or_insert_function(build.module, dot, "llvm.x86.avx2.pmadd.wd")
        orders = ([at + i + j for i in (0, 1, 2, 3, 8, 9, 10, 11) for j in (0, 16)] for at in (0, 4))
        pairs = (_shuffled(build, values[0], values[1], order) for order in orders)
        first, second = (build.call(function, [each, weights]) for each in pairs)
        return _shuffled(build, first, second, [*range(16)])

    return kind(high, low, base), write


@_primitive
def byte_distances(context: Any, vector: Any, eight: Any) -> Any:
    """The L1 distance from each run of eight bytes to these `eight`, of 64 bytes in all.

    Each is a uint64 whose four 16-bit parts add up to the distance.
    """
    kind = Vector(types.uint64, vector.lanes // 8)

    def write(target: Any, build: Any, signature: Any, values: Any) -> Any:
        one, other = values[0], _shuffled(build, values[1], values[1], [*range(8)] * kind.lanes)
        if _has_avx2(target):
            halves = [[_shuffled(build, v, v, [*range(i, i + 32)]) for v in (one, other)] for i in (0, 32)]
            sad = ir.FunctionType(ir.VectorType(ir.IntType(64), 4), [half.type for half in halves[0]])
            function = cgutils.get_or_insert_function(build.module, sad, "llvm.x86.avx2.psad.bw")
            low, high = (build.call(function, half) for half in halves)
            return _shuffled(build, low, high, [*range(8)])
        gaps = build.sub(_named("umax")(build, one, other), _named("umin")(build, one, other))
        wide = build.zext(gaps, ir.VectorType(ir.IntType(16), vector.lanes))
        even, odd = (_shuffled(build, wide, wide, [*range(i, vector.lanes, 2)]) for i in (0, 1))
        return build.bitcast(build.add(even, odd), target.get_value_type(kind))

    return (kind(vector, eight), write) if vector.lanes == 64 else None


def _named(name: str, *extra: Any) -> Callable[..., Any]:
    return lambda build, *values: _call(build, name, values[0].type, *values, *extra)


@_primitive
def rounded(context: Any, vector: Any) -> Any:
    """As `rint`."""
    return vector(vector), lambda target, build, _, values: _named("rint")(build, *values)


@_primitive
def root(context: Any, vector: Any) -> Any:
    """As `sqrt`."""
    return vector(vector), lambda target, build, _, values: _named("sqrt")(build, *values)


@_primitive
def logarithm(context: Any, vector: Any) -> Any:
    """As `log`, and no faster than lane by lane."""
    return vector(vector), lambda target, build, _, values: _named("log")(build, *values)


@_primitive
def excess(context: Any, vector: Any, other: Any) -> Any:
    """By how much an unsigned vector exceeds another, or 0."""
    return vector(vector, other), lambda target, build, _, values: _named("usub.sat")(build, *values)


def _real(step: str) -> Callable[..., Any]:
    return lambda build, one, other: getattr(build, step)(one, other, flags=["contract"])


def _chosen(relation: str) -> Callable[..., Any]:
    return lambda build, one, other: build.select(build.fcmp_ordered(relation, one, other), one, other)


_B = ir.IRBuilder
_OPERATIONS: dict[Any, tuple[Any, Any, Any]] = {
    # For real, signed and unsigned numbers.
    operator.add: (_real("fadd"), _B.add, _B.add),
    operator.iadd: (_real("fadd"), _B.add, _B.add),
    operator.sub: (_real("fsub"), _B.sub, _B.sub),
    operator.mul: (_real("fmul"), _B.mul, _B.mul),
    operator.truediv: (_real("fdiv"), None, None),
    operator.and_: (None, _B.and_, _B.and_),
    operator.rshift: (None, _B.ashr, _B.lshr),
    min: (_chosen("<"), _named("smin"), _named("umin")),
    max: (_chosen(">"), _named("smax"), _named("umax")),
    abs: (_named("fabs"), _named("abs", ir.IntType(1)(0)), None),
}


def _teach(function: Any, real: Any, signed: Any, unsigned: Any) -> None:
    """Let numba apply one of Python's operators to vectors."""

    def writer(kind: Vector) -> Any:
        return real if isinstance(kind.dtype, types.Float) else signed if kind.dtype.signed else unsigned

    def result(one: Any, other: Any = None) -> Any:
        fits = other in (None, one) or isinstance(other, types.Number)
        return one if isinstance(one, Vector) and fits and writer(one) else None

    def write(target: Any, build: Any, signature: Any, values: Any) -> Any:
        kind, pairs = signature.return_type, zip(values, signature.args, strict=True)
        return writer(kind)(build, *(_as_vector(target, build, *pair, kind) for pair in pairs))

    type_callable(function)(lambda context: result)
    for others in [()] if function is abs else [(Vector,), (types.Number,)]:
        lower_builtin(function, Vector, *others)(write)


for _function, _writers in _OPERATIONS.items():
    _teach(_function, *_writers)
