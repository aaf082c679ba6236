"""Every occurrence of a name is accounted for, in totals that do not depend on the page."""

import json
import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import tree_sitter_language_pack
from support.graph import lay_out, shared_index
from support.local import LocalIndex
from vectr.pipeline.graph import store

ROOT = Path(__file__).parents[3]

PROJECT = """
--- shop/hooks.py
def audit(request): pass
def unused(): pass
def notify(order,
           channel): pass
--- shop/settings.py
# No audit in tests.
MIDDLEWARE = ["shop.hooks.audit"]
def other(audit):
    return audit
--- shop/page.html
{{ hooks.audit }} — “audit”, but not éaudit
--- web/app.js
hooks.audit();
--- shop/orders.py
from .hooks import notify
def place(order):
    notify(
        order,
        "mail",
    )
--- tests/test_orders.py
from shop.hooks import notify
"""
PROJECT += "".join(f"def test_{number}(): notify({number}, None)\n" for number in range(30))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shared_index(tmp_path_factory.mktemp("accounting"), PROJECT)


def places(project, entries):
    return [f"{Path(each['file_path']).relative_to(project.root).as_posix()}:{each['line']}" for each in entries]


@pytest.mark.parametrize("operation", ["trace", "impact"])
def test_a_name_that_is_only_mentioned_is_not_said_to_have_no_callers(project, operation):
    reply = project.call(operation, name="hooks.audit")
    mentions = places(project, reply["mentions"])
    assert sorted(mentions[:3]) == ["shop/page.html:1", "shop/settings.py:2", "web/app.js:1"]
    assert mentions[3:] == ["shop/settings.py:1"]
    counts = {"total": 8, "definitions": 1, "edges": 0, "other_symbols": 2, "unresolved": 0, "mentions": 5}
    assert reply["occurrences"] == counts
    assert "Called by: none" not in reply["formatted"] and "Callers: none" not in reply["formatted"]
    assert 'shop/settings.py:2: MIDDLEWARE = ["shop.hooks.audit"]' in reply["formatted"]


def test_none_is_said_of_a_name_that_occurs_nowhere_else(project):
    assert "Called by: none found" in project.tool("trace", name="unused")


@pytest.mark.parametrize("operation", ["locate", "trace", "impact"])
def test_a_name_with_no_definition_is_shown_where_it_occurs(project, operation):
    reply = project.call(operation, name="channel")
    assert places(project, reply["mentions"]) == ["shop/hooks.py:4"]
    assert "nothing like it" not in reply["formatted"]


def test_locate_counts_the_other_occurrences(project):
    reply = project.call("locate", name="audit")
    assert (reply["occurrences"]["total"], reply["occurrences"]["unresolved"]) == (8, 3)
    assert reply["totals"] == {"results": 1, "mentions": 3}


@pytest.mark.parametrize(("operation", "listed", "total"), [("trace", "callers", 31), ("impact", "tests", 30)])
def test_pages_add_up_to_a_total_that_no_limit_changes(project, operation, listed, total):
    whole = project.call(operation, name="notify", limit=100)
    paged, offset = [], 0
    while offset is not None:
        reply = project.call(operation, name="notify", limit=7, offset=offset)
        assert (reply["totals"], reply["complete"]) == (whole["totals"], False)
        paged += reply[listed]
        offset = reply["next_offset"]
    assert paged == whole[listed] and len(paged) == whole["totals"][listed] == total


def test_an_edge_shows_its_call_whole(project):
    reply = project.call("trace", name="notify", path=["shop"])
    assert [edge["code"] for edge in reply["callers"]] == [['notify(order, "mail",)']]
    assert '3: notify(order, "mail",)' in reply["formatted"]


def test_a_path_narrows_the_lists_and_the_reply_says_so(project):
    reply = project.call("impact", name="notify", path=["!tests"])
    assert (reply["totals"]["callers"], reply["totals"]["tests"]) == (1, 0)
    assert "Listed only for the path !tests" in reply["formatted"]
    assert "No indexed file matches the path" in project.tool("trace", name="notify", path=["nowhere"])


