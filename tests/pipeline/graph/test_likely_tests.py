import os
import shlex
import subprocess
import sys

import pytest
from support.graph import lay_out, shared_index
from support.local import LocalIndex
from support.repo import Repo, function
from vectr.pipeline.languages.roles import holds_tests

PROJECT = """
    --- inn/__init__.py
    from .rooms import Room
    --- inn/rooms.py
    class Room:
        def __len__(self):
            return 2
    def nightly_rate():
        return 80
    --- inn/bills.py
    from .rooms import nightly_rate
    def invoice():
        return nightly_rate() * 3
    --- inn/laundry.py
    def spin():
        pass
    --- inn/keys.py
    def cut():
        pass
    --- inn/porter.py
    from . import keys
    --- inn/boiler.py
    def ignite():
        pass
    --- inn/attic.py
    def forgotten():
        pass
    --- inn/web.py
    from flask import Flask
    app = Flask(__name__)
    @app.get("/weather")
    def forecast():
        return "sun"
    --- tests/conftest.py
    import pytest
    from inn.boiler import ignite
    @pytest.fixture
    def warmth():
        return ignite()
    @pytest.fixture
    def test_guest():
        return ignite()
    --- tests/test_helpers.py
    from inn.rooms import nightly_rate
    class BaseTest(object):
        rate = nightly_rate()
    --- tests/mixins.py
    from inn.rooms import nightly_rate
    class Checks:
        def test_it(self):
            assert nightly_rate()
    --- tests/test_a.py
    from inn.rooms import nightly_rate
    def test_one():
        assert nightly_rate() == 80
    --- tests/test_b.py
    from inn.bills import invoice
    def test_two():
        assert invoice() == 240
    --- tests/test_c.py
    import inn
    def test_three():
        assert len(inn.Room()) == 2
    --- tests/test_d.py
    def test_four(warmth):
        pass
    --- tests/test_e.py
    def test_five(client):
        client.get("/weather")
    --- tests/test_f.py
    import inn.porter
    def test_six():
        pass
    --- tests/test_laundry.py
    from mixins import Checks
    class TestAll(Checks):
        pass
"""

RUNNERS = """
    --- site/manage.py
    import django
    --- site/blog/posts.py
    def publish(): pass
    --- site/blog/tests.py
    from blog.posts import publish
    def test_it(): publish()
    --- web/tests/runtests.py
    import django
    --- web/forms.py
    def clean(): pass
    --- web/tests/widgets/test_all.py
    from forms import clean
    def test_it(): clean()
    --- ui/package.json
    {"scripts": {"test": "tsc && vitest --coverage"}, "devDependencies": {"jest": "1"}}
    --- ui/menu.ts
    export function unfold() {}
    --- ui/[id].test.ts
    import { unfold } from "./menu"
    it("opens", () => unfold())
    --- cli/package.json
    {"scripts": {"test": "sh check.sh"}}
    --- cli/args.js
    export function tokenize() {}
    --- cli/test/args.js
    import { tokenize } from "../args.js"
    test("splits", () => tokenize())
    --- svc/go.mod
    module example.com/svc
    --- svc/queue/queue.go
    package queue
    func Drain() {}
    --- svc/queue/queue_test.go
    package queue
    func TestDrain(t *testing.T) { Drain() }
    --- svc/queue/export_test.go
    package queue
    func drainAll() { Drain() }
    --- crate/Cargo.toml
    [package]
    name = "geo"
    --- crate/src/shapes/disc.rs
    pub fn radius() {}
    #[cfg(test)]
    mod tests {
        #[tokio::test]
        async fn works() { super::radius() }
    }
    --- mvn/pom.xml
    <project/>
    --- mvn/src/main/java/Till.java
    class Till { static void ring() {} }
    --- mvn/src/test/java/TillTest.java
    class TillTest {
        @Test void rings() { Till.ring(); }
    }
    --- mvn/src/test/java/ShopIT.java
    class ShopIT extends Base { void go() { Till.ring(); } }
    --- gr/gradlew
    #!/bin/sh
    --- gr/app/build.gradle.kts
    plugins { }
    --- gr/app/src/main/kotlin/Oven.kt
    fun preheat() {}
    --- gr/app/src/test/kotlin/OvenTest.kt
    class OvenTest {
        @Test fun warms() { preheat() }
    }
    --- gem/Gemfile
    gem "rspec"
    --- gem/lib/kiln.rb
    def glaze; end
    --- gem/spec/kiln_spec.rb
    describe "kiln" do
      it("shines") { glaze() }
    end
    --- php/composer.json
    {}
    --- php/src/mail.php
    <?php function stamp() {}
    --- php/tests/MailTest.php
    <?php class MailTest { function testIt() { stamp(); } }
    --- net/Lib/Pump.cs
    class Pump { public static void Prime() {} }
    --- net/Lib.Tests/Lib.Tests.csproj
    <Project/>
    --- net/Lib.Tests/PumpTests.cs
    class PumpTests {
        [Fact] public void Works() { Pump.Prime(); }
    }
"""


