"""Teaches numba the subset's data, through its extension interface.

Records and arrays become bare pointers and vectors become values, as in the exported C. Numba's
own records can hold neither pointers nor vector values, and its arrays are costly to pass.
"""

import ctypes
import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate

from glas.portable.records import Record, Vec

BYTE = ir.IntType(8)
TRIPLE = ir.ArrayType(ir.FloatType(), 3)
AXES = "xyz"


class VecType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vec")


class RecordType(types.Type):
    """Points at a record. `fields` maps each name to its byte offset and stored type."""

    def __init__(self, name: str, size: int, fields: dict[str, tuple[int, Any]]) -> None:
        self.size, self.fields = size, fields
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.name, tuple(self.fields.items())


class ArrayType(types.Type):
    """Points at a first element. An `inline` field holds the elements, any other a pointer."""

    def __init__(self, element: Any, stride: int, inline: bool = False) -> None:
        self.element, self.stride, self.inline = element, stride, inline
        super().__init__(f"{'Inline' if inline else ''}Array[{element}]")

    @property
    def key(self) -> Any:
        return self.element, self.inline


VEC = VecType()


@extending.register_model(VecType)
class VecModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vec_type: VecType) -> None:
        super().__init__(manager, vec_type, TRIPLE)


extending.register_model(RecordType)(extending.models.OpaqueModel)
extending.register_model(ArrayType)(extending.models.OpaqueModel)


def stored_type(ctype: Any) -> Any:
    """Return numba's type for a ctypes type as it lies in memory."""
    if ctype is Vec:
        return VEC
    if issubclass(ctype, Record):
        fields = {
            name: (getattr(ctype, name).offset, stored_type(field))
            for name, field, *_ in ctype._fields_
        }
        return RecordType(ctype.__name__, ctypes.sizeof(ctype), fields)
    if issubclass(ctype, ctypes.Array | ctypes._Pointer):
        element, inline = ctype._type_, issubclass(ctype, ctypes.Array)
        return ArrayType(stored_type(element), ctypes.sizeof(element), inline)
    return numba.from_dtype(np.dtype(ctype))


def value_type(stored: Any) -> Any:
    """Return the type that reading gives: one width of integer, one kind of array."""
    if isinstance(stored, ArrayType):
        return ArrayType(stored.element, stored.stride)
    return types.intp if isinstance(stored, types.Integer) else stored


def read(context: Any, builder: Any, stored: Any, address: Any) -> Any:
    if isinstance(stored, RecordType) or getattr(stored, "inline", False):
        return address
    pointer = builder.bitcast(address, context.get_data_type(stored).as_pointer())
    value = context.unpack_value(builder, stored, pointer)
    return context.cast(builder, value, stored, value_type(stored))


def write(context: Any, builder: Any, stored: Any, address: Any, value: Any, given: Any) -> None:
    if getattr(stored, "inline", False):
        raise numba.TypingError("an array cannot be assigned whole; assign its elements")
    value = context.cast(builder, value, given, stored)
    if isinstance(stored, RecordType):
        cgutils.raw_memmove(
            builder, address, value, context.get_constant(types.intp, stored.size), 1
        )
    else:
        pointer = builder.bitcast(address, context.get_data_type(stored).as_pointer())
        context.pack_value(builder, stored, value, pointer)


def shifted(builder: Any, pointer: Any, offset: Any) -> Any:
    return cgutils.gep_inbounds(builder, pointer, offset)


# Records