def test_direct_callers_come_first_and_a_class_body_is_no_caller(repo, local):
    lay_out(
        repo,
        """
        --- a.py
        class Field:
            def prepare(self): pass
        def near(): Field().prepare()
        def far(): near()
        def unsure(field): field.prepare()
        class Form:
            Field().prepare()
        def makes_a_form(): Form()
        """,
    )
    callers = [each["place"]["name"] for each in local.sync().call("impact", name="Field.prepare")["callers"]]
    assert callers == ["near", "Form (body)", "unsure", "far"]


def test_uses_of_a_deleted_name_come_first_as_errors(repo, local, parser_in_process):
    repo.write("cart.py", "class Cart:\n    def total(self): pass\n    def size(self): return 1\n")
    repo.write(
        "use.py", "from cart import Cart\ndef a(): Cart().size()\ndef b(x): x.total()\ndef c(): Cart().total()\n"
    )
    repo.commit()
    repo.write("cart.py", "class Cart:\n    def size(self): return 2\n")
    reply = local.sync().call("impact", limit=20)
    assert [each["place"]["name"] for each in reply["errors"]] == ["c"]
    assert [(each["place"]["name"], each["error"]) for each in reply["callers"]] == [
        ("c", True),
        ("a", False),
        ("b", False),
    ]
    assert reply["formatted"].split("\n")[2].startswith("Errors")


OVERLOADED_CALLS = "class U {\nvoid one(A a) { a.f(1); }\nvoid none(A a) { a.f(); }\n}"
CONSTRUCTIONS = "class U {\nvoid one() { new A(1); }\nvoid none() { new A(); }\n}"


@pytest.mark.parametrize(
    ("before", "after", "errors"),
    [
        ({"a.py": "def f(): pass\nx = 1\n", "u.py": "from a import f as g\ndef use(): g()\n"}, "x = 1\n", 2),
        ({"a.py": "def f(): pass\nx = 1\n", "u.py": "from a import f\ndef use(): f()\n"}, "from os import f\n", 0),
        ({"a.ts": "export default function f() {}\n", "u.ts": "import g from './a';\ng();\n"}, "export {};\n", 2),
        (
            {
                "i.ts": "export { f } from './a';\n",
                "a.ts": "export function f() {}\n",
                "u.ts": "import { f } from './i';\n",
            },
            "export {};\n",
            1,
        ),
        ({"a.kt": "fun String.f() {}\n", "u.kt": "fun use(a: String) { a.f() }\n"}, "fun k() {}\n", 1),
        (
            {"A.java": "class A {\nvoid f(int a) {}\nvoid f() {}\n}", "U.java": OVERLOADED_CALLS},
            "class A {\nvoid f() {}\n}",
            1,
        ),
        ({"A.java": "class A {\nA(int a) {}\nA() {}\n}", "U.java": CONSTRUCTIONS}, "class A {\nA() {}\n}", 1),
        ({"A.java": "class A {\nA(int a) {}\nA() {}\n}", "U.java": CONSTRUCTIONS}, "class A {\n}", 1),
        ({"A.java": "class A {\nA(int a) {}\nA() {}\n}", "U.java": CONSTRUCTIONS}, "@Value\nclass A {\n}", 0),
    ],
)
def test_a_deleted_name_is_followed_through_aliases_barrels_and_extensions(
    repo, local, parser_in_process, before, after, errors
):
    for path, text in before.items():
        repo.write(path, text)
    repo.commit()
    repo.write(next(iter(before)), after)
    assert local.sync().call("impact", limit=20)["totals"]["errors"] == errors


