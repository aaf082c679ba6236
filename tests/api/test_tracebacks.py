"""A trace from any machine gives the repository's frames, and a filled-in message gives its template."""

import os

import pytest
from support.fuzzing import flood, fuzz, mutated_texts, quick_and_long, survives
from support.repo import function

# In each file `charge` fails on line 5, and `checkout` calls it on line 9.
FILES = {
    "src/shop/cart.py": """\
import tax


def charge(card):
    raise ValueError(card)


def checkout(card):
    charge(card)
""",
    "web/src/cart.ts": """\
export class Cart {
  n = 1;

  charge(card) {
    throw card;
  }

  async checkout(card) {
    this.charge(card);
  }
}
""",
    "jvm/src/main/java/com/shop/Cart.java": """\
package com.shop;

class Cart {
  void charge() {
    throw e;
  }

  void checkout() {
    run(() -> charge());
  }
}
""",
    "android/Basket.kt": """\
package com.shop.app

class Basket {
  fun charge() {
    error(1)
  }

  fun checkout() {
    launch { charge() }
  }
}
""",
    "pay/cart.go": """\
package pay


func (c *Cart) charge() {
\tpanic(c)
}

func checkout() {
\tfunc() { c.charge() }()
}
""",
    "core/src/cart.rs": """\
struct Cart;

impl Pay for Cart {
    fn charge(&self) {
        panic!();
    }
}
fn checkout() {
    with(|| Cart.charge());
}
""",
    "lib/shop/cart.rb": """\
class Cart


  def charge
    raise Declined
  end

  def checkout
    each { charge }
  end
end
""",
    "Shop/Cart.cs": """\
namespace Shop.Sales;
class Cart {

  void Charge() {
    throw e;
  }

  async Task Checkout() {
    Charge();
  }
}
""",
    "app/Cart.php": """\
<?php
namespace App;
class Cart {
  function charge() {
    throw $e;
  }

  function checkout() {
    $this->charge();
  }
}
""",
    "native/cart.c": """\
#include <x.h>


void charge(void) {
  abort();
}

void checkout(void) {
  charge();
}
""",
    # Namesakes of the libraries' files in the traces.
    "src/shop/models.py": "def get():\n    pass\n",
    "src/shop/threading.py": "def run():\n    pass\n",
    "web/src/index.js": "function next() {}\n",
    "jvm/src/main/java/com/shop/Thread.java": "package com.shop;\nclass Thread { void run() {} }\n",
    "tests/cart.py": "def charge():\n    pass\n",
}

