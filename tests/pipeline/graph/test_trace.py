import pytest
from support.graph import edges, lay_out


def test_a_call_into_a_library_is_never_bound_to_the_repository(repo, local):
    lay_out(
        repo,
        """
        --- app/__init__.py
        --- app/json.py
        def loads(): pass
        def join(): pass
        def open(): pass
        class Store:
            def get(self): pass
            def join(self): pass
        --- app/use.py
        import json, os.path, requests
        from json import loads
        def run(loader):
            json.loads(); loads(); os.path.join(); open(); ", ".join([])
            session = requests.Session()
            session.get()
            table = {}
            table.get()
        def shadowed(loads):
            loads()
        def unsure(thing):
            thing.get()
        """,
    )
    local.sync()
    assert [edges(local, name) for name in ("loads", "join", "open", "get")] == [[], [], [], ["unsure?"]]
    assert edges(local, "run", "callees") == []
    assert "os.path.join?" in edges(local, "run", "callees", include_builtins=True)


def test_receivers_are_resolved_through_types_fields_and_results(repo, local):
    repo.write(
        "a.py",
        """
        from typing import Optional
        class Engine:
            def start(self): pass
        class Turbo(Engine):
            def start(self):
                super().start()
        def build() -> "Engine": pass
        def make():
            return Engine()
        class Car:
            def __init__(self):
                self.engine = Engine()
            @property
            def spare(self) -> Engine: pass
            def by_field(self): self.engine.start()
            def by_property(self): self.spare.start()
        def by_type(engine: Optional[Engine]): engine.start()
        def by_result(): build().start()
        def by_inference():
            engine = make()
            engine.start()
        def reassigned(other):
            engine = Engine()
            engine = other
            engine.start()
        def in_a_list(engines: list[Engine]): engines[0].start()
        """,
    )
    resolved = ["Car.by_field", "Car.by_property", "Turbo.start", "by_inference", "by_result", "by_type"]
    assert edges(local.sync(), "Engine.start") == [*resolved, "in_a_list", "reassigned?"]
    assert "by_type?" in edges(local, "Turbo.start")
    assert edges(local, "Car.engine", "uses") == ["Car.by_field"]


def test_each_use_is_named_and_has_its_line(repo, local):
    lay_out(
        repo,
        '''
        --- errors.py
        LIMIT = 3
        class Oops(Exception):
            def __init__(self): pass
        def logged(f): return f
        --- use.py
        import errors
        from errors import Oops, logged
        class Worse(Oops): pass
        @logged
        def work():
            """Oops, LIMIT and logged are only words here."""
            try:
                raise Oops()
            except (KeyError, Oops):
                register(logged, LIMIT=1)
            errors.LIMIT = errors.LIMIT + 1
        ''',
    )

    def uses(name):
        return {(use["use"], *use["lines"]) for use in local.sync().call("trace", name=name)["uses"]}

    assert uses("Oops") == {("imported", 2), ("subclass", 3), ("raised", 8), ("caught", 9)}
    assert uses("logged") == {("imported", 2), ("decorator", 4), ("passed", 10)}
    assert uses("LIMIT") == {("written", 11), ("read", 11)}
    assert edges(local, "Oops.__init__") == ["work"]


@pytest.mark.parametrize(
    "listing",
    [
        "--- a.py\nif WIN:\n    def beep(): pass\nelse:\n    def beep(): pass\ndef run(): beep()\n",
        "--- a.c\n#ifdef WIN\nvoid beep() {}\n#else\nvoid beep() {}\n#endif\nvoid run() { beep(); }\n",
        "--- a_linux.go\npackage a\nfunc beep() {}\n--- a_windows.go\npackage a\nfunc beep() {}\n"
        "--- a.go\npackage a\nfunc run() { beep() }\n",
    ],
)
def test_a_name_defined_twice_under_build_conditions_keeps_its_callers(repo, local, listing):
    lay_out(repo, listing)
    twins = local.sync().call("locate", name="beep")["results"]
    assert len(twins) == 2 and edges(local, "beep") == ["run"]
    assert all(edges(local, f"{twin['file_path']}:{twin['start_line']}") == ["run"] for twin in twins)


