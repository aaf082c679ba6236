"""The catalog is reached only through `Catalog`, and is rebuilt when what it was written with changes."""

import ast
import re
from pathlib import Path

from support.local import LocalIndex
from support.repo import function
from vectr.pipeline.index import dump_index, folder

ROOT = Path(__file__).parents[2]
FOLDERS = ("api", "benchmarks", "cli", "memory", "pipeline", "workers")
TABLES = set(re.findall(r"CREATE TABLE (\w+)", (ROOT / "pipeline/index/schema.sql").read_text()))
# The vector cache and the memory store each have a table `vectors` of their own. The catalog's has these columns.
VECTOR_COLUMNS = {"chunk", "shard", "seq"}


def is_catalog_sql(text):
    tables = TABLES.intersection(re.findall(r"\b(?:FROM|JOIN|INTO|UPDATE) (\w+)", text))
    if tables == {"vectors"}:
        return not VECTOR_COLUMNS.isdisjoint(re.findall(r"\w+", text))
    return bool(tables)


def has_catalog_sql(file):
    constants = (node.value for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.Constant))
    return any(isinstance(text, str) and is_catalog_sql(text) for text in constants)


def test_catalog_sql_is_only_in_the_catalog_modules():
    sources = [file for name in FOLDERS for file in (ROOT / name).rglob("*.py")]
    with_sql = {file for file in sources if re.search("FROM|JOIN|INTO|UPDATE", file.read_text())}
    assert set(filter(has_catalog_sql, with_sql)) == set(ROOT.glob("pipeline/index/catalog*.py"))


def test_an_index_with_another_key_is_rebuilt(shop, local, monkeypatch):
    local.sync()
    monkeypatch.setattr(folder, "index_key", lambda: "with one more language")
    local.restart()
    status = local.sync().status()
    assert (status["files_parsed"], status["warnings"]) == (4, [])
    local.restart()
    assert local.sync().status()["files_parsed"] == 0


def test_an_edited_index_holds_what_one_built_from_scratch_does(shop, local, monkeypatch, tmp_path):
    before, _ = dump_index(local.sync().index)
    shop.write("shop/billing.py", function("caller", "callee()"))
    (shop.root / "web").rename(shop.root / "site")
    edited, _ = dump_index(local.sync().index)
    assert ("files", "calls", "callee", "shop/billing.py") in edited - before

    monkeypatch.setenv("VECTR_CACHE_DIR", str(tmp_path / "from-scratch"))
    fresh, _ = dump_index(LocalIndex(shop.root).sync().index)
    # Only a file's row differs, where it says that an edited file gets its vectors first.
    assert {row[0] for row in (edited - fresh) + (fresh - edited)} <= {"file"}