# {a} and {b} are the lines of the inner and the outer frame.
TRACES = {
    "python": (
        "src/shop/cart.py",
        """Traceback (most recent call last):
  File "/usr/lib/python3.11/threading.py", line 2, in run
    self._target()
  File "/opt/venv/lib/python3.11/site-packages/requests/models.py", line 2, in get
    return hook()
  File "/opt/venv/lib/python3.11/site-packages/shop/cart.py", line {b}, in checkout
    charge(card)
  File "/opt/venv/lib/python3.11/site-packages/shop/cart.py", line {a}, in charge
    raise ValueError(card)
    ^^^^^^^^^^^^^^^^^^^^^^
ValueError: 4242""",
    ),
    "python on Windows, in a log": (
        "src/shop/cart.py",
        'web-1 | Traceback (most recent call last):\r\nweb-1 |   File "C:\\My Code\\src\\shop\\cart.py", line {b}, in '
        'checkout\r\nweb-1 |   File "C:\\My Code\\src\\shop\\cart.py", line {a}, in charge\r\nweb-1 | ValueError: 1',
    ),
    "python in JSON": (
        "src/shop/cart.py",
        r"Traceback (most recent call last):\n  File \"/app/shop/cart.py\", line {b}, in checkout\n"
        r"  File \"/app/shop/cart.py\", line {a}, in charge\nValueError: 1",
    ),
    "python in colour, from a web page": (
        "src/shop/cart.py",
        'File\xa0\x1b[35m"/app/shop/cart.py"\x1b[0m, line \x1b[35m{b}\x1b[0m, in \x1b[35mcheckout\x1b[0m\n'
        'File\xa0\x1b[35m"/app/shop/cart.py"\x1b[0m, line \x1b[35m{a}\x1b[0m, in \x1b[35mcharge\x1b[0m',
    ),
    "pytest": (
        "src/shop/cart.py",
        "src/shop/cart.py:{b}: in checkout\n    charge(card)\nsrc/shop/cart.py:{a}: in charge\n"
        "    raise ValueError(card)\nE   ValueError: 1",
    ),
    "ipython": (
        "src/shop/cart.py",
        """ValueError      Traceback (most recent call last)
~/work/shop/cart.py in checkout(card)
      8 def checkout(card):
----> {b}     charge(card)

File ~/work/shop/cart.py:{a}, in charge(card)
      4 def charge(card):
----> {a}     raise ValueError(card)

ValueError: 1""",
    ),
    "node": (
        "web/src/cart.ts",
        """TypeError: no card
    at Cart.charge (/home/ci/build 7/web/src/cart.ts:{a}:11)
    at async Cart.checkout (file:///home/ci/build%207/web/src/cart.ts:{b}:5)
    at next (/home/ci/web/node_modules/express/lib/router/index.js:1:10)
    at node:internal/main/run_main_module:28:49""",
    ),
    "firefox": (
        "web/src/cart.ts",
        "charge@http://localhost:5173/src/cart.ts?t=17:{a}:11\nasync*checkout@http://localhost:5173/src/cart.ts:{b}:5",
    ),
    "java": (
        "jvm/src/main/java/com/shop/Cart.java",
        """Exception in thread "main" java.lang.RuntimeException: wrapped
\tat app//com.shop.Cart.lambda$checkout$0(Cart.java:{b})
\tat java.base/java.lang.Thread.run(Thread.java:2)
Caused by: java.lang.IllegalStateException: no card
\tat com.shop.Cart.charge(Cart.java:{a}) ~[shop.jar:1.0]
\t... 2 more""",
    ),
    "kotlin": (
        "android/Basket.kt",
        "java.lang.IllegalStateException: 1\n\tat com.shop.app.Basket.charge$default(Basket.kt:{a})\n"
        "\tat com.shop.app.Basket$checkout$1.invokeSuspend(Basket.kt:{b})",
    ),
    "go": (
        "pay/cart.go",
        """panic: no card

goroutine 1 [running]:
example.com/shop/pay.(*Cart).charge(0xc000010000, {{0x1, 0x2}})
\t/build/shop/pay/cart.go:{a} +0x1d
example.com/shop/pay.checkout.func1(...)
\t/build/shop/pay/cart.go:{b}
github.com/other/kit/pay.Run()
\t/root/go/pkg/mod/github.com/other/kit@v1.2.0/pay/cart.go:2 +0x25""",
    ),
    "rust": (
        "core/src/cart.rs",
        """stack backtrace:
   0: core::panicking::panic_fmt
             at /rustc/90b35a6239c3d8bdabc530a6a0816f7ff89a0aaf/library/core/src/cart.rs:2:14
   1: <shop::cart::Cart as shop::Pay>::charge::h0123456789abcdef
             at ./src/cart.rs:{a}:9
   2: shop::cart::checkout::{{{{closure}}}}
             at ./src/cart.rs:{b}:13""",
    ),
    "ruby": (
        "lib/shop/cart.rb",
        "/srv/app/lib/shop/cart.rb:{a}:in 'Cart#charge': no card (Declined)\n"
        "\tfrom /srv/app/lib/shop/cart.rb:{b}:in `block (2 levels) in checkout'\n"
        "\tfrom /var/lib/gems/3.1.0/gems/spree-4.1/lib/spree/cart.rb:2:in `each'",
    ),
    "c#": (
        "Shop/Cart.cs",
        """System.InvalidOperationException: no card
   at Shop.Sales.Cart.Charge(String card) in D:\\a\\My Shop\\Shop\\Cart.cs:line {a}
   at Shop.Sales.Cart.<Checkout>d__3.MoveNext() in D:\\a\\My Shop\\Shop\\Cart.cs:line {b}
   at System.Threading.Tasks.Task.Execute()""",
    ),
    "php": (
        "app/Cart.php",
        """PHP Fatal error:  Uncaught Exception: no card in /var/www/app/Cart.php:{a}
Stack trace:
#0 /var/www/app/Cart.php({b}): App\\Cart->charge()
#1 /var/www/vendor/acme/kit/src/Cart.php(2): App\\Cart->checkout('x')
#2 {{main}}
  thrown in /var/www/app/Cart.php on line {a}""",
    ),
    "a sanitizer": (
        "native/cart.c",
        "    #0 0x55d1 in charge /b/native/cart.c:{a}:3\n    #1 0x55d2 in checkout /b/native/cart.c:{b}:3",
    ),
}


@pytest.fixture
def shop(repo, local):
    for path, text in FILES.items():
        repo.write(path, text.encode())
    return local.sync()


