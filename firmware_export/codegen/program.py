"""Translates entry points and all that they reach into one header and one source file.

Python's names, order, docstrings and comments carry over. Entry points gain the prefix `glas_`;
the other functions are static, which lets the compiler inline across modules.
"""

import ast
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args, get_origin, get_type_hints

from firmware_export.codegen.expressions import Expressions, Function
from firmware_export.codegen.source import Source, source_of
from firmware_export.codegen.spelling import (
    INDENT,
    comment,
    declaration,
    element_of,
    identifier,
    is_record,
    literal,
    type_name,
    with_comment,
)
from firmware_export.codegen.statements import translate_function
from glas.portable import Array

CORTEX_M4F = "defined(__ARM_ARCH_7EM__) && defined(__ARM_FP) && defined(__GNUC__)"
FIRMWARE = "CRAZYFLIE_FW"  # which its build defines


class Program:
    """The functions, records and constants that some `@portable` entry points need.

    Args:
        tuned: For some functions by name, a header that defines them for the Cortex-M4F.
        in_firmware: For some constants by name, another value to take in the Crazyflie's firmware.
    """

    def __init__(
        self,
        entry_points: Sequence[Any],
        tuned: Mapping[str, str] | None = None,
        in_firmware: Mapping[str, int] | None = None,
    ) -> None:
        self._tuned, self._in_firmware = tuned or {}, in_firmware or {}
        self._public = [entry.portable_source for entry in entry_points]
        self._functions: dict[Callable[..., Any], Function] = {}
        self._records: list[type] = []  # each after those that it holds
        self._constants: dict[str, tuple[Any, str]] = {}
        for python in self._public:
            if python not in self._functions:
                self._translate(python)

    def function(self, callee: Any, caller: Source, call: ast.Call) -> Function:
        """Return the translation of a called function."""
        python = callee.portable_source
        if python not in self._functions:
            if (
                python.__module__ == caller.module.__name__
                and caller.definition(python.__name__).end_lineno >= call.lineno
            ):
                caller.refuse(call, f"define `{python.__name__}` before its callers; no recursion")
            if any(other.__name__ == python.__name__ for other in self._functions):
                caller.refuse(call, f"two functions are named `{python.__name__}`; rename one")
            self._translate(python)
        return self._functions[python]

    def constant(self, source: Source, node: ast.Name, value: Any) -> str:
        """Return the macro that stands for a module's constant."""
        macro = f"GLAS_{node.id}"
        if self._constants.setdefault(macro, (value, source.constant_comment(node.id)))[0] != value:
            source.refuse(node, f"two constants are named `{node.id}`; rename one")
        return macro

    def require(self, kind: Any) -> None:
        """Note that a type is in use, so that the header declares it."""
        kind = element_of(kind) or kind
        if is_record(kind) and kind not in self._records:
            for field in get_type_hints(kind, include_extras=True).values():
                self.require(field)
            self._records.append(kind)

    def declarations(self) -> list[str]:
        """Return the lines of the header: constants, records, and the entry points' prototypes."""
        structs = [line for kind in self._records for line in self._struct(kind)]
        lines = [
            with_comment(
                f"#define {macro} {literal(value) if value >= 0 else f'({literal(value)})'}", remark
            )
            for macro, (value, remark) in self._constants.items()
        ]
        for name, other in self._in_firmware.items():
            redefined = f"#undef GLAS_{name}", f"#define GLAS_{name} {other}"
            lines += [f"#ifdef {FIRMWARE}", *redefined, "#endif"]
        lines += structs
        for function in (self._functions[python] for python in self._public):
            lines += ["", *function.documentation, f"{function.signature};"]
        return lines

    def definitions(self) -> list[str]:
        """Return the lines of the source file, module by module."""
        modules = {function.module for function in self._functions.values()}
        lines: list[str] = []
        for module in _import_order(modules):
            lines += [
                "",
                "// " + "=" * 80,
                *comment(f"{module}\n\n{inspect.getdoc(sys.modules[module]) or ''}"),
            ]
            members = [python for python in self._functions if python.__module__ == module]
            for python in sorted(members, key=lambda python: python.__code__.co_firstlineno):
                function = self._functions[python]
                opening = f"{'' if python in self._public else 'static '}{function.signature} {{"
                code = [opening, *function.body, "}"]
                if header := self._tuned.get(python.__name__):
                    code = [f"#if {CORTEX_M4F}", f'#include "{header}"', "#else", *code, "#endif"]
                lines += ["", *function.documentation, *code]
        return lines

    def _translate(self, python: Callable[..., Any]) -> None:
        name = "glas_" * (python in self._public) + identifier(python.__name__)
        self._functions[python] = translate_function(self, python, name)

    def _struct(self, kind: type) -> list[str]:
        source = source_of(kind.__module__)
        node, hints = source.definition(kind.__name__), get_type_hints(kind, include_extras=True)
        written = set().union(*(function.written for function in self._functions.values()))
        lines = ["", *comment(ast.get_docstring(node) or ""), "typedef struct {"]
        for field in (part for part in node.body if isinstance(part, ast.AnnAssign)):
            name, hint = ast.unparse(field.target), hints[ast.unparse(field.target)]
            if get_origin(hint) is Array:
                declared = declaration(hint, name, (kind, name) in written)
            elif element_of(hint):
                length = get_args(hint)[1]
                if isinstance(field.annotation, ast.Subscript) and isinstance(
                    field.annotation.slice, ast.Tuple
                ):
                    length = (
                        Expressions(self, source).typed(field.annotation.slice.elts[1], int).code
                    )
                declared = f"{type_name(element_of(hint))} {identifier(name)}[{length}]"
            else:
                declared = f"{type_name(hint)} {identifier(name)}"
            lines.append(with_comment(f"{INDENT}{declared};", source.comment_beside(field)))
        return [*lines, f"}} {type_name(kind)};"]


def _import_order(modules: set[str]) -> list[str]:
    """Return modules so that each follows those whose functions it imports."""
    ordered: list[str] = []

    def visit(module: str) -> None:
        if module not in ordered:
            for value in vars(sys.modules[module]).values():
                origin = getattr(getattr(value, "portable_source", None), "__module__", "")
                if origin in modules and origin != module:
                    visit(origin)
            ordered.append(module)

    for module in sorted(modules):
        visit(module)
    return ordered