def test_edges_follow_an_edit_of_only_the_callee_or_a_reexport(repo, local):
    repo.write("main.py", "from lib import go\ndef run(): go()\n")
    repo.write("lib/__init__.py", "from .old import start as go\n")
    repo.write("lib/old.py", "def start(): pass\n")
    repo.write("lib/new.py", "def launch(): pass\n")
    assert (edges(local.sync(), "start"), edges(local, "launch")) == (["run"], [])
    repo.write("lib/__init__.py", "from .new import launch as go\n")
    assert (edges(local.sync(), "start"), edges(local, "launch")) == ([], ["run"])
    repo.write("lib/new.py", "\n\ndef launch(): pass\n")
    assert "launch  in lib/new.py:3  at line 2  (resolved)" in local.sync().tool("trace", symbol="run")


def test_depth_follows_calls_and_ends_in_a_cycle(repo, local):
    repo.write("a.py", "def a(): b(); b()\ndef b(): c()\ndef c(): a()\n")
    assert (edges(local.sync(), "c"), edges(local, "c", depth=2), edges(local, "c", depth=5)) == (
        ["b"],
        ["a", "b"],
        ["a", "b", "c"],
    )
    assert "a  in a.py:1  ×2  (resolved)" in local.tool("trace", name="b", direction="callers")


def test_cycles_of_imports_bases_and_values_end(repo, local):
    repo.write("a.py", "from b import *\nfrom b import x\nclass A(B): pass\ny = y.z\ndef run(): x(); A().m(); y.m()\n")
    repo.write("b.py", "from a import *\nfrom a import x\nclass B(A): pass\n")
    assert edges(local.sync(), "run", "callees") == ["A"]


def test_a_cut_answer_says_so_and_a_near_miss_is_not_traced(repo, local):
    repo.write("lib.py", "def common(): pass\n")
    for number in range(60):
        repo.write(f"m{number}.py", f"from lib import common\ndef f{number}(): common()\n")
    reply = local.sync().call("trace", name="common", limit=2)
    assert (len(reply["callers"]), reply["complete"]) == (2, False) and "58 more; offset=2" in reply["formatted"]
    assert len(edges(local, "common", limit=100)) == 60
    missed = local.call("trace", name="comon")
    assert (missed["callers"], "No exact match" in missed["formatted"]) == ([], True)


def test_typescript_aliases_and_a_monorepos_own_packages_are_not_libraries(repo, local):
    lay_out(
        repo,
        """
        --- tsconfig.json
        {"compilerOptions": {"paths": {"@core/*": ["./libs/core/*"]}}} // aliases
        --- package.json
        {"dependencies": {"lodash": "4", "lost": "workspace:*"}, "keywords": ["money"]}
        --- app/unsure.ts
        import { round as a } from "lost";
        import { round as b } from "money/all";
        function first() { a(); }
        function second() { b(); }
        --- libs/core/money.ts
        export function round() {}
        --- libs/ui/package.json
        {"name": "@shop/ui"}
        --- libs/ui/src/index.ts
        export { round as tidy } from "@core/money";
        --- app/main.ts
        import { tidy } from "@shop/ui";
        import { round } from "lodash";
        function ours() { tidy(); }
        function theirs() { round(); }
        """,
    )
    assert edges(local.sync(), "round") == ["first?", "ours", "second?"]


def test_rubys_new_and_bare_names_are_calls(repo, local):
    repo.write("a.rb", "class Cart\n  def initialize; end\nend\ndef size; end\ndef run\n  Cart.new(size)\nend\n")
    assert edges(local.sync(), "Cart#initialize") == edges(local, "Cart") == edges(local, "size") == ["run"]