def places(shop, entries, file="file", line="line"):
    return [(os.path.relpath(each[file], shop.root), each[line]) for each in entries]


def functions(entries, field="symbol"):
    return [each[field].rpartition(".")[2].lower() for each in entries]


def test_frames_come_innermost_first(shop):
    for name, (path, trace) in TRACES.items():
        text = trace.format(a=5, b=9)
        reply = shop.call("search", query=text)
        assert places(shop, reply["frames"]) == places(shop, reply["results"][:2]) == [(path, 5), (path, 9)], name
        assert functions(reply["results"][:2]) == ["charge", "checkout"], name
        assert {frame["match"] for frame in reply["frames"]} == {"exact"} and not reply["low_confidence"], name
        located = shop.call("locate", name=text)
        assert places(shop, located["results"], "file_path") == [(path, 5), (path, 9)], name
        assert "version" not in located["formatted"]


def test_in_another_version_the_name_outranks_the_line_and_the_reply_says_so(shop):
    for name, (_, trace) in TRACES.items():
        text = trace.format(a=9, b=140)
        frames = shop.call("search", query=text)["frames"]
        assert functions(frames) == ["charge", "checkout"], name
        assert [(frame["match"], frame["trace_line"]) for frame in frames] == [("moved", 9), ("moved", 140)], name
        assert functions(shop.call("locate", name=text)["results"], "name") == ["charge", "checkout"], name
        for reply in (shop.tool("search", query=text), shop.tool("locate", name=text)):
            assert "the version differs: the trace says line 140; found by its function's name" in reply


def test_compilers_errors_and_traces_that_lack_something(shop):
    for text, expected in {
        "native/cart.c:5:3: error: implicit declaration of function 'abort'": [("native/cart.c", 5)],
        "src/cart.ts(9,5): error TS2304: Cannot find name 'x'.": [("web/src/cart.ts", 9)],
        "error[E0308]: mismatched types\n --> src/cart.rs:5:9\n  |\n5 | panic!();": [("core/src/cart.rs", 5)],
        "[ERROR] /ci/src/main/java/com/shop/Cart.java:[9,5] no symbol": [("jvm/src/main/java/com/shop/Cart.java", 9)],
        "./cart.go:9:2: undefined: c\n./cart.go:5:8: undefined: d": [("pay/cart.go", 9), ("pay/cart.go", 5)],
        "Error: x\n    at Cart.charge (/app/dist/cart.js:31:7)": [("web/src/cart.ts", 4)],
        "   at Shop.Sales.Cart.Charge(String card)\n   at Other.Cart.Checkout()": [("Shop/Cart.cs", 4)],
        'File "/app/shop/models.py", line 7, in checkout': [("src/shop/cart.py", 8)],
        'File "/usr/lib/python3.11/threading.py", line 2, in run': [],
        'File "/home/bob/other/models.py", line 300, in frobnicate': [],
        'File "models.py", line 2, in <module>\n    app.run()': [],
        'File "/app/shop/models.py", line 300, in gone': [("src/shop/models.py", 1)],
        " ❯ charge web/src/cart.ts:30:17": [("web/src/cart.ts", 4)],
        "e: /ci/android/Basket.kt: (5, 5): Unresolved reference": [("android/Basket.kt", 5)],
        "  2: <shop::Cart as shop::Pay>::charge\n  3: std::rt::lang_start": [("core/src/cart.rs", 4)],
    }.items():
        assert places(shop, shop.call("search", query=text)["frames"]) == expected, text
        located = shop.call("locate", name=text)
        assert places(shop, located["results"], "file_path") == expected, text
        assert located["exact"] == bool(expected)
    assert "by line number only" in shop.tool("locate", name='File "/app/shop/cart.py", line 5, in pay')
    assert shop.call("search", query=TRACES["python"][1].format(a=5, b=9), path=["web"])["frames"] == []


