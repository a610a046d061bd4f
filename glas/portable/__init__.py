"""The portable subset: typed Python that numba compiles and `firmware_export` turns into C.

docs/architecture.md lists what the subset holds.
"""

from glas.portable.jit import kernel, portable, record
from glas.portable.records import (
    Array,
    Double,
    Int8,
    Int16,
    Record,
    Vec,
    adopt,
    allocate,
    as_vec,
    pack,
    view,
)

__all__ = [
    "Array",
    "Double",
    "Int8",
    "Int16",
    "Record",
    "Vec",
    "adopt",
    "allocate",
    "as_vec",
    "kernel",
    "pack",
    "portable",
    "record",
    "view",
]
