"""Shows each argument that a user's code hands to a library, since one written in C opens files unseen."""

import ast
import builtins
import sys

from haywain.tracing import note_argument

_NOTE = "__haywain_argument__"
# What these open, Python's audit events show.
_SEEN = {*sys.stdlib_module_names, "haywain"} - {"subprocess", "ctypes", "dbm"}

setattr(builtins, _NOTE, note_argument)


def with_noted_arguments(tree: ast.Module) -> ast.Module:
    """`library.read(path)` becomes `library.read(note_argument(path))`. Line numbers stay."""
    nodes, seen, unseen = list(ast.walk(tree)), set(vars(builtins)), set[str]()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for one in node.names:
                package = (getattr(node, "module", None) or one.name).partition(".")[0]
                (seen if package in _SEEN else unseen).add((one.asname or one.name).partition(".")[0])
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        owner = call.func
        while isinstance(owner, ast.Attribute):
            owner = owner.value
        if not (isinstance(owner, ast.Name) and owner.id in seen and owner.id not in unseen):
            call.args = list(map(_noted, call.args))
            for keyword in call.keywords:
                keyword.value = _noted(keyword.value)
    return ast.fix_missing_locations(tree)


def _noted(argument: ast.expr) -> ast.expr:
    if isinstance(argument, ast.Starred):
        return ast.Starred(_noted(argument.value), ast.Load())
    return ast.copy_location(ast.Call(ast.Name(_NOTE, ast.Load()), [argument], []), argument)