def test_an_installed_copy_of_the_project_is_told_from_a_library_with_the_same_names(repo, local):
    repo.write("go.mod", "module example.com/till/v2\n")
    repo.write("context.go", "package till\n\nfunc (c *Context) Value() {\n}\n")
    repo.write("main.go", "package main\n\nfunc main() {\n}\n")
    repo.write("package.json", '{"name": "@shop/till"}')
    repo.write("lib/settle.js", "class Till {\n\n  #settle() {\n  }\n}\n")
    repo.write("Cargo.toml", '[package]\nname = "till"\n')
    repo.write("src/lib.rs", "\n\nfn parse() {\n}\n")
    repo.write("lib/till/static.rb", "class Static\n\n  def call\n  end\nend\n")
    repo.write("Till.cs", "class Till {\n\n  string Name { get { return n; } }\n}\n")
    ours_and_theirs = [
        ("example.com/till.(*Context).Value()\n\t/go/src/app/context.go:3", "example.com/till", "context"),
        ("example.com/till/v3.(*Context).Value()\n\t/m/example.com/till/v3@v3.1.0/context.go:3", "till", "echo"),
        ("main.main()\n\t/go/src/app/main.go:3", "/go/src/app", "/usr/local/go/src/cmd"),
        ("at #settle (/app/node_modules/twilio/node_modules/@shop/till/lib/settle.js:3:1)", "till", "axios"),
        ("1: till::parse\n at /u/.cargo/registry/src/index-1/till-1.0.0/src/lib.rs:3:1", "till", "serde"),
        ("1: till::parse\n at /u/.cargo/git/checkouts/till-0a1b/9f3e/src/lib.rs:3:1", "till", "serde"),
        ("/usr/lib/ruby/gems/3.1.0/gems/till-2.2.3/lib/till/static.rb:3:in `call'", "till", "rails"),
        ("till (7.0.4) lib/till/static.rb:3:in `call'", "till", "actionpack"),
        ("   at Till.get_Name() in /src/Till.cs:line 3", "Till", "Other"),
    ]
    local.sync()
    for trace, ours, theirs in ours_and_theirs:
        frames = local.call("search", query=trace)["frames"]
        assert [(frame["line"], frame["match"]) for frame in frames] == [(3, "exact")], trace
        assert local.call("search", query=trace.replace(ours, theirs))["frames"] == [], trace


@quick_and_long
def test_no_text_breaks_the_reading_of_a_trace(shop, scale):
    def ask(text):
        assert shop.http.post("/v1/search", json={"query": text}).status_code in (200, 422)
        assert shop.http.post("/v1/locate", json={"name": text}).status_code in (200, 422)

    samples = [trace.format(a=5, b=9) for _, trace in TRACES.values()]
    fuzz(ask, mutated_texts(samples, [":0", "at ", "<init>", "$", "::", "/", ".", "(", "```"]), 15 * scale)
    survives(ask, [flood("", unit) for unit in ("at a.b(", "a.py:1 ", 'File "a.py", line 1\n', "a.b\n", "<!--")])


TEMPLATES = {
    "printf.py": ('raise Error("cannot ship %d parcels to %(town)s today" % x)', "cannot ship 3 parcels to {} today"),
    "braces.py": (
        'raise Error("no {{price}} for {0!r} in the {} list".format(a))',
        "no {{price}} for '{}' in the net list",
    ),
    "fstring.py": ("raise Error(f\"{cart['id']} has expired after {n:>3} days\")", "{} has expired after 12 days"),
    "split.py": (
        'raise Error(\n"the voucher %s was "\n"already used by %s"\n% x)',
        "the voucher {} was already used by Ann",
    ),
    "joined.py": (
        'raise Error("unknown sizes: " + ", ".join(s) + " were asked for")',
        "unknown sizes: {}, XL were asked for",
    ),
    "escape.py": (
        "raise Error('couldn\\'t weigh %s:\\n\\tscale is 100%% off')",
        "couldn't weigh {}:\n\tscale is 100% off",
    ),
    "literal.ts": ("throw new Error(`stock of ${item.name} is below ${f({a: 1})}`);", "stock of {} is below 5"),
    "concat.js": ("throw new Error('route ' + name + ' is taken by ' + other);", "route {} is taken by admin"),
    "errorf.go": ('return fmt.Errorf("open till %q: %w", name, err)', 'open till "{}": permission denied'),
    "hash.rb": ('raise "no drawer for #{till.name} in stock"', "no drawer for {} in stock"),
    "attribute.rs": ('#[error("bad label (wanted {want:?}, got {got})")] x();', "bad label (wanted {}, got 2)"),
    "width.c": (
        'die("short read of %" PRIu64 " bytes from %s, %hhu times");',
        "short read of 12 bytes from {}, 3 times",
    ),
    "format.java": ("throw e(\"Can''t pack %,d boxes of {0}%n\");", "Can't pack 12,000 boxes of {}"),
    "call.swift": ('fail("socket \\(String(describing: x)) hung up on %@")', "socket {} hung up on us"),
    "heredoc.rb": ("raise <<~MSG\n    rate %<n>d is odd\n    for #@region here\n  MSG", "rate 19 is odd for {} here"),
    "backslash.php": ("throw new E('class \"App\\Models\\%s\" is final');", 'class "App\\Models\\{}" is final'),
    "hole.cs": ('throw E($"safe {id:D5} left the {(a ? "main" : "old")} vault");', "safe {} left the main vault"),
    "unicode.py": (r'raise Error("\033[31m\u201c%s\u201d is no shipping zone")', "“{}” is no shipping zone"),
    "chinese.py": ('raise Error(f"找不到用户{x}的订单记录")', "找不到用户{}的订单记录"),
    "dollar.php": ('throw new E("tax band $band is retired");', "tax band {} is retired"),
}
WRAPPERS = {
    "py": "def other():\n    pass\n\n\ndef fail():\n    {}\n",
    "go": "package p\n\nfunc other() {{}}\n\nfunc fail() error {{\n\t{}\n}}\n",
    "rb": "def other\nend\n\n\ndef fail\n  {}\nend\n",
    "php": "<?php\nfunction other() {{}}\n\n\nfunction fail() {{\n  {}\n}}\n",
    "rs": "fn other() {{}}\n\n\n\nfn fail() {{\n  {}\n}}\n",
    "c": "void other() {{}}\n\n\n\nvoid fail() {{\n  {}\n}}\n",
    "java": "class A {{\nvoid other() {{}}\n\n\nvoid fail() {{\n  {}\n}}\n}}\n",
    "cs": "class A {{\nvoid other() {{}}\n\n\nvoid fail() {{\n  {}\n}}\n}}\n",
    "swift": "func other() {{}}\n\n\n\nfunc fail() {{\n  {}\n}}\n",
    "js": "function other() {{}}\n\n\n\nfunction fail() {{\n  {}\n}}\n",
}