@pytest.fixture(scope="module")
def inn(tmp_path_factory):
    return shared_index(tmp_path_factory.mktemp("inn"), PROJECT)


@pytest.fixture(scope="module")
def monorepo(tmp_path_factory):
    return shared_index(tmp_path_factory.mktemp("monorepo"), RUNNERS)


def guesses(local, **arguments):
    """Each test file's reason, best first."""
    reply = local.call("impact", **{"limit": 20} | arguments)
    return {os.path.relpath(each["file_path"], local.root): each["reason"] for each in reply["test_files"]}


@pytest.mark.parametrize(
    ("name", "file", "reason"),
    [
        ("nightly_rate", "test_a.py", "uses nightly_rate"),
        ("Room.__len__", "test_c.py", "mentions Room"),
        ("ignite", "test_d.py", "uses warmth, which leads to the change"),
        ("forecast", "test_e.py", "requests GET /weather"),
        ("cut", "test_f.py", "imports the change through another module"),
        ("spin", "test_laundry.py", "is named like laundry.py"),
    ],
)
def test_each_signal_finds_a_test_file(inn, name, file, reason):
    path, given = next(iter(guesses(inn, name=name).items()))
    assert path == f"tests/{file}"
    assert reason in given


def test_callers_tests_follow_the_direct_ones_and_helpers_are_left_out(inn):
    found = list(guesses(inn, name="nightly_rate"))
    assert found[:2] == ["tests/test_a.py", "tests/test_b.py"]
    assert not {"tests/test_helpers.py", "tests/mixins.py"} & set(found)
    assert "tests/conftest.py" not in guesses(inn, name="ignite")


def test_nothing_is_guessed_without_a_reason(inn):
    reply = inn.call("impact", name="forgotten")
    assert (reply["test_files"], reply["test_command"]) == ([], "")


def test_the_text_says_that_it_guesses_and_the_command_runs_the_page(inn):
    text = inn.tool("impact", name="nightly_rate", limit=1)
    assert "Test files to run, a best guess" in text
    assert "Run: python -m pytest tests/test_a.py\n" in f"{text}\n"
    assert list(guesses(inn, name="nightly_rate", limit=1, offset=1)) == ["tests/test_b.py"]
    assert list(guesses(inn, name="nightly_rate", path=["tests/test_b.py"])) == ["tests/test_b.py"]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("publish", "(cd site && python manage.py test blog.tests)"),
        ("clean", "python web/tests/runtests.py widgets.test_all"),
        ("unfold", "(cd ui && npx vitest run '[id].test.ts')"),
        ("tokenize", "(cd cli && npm test -- test/args.js)"),
        ("Drain", "(cd svc && go test ./queue)"),
        ("radius", "(cd crate && cargo test -- shapes::disc::)"),
        ("Till.ring", "(cd mvn && mvn test -Dtest=TillTest,ShopIT)"),
        ("preheat", "(cd gr/app && ../gradlew test --tests=OvenTest)"),
        ("glaze", "(cd gem && bundle exec rspec spec/kiln_spec.rb)"),
        ("stamp", "(cd php && vendor/bin/phpunit tests/MailTest.php)"),
        ("Pump.Prime", "(cd net/Lib.Tests && dotnet test --filter 'FullyQualifiedName~PumpTests')"),
    ],
)
def test_the_command_is_that_of_the_files_own_project(monorepo, name, command):
    assert monorepo.call("impact", name=name)["test_command"] == command


