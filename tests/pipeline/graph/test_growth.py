"""Ten times the definitions in a file cost about ten times as much, and no answer depends on the order of questions."""

import gc
import itertools
import time
from unittest import mock

import pytest
from support.crowded import LANGUAGES, SHAPES
from support.graph import edges, lay_out, located
from support.local import LocalIndex
from support.repo import Repo
from vectr.pipeline.graph.resolver import Resolver
from vectr.pipeline.graph.store import SourceStore
from vectr.pipeline.graph.values import Defined
from vectr.pipeline.parsing import syntax

QUICK = {("nested_callbacks", "js")}
QUESTIONS = [("locate", "run"), ("trace", "run"), ("trace", "outer"), ("impact", "run"), ("impact", "helper")]


def cpu_seconds(work):
    """Without tree-sitter's queries. Those are quadratic in the depth of nesting, and so have a time limit."""
    run_query = syntax._run_query
    in_queries = []

    def timed_query(*arguments):
        began = time.thread_time()
        try:
            return run_query(*arguments)
        finally:
            in_queries.append(time.thread_time() - began)

    gc.disable()  # A collection costs by what other tests have left.
    try:
        with mock.patch.object(syntax, "_run_query", timed_query):
            began = time.thread_time()
            work()
            return time.thread_time() - began - sum(in_queries)
    finally:
        gc.enable()


def costs(folder, suffix, text):
    repo = Repo(folder)
    local = LocalIndex(repo.root).sync()
    repo.write(f"crowded.{suffix}", text)
    found = {"index": cpu_seconds(local.sync)}
    assert local.status()["warnings"] == []
    for operation, name in QUESTIONS:
        found[operation, name] = cpu_seconds(lambda: local.call(operation, name=name))  # noqa: B023
    assert located(local, "run")[0] == "exact"
    return found


def growth_cases():
    for case in itertools.product(SHAPES, LANGUAGES):
        yield pytest.param(*case, marks=[] if case in QUICK else [pytest.mark.full])


@pytest.mark.parametrize(("shape", "suffix"), list(growth_cases()))
def test_cost_grows_in_step_with_a_crowded_file(tmp_path, monkeypatch, shape, suffix):
    monkeypatch.setattr(syntax, "PARSE_SECONDS", 60)  # On a slow machine, the deepest files reach the usual limit.
    count = 50 if (shape, suffix) in QUICK else 200
    # Noise does not strike the same question three times.
    least = {}
    for attempt in range(3):
        small, large = (
            costs(tmp_path / f"{attempt}-{size}", suffix, SHAPES[shape](LANGUAGES[suffix], size))
            for size in (count, 10 * count)
        )
        least = {name: min(large[name] / small[name], least.get(name, float("inf"))) for name in small}
        if max(least.values()) < 22:
            return
    pytest.fail(f"ten times the size cost this many times as much: {least}")


def test_definitions_may_nest_deeper_than_the_recursion_limit(repo, local):
    depth = 1_200
    opening = "".join(f"function level{number}() {{ level{max(0, number - 1)}();\n" for number in range(depth))
    repo.write("deep.js", opening + "}\n" * depth)
    assert local.sync().status()["warnings"] == []
    assert located(local, "level1198.level1199") == ("exact", ["deep.js:1200"])
    assert edges(local, "level1100", direction="callers") == ["level1100.level1101"]
    assert local.call("impact", name="level1100")["callers"]


def test_routers_that_all_mount_each_other_do_not_stall(repo, local):
    names = [f"r{number}" for number in range(14)]
    made = [f"const {name} = express.Router();" for name in names]
    mounts = [f"{one}.use('/{other}', {other});" for one, other in itertools.permutations(names, 2)]
    repo.write("app.js", "\n".join([*made, *mounts, "function leaf() {}", "r0.get('/leaf', leaf);"]))
    assert local.sync().call("impact", name="leaf")["routes"]


def answers(view, places):
    resolver = Resolver(SourceStore(view))
    found = {}
    for path, start, _ in places:
        value = resolver.name_at(resolver.store.at(path), start)
        found[path, start] = [each.full_name for each in value.symbols] if isinstance(value, Defined) else value
    return found


CYCLES = {
    "modules that import each other": """
        --- a.py
        from b import *
        from c import *
        target()
        --- b.py
        from a import *
        target()
        --- c.py
        def target(): pass
        """,
    "classes that extend each other": """
        --- a.py
        class A(B):
            def of_a(self): self.of_b()
        class B(A):
            def of_b(self): self.of_a()
        """,
    "a long way to a value": "--- a.py\nclass A:\n    def run(self): pass\nv0 = A()\n"
    + "".join(f"v{number + 1} = v{number}\nv{number}.run()\n" for number in range(60)),
}


@pytest.mark.parametrize("name", CYCLES)
def test_an_answer_does_not_depend_on_the_questions_before_it(repo, local, name):
    lay_out(repo, CYCLES[name])
    with local.sync().replica.view() as view:
        sources = map(SourceStore(view).at, sorted(local.indexed()))
        places = [(source.path, *span) for source in sources for span in source.marks("call").items()]
        alone = {key: value for place in places for key, value in answers(view, [place]).items()}
        assert answers(view, places) == alone == answers(view, places[::-1])
    assert all(list(alone.values())[:20])


def test_a_parameter_may_share_its_name_with_the_module_of_its_type(repo, local):
    repo.write("box.py", "class Box:\n    def draw(self): pass\n")
    repo.write("table.py", "import box\n\ndef show(box: box.Box):\n    box.draw()\n")
    assert edges(local.sync(), "Box.draw") == ["show"]


@pytest.mark.full
def test_a_file_whose_query_would_take_minutes_is_indexed_by_lines(repo, local):
    repo.write("chain.js", "app\n" + ".get('/a', (request) => helper())\n" * 25_000)
    assert local.sync().db.execute("SELECT fallback FROM files").fetchall() == [("parsing took too long",)]
    assert local.holding("helper") == ["chain.js"]