def test_only_files_with_the_name_in_its_own_case_are_read(repo, local):
    repo.write("forms.py", "class Input: pass\n")
    repo.write("notes.txt", "An Input, " + "x" * 200)
    repo.write("schema.sql", "CREATE TABLE INPUT (id int);\n")
    repo.write("prompt.py", "answer = input()\n")
    repo.write("logo.txt", "Encoded: " + "x" * 200)
    with local.sync().replica.view() as view:
        files = store.SourceStore(view).find(store.holding_name("Input"))
    # SQL ignores case.
    assert sorted(file.path for file in files) == ["forms.py", "notes.txt", "schema.sql"]


def test_a_routes_trace_lists_its_clients(repo, local):
    repo.write("server.js", "app.get('/users/:id', (request) => {});\napp.post('/orders', placeOrder);\n")
    repo.write("orders.js", "export function placeOrder() {}\n")
    repo.write("page.js", "function show(id) { fetch(`/users/${id}`); }\n")
    clients = local.sync().call("trace", name="GET /users/7")["clients"]
    assert [(each["place"]["name"], each["route"]) for each in clients] == [("show", "GET /users/:id")]


def test_answers_are_the_same_before_references_are_stored(repo, local):
    lay_out(repo, PROJECT)
    local.sync().indexer.add_all_references()
    stored = local.call("trace", name="notify", limit=100)["formatted"]
    assert local.db.execute("SELECT count(*) FROM file_references WHERE data IS NOT NULL").fetchone() == (5,)
    with local.db:
        local.db.execute("UPDATE file_references SET data = NULL")
    store._cache.clear()
    assert local.call("trace", name="notify", limit=100)["formatted"] == stored


def ripgrep_counts(root, name, indexed):
    """The number of whole-word occurrences on each line of the indexed files."""
    command = ["rg", "--json", "--word-regexp", "--fixed-strings", "--no-ignore", "--hidden", "--", name, "."]
    output = subprocess.run(command, cwd=root, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout
    matches = [each["data"] for each in map(json.loads, output.splitlines()) if each["type"] == "match"]
    counts = {(each["path"]["text"][2:], each["line_number"]): len(each["submatches"]) for each in matches}
    return Counter({place: count for place, count in counts.items() if place[0] in indexed})


def real_projects():
    """This repository's own code, and installed packages with a second language in them."""
    packages = Path(tree_sitter_language_pack.__file__).parents[1]
    yield pytest.param(ROOT / "api", 25, id="api")
    for name in ("falcon", "onnx", "tantivy"):
        yield pytest.param(packages / name, 150, id=name, marks=pytest.mark.full)


@pytest.mark.skipif(shutil.which("rg") is None, reason="needs ripgrep")
@pytest.mark.parametrize(("folder", "count"), list(real_projects()))
def test_every_occurrence_that_ripgrep_finds_is_accounted_for(tmp_path, folder, count):
    unwanted = shutil.ignore_patterns("__pycache__", "*.so", "backend")
    local = LocalIndex(shutil.copytree(folder, tmp_path / "project", ignore=unwanted)).sync()
    indexed = set(local.indexed())
    symbols = [symbol for (symbol,) in local.db.execute("SELECT DISTINCT symbol FROM chunks WHERE kind = 'function'")]
    names = sorted({name for each in symbols if (name := each.rpartition(".")[2]).isidentifier()})
    for name in random.Random(15).sample(names, min(count, len(names))):
        expected = ripgrep_counts(local.root, name, indexed)
        for operation in ("locate", "trace", "impact"):
            counts = local.call(operation, name=name)["occurrences"]
            assert counts.pop("total") == sum(counts.values()) == expected.total(), (operation, name)

        reply = local.call("trace", name=name, direction="callers", limit=100)
        listed = [(each["file_path"], each["line"]) for each in reply["mentions"]]
        assert {(Path(path).relative_to(local.root).as_posix(), line) for path, line in listed} <= expected.keys()
        if "Called by: none found" in reply["formatted"].split("\n"):
            counts = reply["occurrences"]
            assert counts["definitions"] + counts["other_symbols"] == counts["total"], name