def test_a_go_file_without_tests_is_left_out(monorepo):
    assert list(guesses(monorepo, name="Drain")) == ["svc/queue/queue_test.go"]


def test_the_command_runs_files_with_awkward_names(repo, parser_in_process):
    repo.write("lamp.py", function("glow"))
    for path in ("tests/test_a b;$(touch made).py", "-x/test_c.py"):
        repo.write(path, "from lamp import glow\n" + function("test_it", "assert glow()"))
    command = LocalIndex(repo.root).sync().call("impact", name="glow")["test_command"]
    command = command.replace("python", shlex.quote(sys.executable), 1)
    done = subprocess.run(["sh", "-c", command], cwd=repo.root, capture_output=True, text=True)
    assert "2 passed" in done.stdout
    assert not (repo.root / "made").exists()


def test_only_the_history_shows_a_test(repo, parser_in_process):
    for name in ("alpha", "beta", "gamma"):
        repo.write(f"app/tests/test_{name}.py", function("test_it"))
    repo.write("app/tide.py", function("height"))
    repo.commit()
    # The workspace is a folder within the checkout.
    local = LocalIndex(repo.root / "app").sync()
    assert guesses(local, name="height") == {}

    for number, name in enumerate(["beta", "gamma", "gamma"], 2):
        repo.write("app/tide.py", function("height", f"return {number}"))
        repo.write(f"app/tests/test_{name}.py", function("test_it", f"assert {number}"))
        repo.commit()
    # A sweeping commit says nothing.
    for path in ["tide.py", "tests/test_alpha.py", *(f"notes/{number}.txt" for number in range(40))]:
        repo.write(f"app/{path}", function("height" if path == "tide.py" else "test_it", "pass"))
    repo.commit()
    assert list(guesses(local.sync(), name="height").items()) == [
        ("tests/test_gamma.py", "changed with tide.py in 2 of its last 3 commits"),
        ("tests/test_beta.py", "changed with tide.py in 1 of its last 3 commits"),
    ]


def test_a_changed_test_comes_first_and_each_changed_file_gets_its_tests(repo, parser_in_process):
    lay_out(repo, PROJECT)
    repo.write("inn/letter.html", "Dear guest")
    repo.write("tests/test_g.py", function("test_seven", "render('letter.html')"))
    repo.commit()
    repo.write("tests/test_f.py", function("test_six"))
    repo.write("inn/bills.py", function("invoice"))
    repo.write("inn/laundry.py", "import os\n" + function("spin", "pass"))
    repo.write("inn/letter.html", "Dear friend")
    (repo.root / "tests/test_a.py").unlink()
    found = guesses(LocalIndex(repo.root).sync())
    assert next(iter(found.items())) == ("tests/test_f.py", "it has changed")
    assert set(list(found)[1:4]) == {"tests/test_b.py", "tests/test_laundry.py", "tests/test_g.py"}
    assert "tests/test_a.py" not in found


def test_a_second_root_is_run_from_its_own_folder(repo, tmp_path, parser_in_process):
    repo.write("main.py", function("main"))
    other = Repo(tmp_path / "other")
    other.write("lamp.py", function("glow"))
    other.write("test_lamp.py", "from lamp import glow\n" + function("test_it", "glow()"))
    command = LocalIndex(repo.root, other.root).sync().call("impact", name="glow")["test_command"]
    assert command == f"(cd {other.root}/ && python -m pytest test_lamp.py)"


@pytest.mark.parametrize(("path", "expected"), [("app/test/testcases.py", False), ("app/tests.py", True)])
def test_a_method_called_test_makes_no_helper_a_test_file(path, expected):
    assert holds_tests(path, b"", ["test"], []) is expected
