"""C's namesakes are told apart by what each file includes, and a question parses only the functions that it needs."""

import pytest
from support.graph import edges, graph_of, lay_out, located, shared_index
from vectr.pipeline.graph import drop_cached_sources, popularity

PROJECT = """
--- include/core/heap.h
static inline void *grab(int size) { return 0; }
--- include/core/all.h
#include <core/heap.h>
#include <asm/port.h>
void set_up_board(void);
extern int ticks;
--- tools/include/core/heap.h
static inline void *grab(int size) { return 0; }
--- tools/bench.c
#include <core/heap.h>
void bench(void) { grab(1); }
--- tools/board.h
void set_up_board(void);
--- tools/board.c
#include "board.h"
void set_up_board(void) {}
--- arch/arm/include/asm/port.h
static inline int read_port(void) { return 1; }
--- arch/x86/include/asm/port.h
static inline int read_port(void) { return 2; }
--- arch/arm/board.c
#include <core/all.h>
void set_up_board(void) { read_port(); }
--- arch/x86/board.c
void set_up_board(void) {}
int ticks = 0;
--- drivers/lamp.c
#include <core/all.h>
#define LIMIT 3
static int probe(void) { grab(LIMIT); read_port(); set_up_board(); }
int add_lamp(void) { return probe(); }
--- drivers/fan.c
extern int ticks;
static int probe(void) { return ticks; }
int add_fan(void) { return probe() + LIMIT; }
--- drivers/fans.c
#include "fan.c"
int add_fans(void) { return probe(); }
--- a/put.h
static inline void put(void) {}
--- b/put.h
static inline void put(void) {}
--- say.c
void say(void) { put(); }
--- include/core/loops.h
#define each_lamp(lamp) for (; lamp; lamp++)
--- dim.c
void dim(int on) {
    int each_lamp(int lamp) { return lamp; }
}
--- drivers/pump.c
void set_up_board(void);
void add_pump(void) { set_up_board(); }
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shared_index(tmp_path_factory.mktemp("headers"), PROJECT)


@pytest.mark.parametrize(
    ("name", "callers"),
    [
        ("include/core/heap.h::grab", ["probe"]),
        ("tools/include/core/heap.h::grab", ["bench"]),
        ("arch/arm/include/asm/port.h::read_port", ["probe", "set_up_board"]),
        ("arch/x86/include/asm/port.h::read_port", ["probe"]),
        ("arch/arm/board.c::set_up_board", ["add_pump", "probe"]),
        ("arch/x86/board.c::set_up_board", ["add_pump", "probe"]),
        ("tools/board.c::set_up_board", ["add_pump"]),
        ("drivers/lamp.c::probe", ["add_lamp"]),
        ("drivers/fan.c::probe", ["add_fan", "add_fans"]),
    ],
)
def test_includes_choose_among_namesakes(project, name, callers):
    assert edges(project, name) == callers


def test_another_files_macro_matches_by_name_only(project):
    assert edges(project, "LIMIT", "uses") == ["add_fan?", "probe"]


def test_an_extern_variable_is_the_global_one(project):
    uses = project.call("trace", name="ticks")["uses"]
    assert sorted((each["use"], each["other"]["name"]) for each in uses if each["resolved"]) == [
        ("declared", "(top level)"),
        ("declared", "(top level)"),
        ("read", "probe"),
    ]


def test_a_name_that_very_many_files_define_still_reaches_its_header(repo, local):
    for number in range(70):
        repo.write(f"a{number}.c", "static void reset(void) {}\n")
    lay_out(repo, '--- z/z.h\nstatic inline void reset(void) {}\n--- z/z.c\n#include "z.h"\nvoid go(void) { reset(); }')
    assert edges(local.sync(), "z/z.h::reset") == ["go"]


def test_a_question_parses_only_the_functions_that_it_needs(repo, local):
    others = "".join(f"int other{number}(int level) {{ return level + {number}; }}\n" for number in range(200))
    repo.write("lamp.h", "struct lamp { int level; };\nstruct fan { int level; };\nstruct lamp *first_lamp(void);\n")
    repo.write("first.c", '#include "lamp.h"\nstruct lamp *first_lamp(void) { return 0; }\n')
    repo.write("dim.c", f'#include "lamp.h"\n{others}int dim(void) {{ return first_lamp()->level; }}\n')
    local.sync()
    assert edges(local, "first_lamp") == ["dim"]
    with graph_of(local) as graph:
        assert 0 < graph.source_at("dim.c").parsed_bytes < 100

    questions = [("trace", "lamp.level"), ("trace", "fan.level"), ("trace", "dim"), ("impact", "first_lamp")]
    before = [local.call(operation, name=name)["formatted"] for operation, name in questions]
    assert "read: dim  in dim.c:202  (resolved)" in before[0]
    local.indexer.add_all_references()
    drop_cached_sources()
    assert [local.call(operation, name=name)["formatted"] for operation, name in questions] == before


def test_code_that_reads_otherwise_as_a_whole_gives_the_same_answer_once_stored(repo, local):
    heads = "#ifdef WIDE\nint dim(long level)\n#else\nint dim(int level)\n#endif\n"
    repo.write("dim.c", f"#define WIDE 1\n{heads}{{\n\treturn level + WIDE;\n}}\n")
    before = edges(local.sync(), "WIDE", "uses")
    assert "dim" in before
    local.indexer.add_all_references()
    drop_cached_sources()
    assert edges(local, "WIDE", "uses") == before


def test_headers_that_the_user_does_not_include_match_by_name_only(project):
    assert edges(project, "a/put.h::put") == ["say?"]


def test_a_macro_with_parameters_is_located_before_a_local_namesake(project):
    assert located(project, "each_lamp")[1][0] == "include/core/loops.h:1"


def test_a_long_name_is_taken_for_a_typo_unless_another_begins_with_it(project):
    assert located(project, "set_up_boarx")[0] == "fuzzy"
    assert located(project, "set_up_boar")[0] == "substring"


@pytest.mark.parametrize("is_sampled", [False, True])
def test_a_map_credits_the_definition_that_is_nearest_to_each_user(repo, local, monkeypatch, is_sampled):
    if is_sampled:
        monkeypatch.setattr(popularity, "_MAX_FILES_FOUND", 0)
        monkeypatch.setattr(popularity, "_MAX_FILES_READ", 0)
    for path in ("include/heap.h", "tools/include/heap.h"):
        repo.write(path, "static inline void *grab(int size) { return 0; }\n")
    for path in ("a/one.c", "a/two.c", "b/three.c", "tools/four.c"):
        repo.write(path, "#include <heap.h>\nvoid run(void) { grab(1); }\n")
    repo.write("b/member.c", "void go(struct ops *ops) { ops->grab(1); }\n")
    local.sync()
    assert "grab  include/heap.h:1  3\ngrab  tools/include/heap.h:1  1" in local.tool("map")
    assert local.tool("map", path="tools").endswith("each)\ngrab  tools/include/heap.h:1  1")