def register_record(cls: type[Record]) -> None:
    """Let compiled code take instances of `cls`, and make a zeroed one on its stack."""
    record_type = stored_type(cls)
    extending.typeof_impl.register(cls)(lambda value, context: record_type)
    extending.type_callable(cls)(lambda context: lambda: record_type)

    @extending.lower_builtin(cls)
    def construct(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = ir.ArrayType(ir.IntType(64), -(-ctypes.sizeof(cls) // 8))
        return builder.bitcast(cgutils.alloca_once_value(builder, words(None)), BYTE.as_pointer())


@extending.infer_getattr
class RecordFields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, owner: RecordType, name: str) -> Any:
        return value_type(owner.fields[name][1]) if name in owner.fields else None


@lower_getattr_generic(RecordType)
def get_field(context: Any, builder: Any, owner: RecordType, pointer: Any, name: str) -> Any:
    offset, stored = owner.fields[name]
    return read(context, builder, stored, shifted(builder, pointer, offset))


@lower_setattr_generic(RecordType)
def set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (owner, given), (pointer, value) = signature.args, arguments
    offset, stored = owner.fields[name]
    write(context, builder, stored, shifted(builder, pointer, offset), value, given)


@extending.unbox(RecordType)
@extending.unbox(VecType)
def unbox(stored: Any, instance: Any, site: Any) -> Any:
    python = site.pyapi
    module = python.import_module(site.context.insert_const_string(site.builder.module, "ctypes"))
    number = python.call_method(module, "addressof", [instance])
    address = python.long_as_voidptr(number)
    python.decref(number)
    python.decref(module)
    return extending.NativeValue(read(site.context, site.builder, stored, address))


# Arrays


@extending.type_callable(operator.getitem)
def type_get_element(context: Any) -> Any:
    def typer(array: Any, index: Any) -> Any:
        fits = isinstance(array, ArrayType) and isinstance(index, types.Integer)
        return value_type(array.element)(array, types.intp) if fits else None

    return typer


@extending.type_callable(operator.setitem)
def type_set_element(context: Any) -> Any:
    def typer(array: Any, index: Any, value: Any) -> Any:
        fits = isinstance(array, ArrayType) and isinstance(index, types.Integer)
        return types.none(array, types.intp, value_type(array.element)) if fits else None

    return typer


def element_address(builder: Any, array: ArrayType, pointer: Any, index: Any) -> Any:
    return shifted(builder, pointer, builder.mul(index, index.type(array.stride), flags=["nsw"]))


@extending.lower_builtin(operator.getitem, ArrayType, types.intp)
def get_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    return read(context, builder, array.element, element_address(builder, array, *arguments))


@extending.lower_builtin(operator.setitem, ArrayType, types.intp, types.Any)
def set_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (array, _, given), (pointer, index, value) = signature.args, arguments
    address = element_address(builder, array, pointer, index)
    write(context, builder, array.element, address, value, given)
    return context.get_dummy_value()


# Vectors

extending.typeof_impl.register(Vec)(lambda value, context: VEC)
extending.type_callable(Vec)(lambda context: lambda x, y, z: VEC(*[types.float32] * 3))


@extending.lower_builtin(Vec, types.float32, types.float32, types.float32)
def construct_vec(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return cgutils.pack_array(builder, arguments)


@extending.infer_getattr
class VecAxes(AttributeTemplate):
    key = VecType

    def generic_resolve(self, owner: VecType, name: str) -> Any:
        return types.float32 if name in AXES else None


@lower_getattr_generic(VecType)
def get_axis(context: Any, builder: Any, owner: VecType, value: Any, name: str) -> Any:
    return builder.extract_value(value, AXES.index(name))


@extending.box(VecType)
def box_vec(vec_type: VecType, value: Any, site: Any) -> Any:
    python = site.pyapi
    parts = [site.box(types.float32, part) for part in cgutils.unpack_tuple(site.builder, value)]
    cls = python.unserialize(python.serialize_object(Vec))
    boxed = python.call_function_objargs(cls, parts)
    for temporary in (cls, *parts):
        python.decref(temporary)
    return boxed


def register_operator(function: Any, instruction: str, operand: Any) -> None:
    """Define `Vec function operand` axis by axis."""
    extending.type_callable(function)(
        lambda context: lambda left, right: VEC(VEC, operand) if left == VEC else None
    )

    @extending.lower_builtin(function, VEC, operand)
    def apply(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        rights = cgutils.unpack_tuple(builder, right) if operand == VEC else [right] * 3
        parts = map(getattr(builder, instruction), cgutils.unpack_tuple(builder, left), rights)
        return cgutils.pack_array(builder, list(parts))


for functions, instruction, operand in [
    ((operator.add, operator.iadd), "fadd", VEC),
    ((operator.sub, operator.isub), "fsub", VEC),
    ((operator.mul, operator.imul), "fmul", types.float32),
]:
    for function in functions:
        register_operator(function, instruction, operand)
