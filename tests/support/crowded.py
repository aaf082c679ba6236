"""Source files that hold very many definitions of one shape, in each language that has a graph."""

from typing import NamedTuple


class Syntax(NamedTuple):
    """Templates, in which NAME, BASE and BODY are filled in. Everything calls `helper`, and each method is `run`."""

    head: str
    with_method: str
    subclass: str
    # What opens and closes one callback, and the function around them all.
    callback: tuple[str, str]
    outer: str


LANGUAGES = {
    "py": Syntax(
        "def helper(*x): pass\n",
        "class NAME:\n    def run(self, other):\n        helper()\n        other.run()\n        self.run()\n",
        "class NAME(BASE):\n    def stepNAME(self):\n        self.run()\n",
        ("helper(lambda x: (x.run(),\n", "))\n"),
        "def outer():\n    return (BODY)\n",
    ),
    "js": Syntax(
        "function helper() {}\n",
        "class NAME {\n  run(other) { helper(); other.run(); this.run(); }\n}\n",
        "class NAME extends BASE {\n  stepNAME() { this.run(); }\n}\n",
        ("helper((x) => { x.run();\n", "});\n"),
        "function outer() {\nBODY}\n",
    ),
    "ts": Syntax(
        "function helper(f?: any) {}\n",
        "class NAME {\n  run(other: C0): void { helper(); other.run(); this.run(); }\n}\n",
        "class NAME extends BASE {\n  run() { super.run(); this.missing(); }\n}\n",
        ("helper(function (x: C0) { const y = x; y.run();\n", "});\n"),
        "function outer() {\nBODY}\n",
    ),
    "go": Syntax(
        "package p\nfunc helper(f any) {}\n",
        "type NAME struct{}\nfunc (c *NAME) run(other Other) { helper(nil); other.run(); c.run(nil) }\n",
        "type NAME struct{ BASE }\nfunc (c *NAME) stepNAME() { c.run(nil) }\n",
        ("helper(func(x C0) { x.run(nil)\n", "})\n"),
        "func outer() {\nBODY}\n",
    ),
    "rs": Syntax(
        "fn helper() {}\n",
        "struct NAME;\nimpl NAME {\n  fn run(&self, other: T) { helper(); other.run(); self.run(); }\n}\n",
        "trait NAME: BASE {\n  fn stepNAME(&self) { self.run(); }\n}\n",
        ("helper(|x| { x.run();\n", "});\n"),
        "fn outer() {\nBODY}\n",
    ),
    "java": Syntax(
        "package p;\nclass H { static void helper() {} }\n",
        "class NAME {\n  void run(T other) { H.helper(); other.run(); run(); }\n}\n",
        "class NAME extends BASE {\n  void stepNAME() { run(); H.helper(); }\n}\n",
        ("H.helper(x -> { x.run();\n", "});\n"),
        "class O { void outer() {\nBODY} }\n",
    ),
    "cs": Syntax(
        "namespace P;\nclass H { static void helper() {} }\n",
        "class NAME {\n  void run(T other) { H.helper(); other.run(); run(); }\n}\n",
        "class NAME : BASE {\n  void stepNAME() { run(); }\n}\n",
        ("H.helper(x => { x.run();\n", "});\n"),
        "class O { void outer() {\nBODY} }\n",
    ),
    "cpp": Syntax(
        "void helper() {}\n",
        "class NAME {\n  void run(T other);\n};\nvoid NAME::run(T other) { helper(); other.run(); run(); }\n",
        "class NAME : public BASE {\n  void stepNAME() { run(); helper(); }\n};\n",
        ("helper([](auto x) { x.run();\n", "});\n"),
        "void outer() {\nBODY}\n",
    ),
    "rb": Syntax(
        "def helper\nend\n",
        "class NAME\n  def run(other)\n    helper()\n    other.run\n    run(1)\n  end\nend\n",
        "class NAME < BASE\n  def stepNAME\n    run(1)\n  end\nend\n",
        ("helper do |x| x.run\n", "end\n"),
        "def outer\nBODYend\n",
    ),
    "php": Syntax(
        "<?php\nfunction helper() {}\n",
        "class NAME {\n  function run($other) { helper(); $other->run(); $this->run(); }\n}\n",
        "class NAME extends BASE {\n  function stepNAME() { $this->run(); }\n}\n",
        ("helper(function ($x) { $x->run();\n", "});\n"),
        "function outer() {\nBODY}\n",
    ),
    "kt": Syntax(
        "fun helper() {}\n",
        "class NAME {\n  fun run(other: T) { helper(); other.run(); run() }\n}\n",
        "class NAME : BASE() {\n  fun stepNAME() { run() }\n}\n",
        ("helper { x -> x.run()\n", "}\n"),
        "fun outer() {\nBODY}\n",
    ),
    "swift": Syntax(
        "func helper() {}\n",
        "class NAME {}\nextension NAME {\n  func run(other: T) { helper(); other.run(); run() }\n}\n",
        "class NAME: BASE {\n  func stepNAME() { run() }\n}\n",
        ("helper({ x in x.run()\n", "})\n"),
        "func outer() {\nBODY}\n",
    ),
    "scala": Syntax(
        "def helper() = 1\n",
        "class NAME {\n  def run(other: T) = { helper(); other.run(); run() }\n}\n",
        "class NAME extends BASE {\n  def stepNAME() = run()\n}\n",
        ("helper(x => { x.run()\n", "})\n"),
        "def outer() = {\nBODY}\n",
    ),
    "lua": Syntax(
        "function helper() end\n",
        "local NAME = {}\nfunction NAME:run(other) helper(); other:run(); self:run() end\n",
        "local NAME = BASE\nfunction NAME:stepNAME() self:run() end\n",
        ("helper(function(x) x:run()\n", "end)\n"),
        "function outer()\nBODYend\n",
    ),
    "zig": Syntax(
        "fn helper() void {}\n",
        "const NAME = struct {\n  fn run(self: NAME, other: T) void { helper(); other.run(); self.run(); }\n};\n",
        "const NAME = BASE;\nfn stepNAME(x: NAME) void { x.run(); }\n",
        ("helper(struct { fn run(x: T) void { x.run();\n", "} }.run);\n"),
        "fn outer() void {\nBODY}\n",
    ),
}


def _filled(template: str, number: int) -> str:
    return template.replace("NAME", f"C{number}").replace("BASE", f"C{number - 1}")


def same_named_methods(syntax: Syntax, count: int) -> str:
    return syntax.head + "".join(_filled(syntax.with_method, number) for number in range(count))


def chained_subclasses(syntax: Syntax, count: int) -> str:
    return same_named_methods(syntax, 1) + "".join(_filled(syntax.subclass, number) for number in range(1, count))


def nested_callbacks(syntax: Syntax, count: int) -> str:
    opening, closing = syntax.callback
    return same_named_methods(syntax, 1) + syntax.outer.replace("BODY", opening * count + closing * count)


SHAPES = {shape.__name__: shape for shape in (same_named_methods, chained_subclasses, nested_callbacks)}