def test_a_message_with_its_values_finds_its_template(repo, local):
    value = "RefundLedgerEntry"
    repo.write("src/ledger.py", f'class {value}:\n    """Unknown stock is taken today, or has expired."""\n')
    for name, (statement, message) in TEMPLATES.items():
        repo.write(f"src/{name}", WRAPPERS.get(name.partition(".")[2], WRAPPERS["js"]).format(statement).encode())
        repo.write(f"tests/test_{name}.py", f"def test_it():\n    assert error == {message.format(value)!r}\n")
    local.sync()
    for name, (_, template) in TEMPLATES.items():
        for prefix in ("", "shop.errors.ShopError: ", "2026/01/01 12:00:00 ", "2026-01-01 12:00:00,123 ERROR "):
            message = prefix + template.format(value)
            reply = local.call("search", query=message)
            hit = reply["results"][0]
            assert (os.path.basename(hit["file"]), reply["low_confidence"]) == (name, False), message
            assert hit["symbol"].endswith("fail"), message
            assert hit["line"] in (6, 7)
            assert local.call("locate", name=message)["results"][0]["file_path"] == hit["file"]


def test_the_message_tells_which_raise_a_frame_of_another_version_is_at(repo, local):
    raises = [
        f'if {what}:\n        raise Error(\n            "the {what} of this parcel is too great")' for what in "xy"
    ]
    repo.write("post.py", function("send", "\n    ".join(raises)))
    trace = 'File "post.py", line 90, in send\n    raise Error(\nError: the x of this parcel is too great'
    assert [(each["line"], each["match"]) for each in local.sync().call("search", query=trace)["frames"]] == [
        (4, "moved")
    ]


def test_a_template_is_found_after_a_docstring_longer_than_a_chunk(repo, local):
    docstring = '"""' + 'It\'s a line that says what the "parameter" does.\n    ' * 200 + '"""'
    repo.write("fit.py", function("fit", docstring + '\n    raise Error(f"the grid must be square, got {shape}")'))
    assert local.sync().search("the grid must be square, got (2, 3)")[0]["line"] == 203


def test_a_question_is_not_taken_for_a_message(repo, local):
    repo.write("labels.py", 'def label(a, b):\n    return "connection pool", f"{a} the {b}"\n')
    repo.write("pool.py", 'class ConnectionPool:\n    """Limits how many connections the pool opens."""\n')
    hits = local.sync().search("how does the connection pool limit connections")
    assert hits[0]["symbol"] == "ConnectionPool" and not any(hit["line"] for hit in hits)
    repo.write("log.py", function("report", 'log("%s is created", "Processing %s", "%s is not supported")'))
    for question in ("where open_pool is created", "Processing of Pool.open", "why open_pool is not supported"):
        assert not any(hit["line"] for hit in local.sync().search(question)), question
