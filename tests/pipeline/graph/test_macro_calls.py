"""At a C file's top level, a macro may head a function, or be a statement with no semicolon."""

import pytest
from support.graph import edges, lay_out, located
from vectr.pipeline.graph import drop_cached_sources
from vectr.pipeline.languages import language_of
from vectr.pipeline.parsing import extract_facts
from vectr.pipeline.text import split_lines

PROJECT = """
--- calls.h
#define CALL(name, ...) long call_##name(__VA_ARGS__)
#define at_exit(function) void (*last)(void) = function;
--- calls.c
#include "calls.h"
int count;
struct file { int size; };
static int fill(int size) { return size; }
static void stop(void) {}
at_exit(stop)

CALL(read, struct file *, file,
     int, count)
{
    return fill(file->size + count);
}
at_exit(stop)
--- user.c
int main(void) { return read(0, 0, 0); }
--- check.c
TEST(files, write) { write(1); }
"""


def definitions(text, path="a.c"):
    facts, _ = extract_facts(language_of(path, text), text.encode(), split_lines(text))
    return [(each.name, each.first) for each in facts.definitions if each.parent < 0]


@pytest.mark.parametrize(
    ("head", "name"),
    [
        ("CALL0(run)", "run"),
        ("CALL2(run, unsigned int, fd,\n\tconst char __user *, text)", "run"),
        ("CALL1(run, void (*)(int), handler)", "run"),
        ('CASE(run, "Runs", .seconds = 2)', "run"),
        ("TEST(suite, run)", "run"),
        ("TEST_SIGNAL(run, SIGSYS)", "run"),
        ("static METHOD(Cart, run)", "run"),
        ('SECTION("probe") int PROGRAM(run, struct file *file)', "run"),
        ("int RUN(void)", "RUN"),
        ("int RUN(int level)", "RUN"),
        ("Datum RUN(USUAL_ARGUMENTS)", "RUN"),
        ("API(result_t)\nrun(void)", "run"),
        ("API(result_t)\nRUN(int level)", "RUN"),
        ("list_of(item)\nrun(void)", "run"),
    ],
)
def test_the_name_of_a_function_with_a_macro_in_its_head(head, name):
    found = definitions(f"{head}\n{{\n\tint local = g();\n}}\nint after;\n")
    assert [each for each, _ in found] == [name, "after"]


@pytest.mark.parametrize("calls", ["at_exit(stop)", "EXPORT(struct lamp *)", "both(a, b)\nEXPORT(a)\nat_exit(b) // c"])
@pytest.mark.parametrize(
    "declaration", ["static int x = 1;", "struct x { int a; };", "u32 *x(void)\n{\n}", "typedef int x;", "CALL(x)\n{}"]
)
def test_a_call_with_no_semicolon_leaves_the_next_declaration_whole(calls, declaration):
    assert definitions(f"{calls}\n{declaration}\n") == [("x", calls.count("\n") + 2)]


def test_a_macro_that_holds_only_parameters_names_nothing():
    assert "level" not in dict(definitions("int run P1(level_t, level)\n{\n}\n"))


def test_in_cpp_a_head_with_no_type_keeps_its_name():
    assert definitions("TEST(suite, run) {}\n", "a.cc") == [("TEST", 1)]


def test_the_graph_before_and_after_references_are_stored(repo, local):
    lay_out(repo, PROJECT)
    local.sync()
    for _ in range(2):
        assert located(local, "read")[1] == ["calls.c:8"]
        assert edges(local, "fill") == ["read"]
        assert edges(local, "file.size", "uses") == ["read"]
        assert edges(local, "count", "uses") == []
        # The macro may spell the name otherwise, as this one does.
        assert edges(local, "read") == ["main?"]
        assert edges(local, "write") == ["write?"]
        assert edges(local, "at_exit") == edges(local, "stop", "uses") == ["(top level)"] * 2
        local.indexer.add_all_references()
        drop_cached_sources()
