"""Tests that are declared with a title, as in `it("adds up")`, are symbols, and define none of the title's words."""

import pytest
from support.graph import edges, located, shared_index
from vectr.pipeline.languages import language_of
from vectr.pipeline.parsing import chunk_definitions, extract_facts

PROJECT = """
    --- cart.ts
    export class Cart {}
    export function total() {}
    --- cart.check.ts
    import { Cart, total } from "./cart";
    describe("Cart", () => {
      const basket = new Cart();
      function fill() {}
      it("total", () => {
        fill();
        total();
      });
      it("is empty. At first", () => { total(); });
    });
    --- till.rb
    class Till
      def ring; end
    end
    --- till_checks.rb
    RSpec.describe Till do
      it "ring" do
        till = Till.new
        till.ring
      end
    end
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shared_index(tmp_path_factory.mktemp("titles"), PROJECT)


def parsed(path, text):
    return extract_facts(language_of(path, text), text.encode(), text.split("\n"))[0].definitions


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "describe('group', function () { it(`one`, function () { const x = 1; }); });"),
        ("a.js", "describe.each([1])('group', (n) => { test.only('one', async () => {}, 50); });"),
        ("a.ts", "test.describe('group', () => { it.skip.each`a`('one', () => {}); });"),
        ("a.ts", "suite('group', () => { Deno.test('one', { a: 1 }, () => {}); });"),
        ("a.tsx", "xdescribe('group', () => { Deno.test({ name: 'one', sanitizeOps: false }); });"),
        ("a.ts", "describe(group, () => { it('one', fakeAsync(() => {})); });"),
        ("a.rb", "context 'group' do\n  it('one') { x = 1 }\nend"),
        ("a.rb", "describe 'group', :slow do\n  test \"one\" do\n  end\nend"),
        ("a.php", "<?php describe('group', function () { it('one', fn () => 1)->skip(); });"),
        ("a.lua", "describe('group', function() it('one', function() local x = 1 end) end)"),
        ("a.kt", 'val s = spec({ describe("group") { it("one") { val x = 1 } } })'),
        ("a.kt", 'val s = spec({ context("group") { "one" { f() } } })'),
        ("a.scala", 'describe("group") { it("one") { val x = 1 } }'),
        ("a.scala", 'describe("group") { it should "one" in { f() } }'),
    ],
)
def test_a_test_is_named_by_its_title_and_lies_in_its_group(path, text):
    definitions = parsed(path, text)
    group, test = [each for each in definitions if each.name != "s"]
    assert (group.name, test.name) == ('"group"', '"one"')
    assert definitions[test.parent] is group
    assert language_of(path, text).is_test_case(test)


@pytest.mark.parametrize(
    "text", ["pattern.test('a', () => {})", "test.step('a', () => {})", "it('a')", "items('a', f())"]
)
def test_other_calls_are_not_tests(text):
    assert parsed("a.js", text) == []


def test_a_title_is_no_definition_of_its_words(project):
    assert located(project, "Cart") == ("exact", ["cart.ts:1"])
    assert located(project, "total") == ("exact", ["cart.ts:2"])
    assert located(project, "ring") == ("exact", ["till.rb:2"])
    text = "describe('the Cart class', () => {\n  it('has a. total that adds', () => { function f() {} });\n});"
    assert [chunk.defines for chunk in chunk_definitions(text.split("\n"), parsed("a.js", text))] == [[], []]


def test_a_test_is_a_caller(project):
    assert edges(project, "total") == ['"is empty. At first"', '"total"']
    assert edges(project, "fill") == ['"total"']
    assert edges(project, "Till.ring") == ['"ring"']


def test_a_callbacks_variables_stay_local(project):
    assert located(project, "basket")[1] == []


def test_a_test_is_located_by_its_title(project):
    strategy, places = located(project, "is empty. At first")
    assert (strategy, len(places)) == ("exact", 1)
    assert located(project, '"is empty. At first"') == (strategy, places)
