"""Rules about the code's structure that import-linter cannot express."""

import ast
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
MAX_ENGINE_MODULES = 15
# The vector store and some source readers have databases of their own.
SQL_PACKAGES = ("indexing/index/", "indexing/embeddings/", "indexing/sources/")
SQL = re.compile(
    r"\b(SELECT\s|INSERT (OR \w+ )?INTO\s|DELETE FROM\s|UPDATE \w+ SET\s|CREATE (\w+ )?TABLE\s)"
)
INDEX_TABLE = re.compile(r"\b(FROM|JOIN|INTO|UPDATE) (messages|message_attrs|cursors)\b")


@cache
def nodes():
    """Return (path, node) for every syntax node of the product."""
    return [
        (path.relative_to(ROOT).as_posix(), node)
        for package in ("indexing", "lmem_tui")
        for path in sorted((ROOT / package).rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    ]


def is_module(name):
    path = ROOT.joinpath(*name.split("."))
    return any(path.name == child.stem for child in path.parent.glob("*"))


def imported_modules(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        names = [f"{node.module}.{alias.name}" for alias in node.names]
        return [name if is_module(name) else node.module for name in names]
    return []


def test_front_ends_import_few_engine_modules():
    modules = {
        module
        for path, node in nodes()
        if path.startswith("lmem_tui/")
        for module in imported_modules(node)
        if module.split(".")[0] == "indexing"
    }
    assert "indexing.memory" in modules
    assert len(modules) <= MAX_ENGINE_MODULES, sorted(modules)


def test_front_ends_do_not_reach_behind_the_facade():
    internals = {"_archive", "catalog", "with_index_recovery"}
    assert [
        f"{path}:{node.lineno}"
        for path, node in nodes()
        if path.startswith("lmem_tui/")
        and isinstance(node, ast.Attribute)
        and node.attr in internals
    ] == []


def test_no_public_class_name_is_defined_twice():
    paths = defaultdict(list)
    for path, node in nodes():
        if isinstance(node, ast.ClassDef) and node.col_offset == 0 and node.name[0] != "_":
            paths[node.name].append(path)
    assert "Memory" in paths
    assert {name: found for name, found in paths.items() if len(found) > 1} == {}


def test_sql_on_the_index_stays_in_the_index_package():
    found = [
        (path, node.lineno, node.value)
        for path, node in nodes()
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value)
    ]
    assert any(path.startswith("indexing/index/") for path, _, _ in found)
    assert [
        f"{path}:{line}"
        for path, line, sql in found
        if not path.startswith(SQL_PACKAGES)
        or (path.startswith("indexing/embeddings/") and INDEX_TABLE.search(sql))
    ] == []


def test_the_index_connection_stays_in_the_index_package():
    assert [
        f"{path}:{node.lineno}"
        for path, node in nodes()
        if isinstance(node, ast.Attribute)
        and node.attr == "db"
        and not path.startswith("indexing/index/")
        and (not path.startswith(SQL_PACKAGES) or "catalog" in ast.unparse(node.value))
    ] == []
