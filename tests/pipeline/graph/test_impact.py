import json
import os

import pytest
from support.graph import lay_out
from support.processes import Daemon, vectr_in_process as vectr


@pytest.fixture
def project(repo, parser_in_process):
    lay_out(
        repo,
        """
        --- README.md
        # Shop

        A shop that sells teapots by post, all over the world.
        --- pyproject.toml
        [project.scripts]
        shop = "shop.web:main"
        --- shop/__init__.py
        --- shop/money.py
        def rounded(amount):
            return round(amount, 2)

        def unused():
            pass

        class Price:
            def show(self): pass
        --- shop/cart.py
        from .money import Price, rounded
        class Sale(Price): pass
        class Cart:
            def total(self):
                return rounded(1)
        --- shop/web.py
        from .cart import Cart
        from .money import rounded
        @app.post("/checkout")
        def checkout():
            return Cart().total()
        def main(): pass
        --- tests/conftest.py
        import pytest
        from shop.cart import Cart
        @pytest.fixture
        def cart():
            yield Cart()
        --- tests/test_cart.py
        def test_total(cart):
            assert cart.total()
        def test_other():
            assert True
        """,
    )
    repo.commit()
    return repo


def summary(local, **arguments):
    reply = local.sync().call("impact", **(arguments or {"limit": 20}))
    lists = {
        key: [each["place"]["name"] for each in reply[key]] for key in ("callers", "subclasses", "routes", "tests")
    }
    return {each["symbol"]["name"]: each["change"] for each in reply["symbols"]}, lists


REACH = {"callers": ["Cart.total", "checkout"], "subclasses": [], "routes": ["POST /checkout"], "tests": ["test_total"]}


def edit(repo, old, new):
    file = repo.root / "shop/money.py"
    file.write_text(file.read_text().replace(old, new))


def test_a_symbol_reaches_callers_subclasses_routes_and_tests(project, local):
    assert summary(local, name="rounded") == ({"rounded": "named"}, REACH)
    assert "test_total  in tests/test_cart.py:2  → Cart.total  (resolved, 2 steps away)" in local.tool(
        "impact", name="rounded"
    )
    assert [summary(local, name=name)[1]["subclasses"] for name in ("Price", "Price.show")] == [["Sale"]] * 2


def test_uncommitted_changes_and_those_since_a_base(project, local):
    assert summary(local)[0] == {}
    project.git("checkout", "-b", "feature")
    edit(project, "amount, 2", "amount, 3")
    assert summary(local) == ({"rounded": "changed"}, REACH)
    project.commit()
    project.write("shop/né w.py", "def fresh(): pass\n")
    assert summary(local)[0] == {"fresh": "added"}
    project.commit()
    assert summary(local, base="main")[0] == {"rounded": "changed", "fresh": "added"}


def test_a_deleted_or_renamed_function_shows_who_still_uses_it(project, local):
    edit(project, "def rounded", "def to_cents")
    changed, lists = summary(local)
    assert changed == {"to_cents": "added", "rounded": "deleted"}
    assert "Cart.total" in lists["callers"] and lists["tests"] == ["test_total"]

    (project.root / "shop/money.py").unlink()
    changed, lists = summary(local)
    assert (set(changed.values()), lists["subclasses"]) == ({"deleted"}, ["Sale"])


def test_a_diff_is_read_whatever_its_paths_and_lines_look_like(repo, local):
    paths = ["a b/c.py", "né.py", 'quo"te.py', "back\\slash.py", "marked_binary.py", "moved.py"]
    repo.write(".gitattributes", "marked_binary.py binary\n")
    for number, path in enumerate(paths):
        # Removed, the first line of this string reads like a diff's header. The file has no final newline.
        repo.write(path, f'def f{number}():\n    return """\n-- a/x.py\n\fone\rline"""'.encode())
    repo.commit()
    for path in paths[:-1]:
        file = repo.root / path
        file.write_bytes(file.read_bytes().replace(b"-- a/x.py", b"++ b/x.py").replace(b"one", b"two"))
    repo.git("mv", "moved.py", "renamed.py")

    reply = local.sync().call("impact", limit=20)
    changes = {(os.path.relpath(each["symbol"]["file_path"], repo.root), each["change"]) for each in reply["symbols"]}
    assert changes == {*((path, "changed") for path in paths[:-1]), ("moved.py", "deleted"), ("renamed.py", "added")}


def test_a_test_is_known_by_its_own_languages_conventions(repo, local):
    repo.write("a.rs", "fn in_rust() {}\n#[test]\nfn checks() { in_rust(); }\n")
    repo.write("a.zig", 'fn in_zig() void {}\ntest "checks" { in_zig(); }\n')
    repo.write("a.py", "def in_python(): pass\ntest = in_python()\n")
    assert summary(local, name="in_rust")[1]["tests"] == summary(local, name="in_zig")[1]["tests"] == ["checks"]
    assert summary(local, name="in_python")[1]["callers"] == ["test"]


def test_a_bad_base_is_named_and_is_never_an_option(project, local):
    local.sync()
    for base in ("nowhere", "--output=written", "a\0"):
        assert local.tool("impact", base=base).startswith("Error: base")
    assert not (project.root / "written").exists()


def test_outside_git_there_is_no_diff(shop, local):
    assert "not in a git repository" in local.sync().tool("impact")


def test_the_map_needs_no_set_up_and_keeps_its_budget(project, local):
    text = local.sync().tool("map")
    expected = [
        "sells teapots",
        "shop/  4 files, python",
        "shop = shop.web:main",
        "POST /checkout",
        "rounded  shop/money.py:1  2",
    ]
    assert [part for part in expected if part not in text] == [] and "unused" not in text
    short = local.tool("map", max_tokens=100)
    assert len(short) <= 400 and "raise max_tokens" in short


def test_the_commands(project):
    Daemon(project.root).wait()
    inside = project.root / "shop"
    assert "[function] rounded  shop/money.py:1" in vectr("locate", "money.py:2", cwd=inside).stdout
    assert "No exact match" in vectr("locate", "runded", cwd=inside, code=1).stdout
    assert "checkout  in shop/web.py:5" in vectr("trace", "rounded", "--depth", "2", cwd=inside).stdout
    assert json.loads(vectr("impact", "rounded", "--json", cwd=inside).stdout)["tests"][0]["resolved"]
    assert vectr("map", "--max-tokens", "200", cwd=inside).stdout.startswith("# Codebase Passport — project")


def test_a_binary_file_counts_as_changed_only_if_its_content_has(repo, local):
    names = ["touched.png", "edited.png", "staged.png", "deleted.png"]
    files = {name: repo.write(name, b"\x89PNG\0\1") for name in names}
    repo.commit()
    os.utime(files["touched.png"], (1, 1))
    files["edited.png"].write_bytes(b"\x89PNG\0\2")
    files["staged.png"].write_bytes(b"\x89PNG\0\3")
    repo.git("add", "staged.png")
    files["deleted.png"].unlink()
    text = local.sync().tool("impact")
    assert [name for name in names if name in text] == names[1:]
