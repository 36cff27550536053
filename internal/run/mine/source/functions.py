"""Reads {file: text} as JSON, and writes each file's functions with the lines of their bodies. It runs none of them."""

from __future__ import annotations

import ast
import json
import re
import sys
from collections.abc import Iterator


def body_lines(function: ast.FunctionDef | ast.AsyncFunctionDef, lines: list[str]) -> tuple[int, int] | None:
    """Returns the range of lines, counted from 0, with the comments around the statements."""
    documented = ast.get_docstring(function) is not None
    body = function.body[documented:]
    if not body:
        return None
    first = min(node.lineno for node in [body[0], *getattr(body[0], "decorator_list", [])]) - 1
    indent = lines[first].encode()[: body[0].col_offset].decode()
    if indent.strip():  # it shares a line with the signature
        return None
    floor = function.body[0].end_lineno if documented else function.lineno
    start = first
    for above in range(first - 1, (floor or first) - 1, -1):
        if lines[above].startswith(indent + "#"):
            start = above
        elif lines[above].strip():
            break
    end = body[-1].end_lineno or first
    for below in range(end, len(lines)):
        if lines[below].startswith(indent) and lines[below].lstrip().startswith("#"):
            end = below + 1
        elif lines[below].strip():
            break
    return start, end


def functions(node: ast.AST, prefix: str, lines: list[str]) -> Iterator[dict[str, str | int]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            found = body_lines(child, lines)
            if found:
                yield {"name": prefix + child.name, "start": found[0], "end": found[1]}
        elif isinstance(child, ast.ClassDef):
            yield from functions(child, prefix + child.name + ".", lines)
        elif not isinstance(child, ast.expr):
            yield from functions(child, prefix, lines)


def main() -> None:
    parsed: dict[str, list[dict[str, str | int]]] = {}
    for file, text in json.load(sys.stdin.buffer).items():
        try:
            parsed[file] = list(functions(ast.parse(text.encode()), "", re.split("\r\n|\r|\n", text)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    json.dump(parsed, sys.stdout)


main()
