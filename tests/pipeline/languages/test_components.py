"""Vue, Svelte and Astro files are part of JavaScript's graph, and each is a component."""

import random

import pytest
from support.graph import edges, located, shared_index
from vectr.pipeline.index.documents import parse_file
from vectr.pipeline.languages import language_of

PROJECT = """
    --- money.ts
    export function inScript() {}
    export function inText() {}
    export function inVue() {}
    export function inSvelte() {}
    export function inAstro() {}
    export function format() {}
    --- TipJar.vue
    <template>
      <!-- {{ inText() }} -->
      <p title="inText()" :class="{ on: inVue(1), 'a-b': 2 > 1 }">inText() é {{ inVue(2) }}</p>
      <i v-for="(a, b) in inVue(3)" @click="shake" v-if='inVue("4")' />
    </template>
    <script setup lang="ts" generic="T extends List<string>">
    import { inScript, inText, inVue } from "./money";
    function shake(): void { inScript(); }
    </script>
    <style>.inText { color: teal }</style>
    --- Counter.vue
    <template><TipJar/><b @click="save">{{ label }}</b></template>
    <script>
    import TipJar from "./TipJar.vue";
    import { format } from "./money";
    export default defineComponent({
      computed: { label() { return this.format(); } },
      watch: { label() {} },
      mounted() { this.save(); },
      methods: { save: function () {}, format() { return format(); } },
    });
    </script>
    --- pages/Imported.vue
    <template><my-jar></my-jar></template>
    <script setup>import MyJar from "../TipJar.vue";</script>
    --- pages/Focused.vue
    <template><Row v-auto-focus v-glow:red.fast="1" v-show="1" /></template>
    <script setup>import { vAutoFocus } from "../directives"; const vGlow = {}; const vShow = 1;</script>
    --- directives.ts
    export const vAutoFocus = {};
    --- pages/Registered.vue
    <template><tip-jar/></template>
    --- wrappers/tip-jar/index.svelte
    <script>import TipJar from "../../TipJar.vue";</script>
    <TipJar />
    --- Basket.svelte
    <script lang="ts">
      import { inSvelte, inText } from "./money";
      function grow() {}
    </script>
    {#if inSvelte(1)}it's inText()
    {:else if inSvelte(2)}
      <p use:grow class="a {inSvelte("}")}"
        on:click={() => { inSvelte(4); }}>
    {/if}
    {#each inSvelte(5) as { a }, i (a)}{a}{/each}
    <b {...inSvelte(6)}>
    {@html inSvelte(7)}
    <style>p { top: inText() }</style>
    --- pages/blog-post.astro
    ---
    import Hamper from "../Basket.svelte";
    import { inAstro, inText } from "../money";
    const rows = inAstro(1);
    ---
    <h1 title="{inText()}" id={inAstro(2)}>inText()</h1>
    {rows.map((row) => <Hamper size={inAstro(3)}>it's inText()</Hamper>)}
    <script type="application/json">inText()</script>
    <script>inAstro(4)</script>
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shared_index(tmp_path_factory.mktemp("components"), PROJECT)


def lines_calling(project, name):
    callers = project.call("trace", name=name)["callers"]
    assert all(each["resolved"] for each in callers)
    return sorted(line for each in callers for line in each["lines"])


def test_scripts_and_expressions_are_code_and_the_rest_is_text(project):
    assert edges(project, "inScript") == ["shake"]
    assert edges(project, "shake") == ["TipJar"]
    assert edges(project, "grow") == ["Basket"]
    assert set(lines_calling(project, "inVue")) == {3, 4}
    assert lines_calling(project, "inSvelte") == [5, 6, 7, 8, 10, 11, 12]
    assert lines_calling(project, "inAstro") == [4, 6, 7, 9]
    assert edges(project, "inText") == []


def test_a_file_is_a_component(project):
    assert located(project, "BlogPost") == ("exact", ["pages/blog-post.astro:6"])
    assert edges(project, "Basket") == ["BlogPost"]
    reply = project.call("trace", name="TipJar.vue::TipJar")
    users = {
        each["other"]["file_path"].rpartition("/")[2] for each in reply["callers"] + reply["uses"] if each["resolved"]
    }
    assert users == {"Counter.vue", "Imported.vue", "Registered.vue", "index.svelte"}


def test_the_options_of_a_vue_component_are_its_methods(project):
    assert edges(project, "Counter.save") == ["Counter", "Counter.mounted"]
    assert edges(project, "Counter.format") == ["Counter.label"]
    assert edges(project, "money.ts::format") == ["Counter.format"]


def test_the_template_and_the_styles_have_chunks_of_their_own():
    text = "<script>\nfunction f() {}\n</script>\n\n<template>\n<p/>\n</template>\n\n<style>\np { top: 0 }\n</style>\n"
    parsed, _ = parse_file(1, "tip-jar.vue", text)
    assert parsed.language == "vue"
    assert [(each.first, each.last, each.symbol) for each in parsed.chunks][-2:] == [(5, 7, "TipJar"), (8, 11, "")]
    assert [each.defines for each in parsed.chunks if each.defines] == [["f"], ["TipJar"]]


@pytest.mark.parametrize("path", ["a.vue", "a.svelte", "a.astro"])
def test_broken_markup_keeps_its_offsets_and_is_still_parsed(path):
    pieces = "<script> </script> <style <A <a-b > /> {{ }} { } \" ' ` = :a @b v-for use:c {#each --- <!-- é".split()
    pieces += ["\n", " ", "function f() {", "class B { m() {"]
    seeded = random.Random(1)
    for _ in range(300):
        text = "".join(seeded.choices(pieces, k=seeded.randint(0, 14)))
        script = language_of(path, text).parsed_text(text.encode())
        assert list(map(len, script.split(b"\n"))) == list(map(len, text.encode().split(b"\n"))), text
        assert parse_file(1, path, text)[0].fallback is None, text


def test_a_custom_directive_is_a_use_of_its_variable(project):
    assert edges(project, "vAutoFocus", "uses") == ["(top level)", "Focused"]
    assert edges(project, "vGlow", "uses") == ["Focused"]
    assert edges(project, "vShow", "uses") == []
