"""One small file in every language whose calls are matched by name, in by_name/NAME.txt.

Above the file stand all that it `defines`, and `spellings` to locate. In each, `run` calls `total`, and `total`
calls `reset`. A comment above `total` says "Adds up", and `run` names `reset` in a comment or a string.
"""

import re
from pathlib import Path
from textwrap import dedent

import pytest
from support.graph import edges, shared_index
from vectr.pipeline.languages import language_named, language_of
from vectr.pipeline.languages.registry import by_name_languages
from vectr.pipeline.parsing import DATA_KINDS, chunk_definitions, extract_facts
from vectr.pipeline.text import split_lines

FIXTURES = Path(__file__).with_name("by_name")
every_language = pytest.mark.parametrize("name", sorted({language.name for language in by_name_languages()}))


class Fixture:
    def __init__(self, name):
        header, path, self.text = re.split(r"(?m)^--- (\S+)\n", (FIXTURES / f"{name}.txt").read_text())
        self.path = f"{name}/{path}"
        fields = dict(line.split(": ", 1) for line in header.replace("\n  ", " ").splitlines())
        self.defines = fields["defines"].split(", ")
        self.spellings = fields["spellings"].split(", ")


def facts_of(name, text):
    return extract_facts(language_named(name), text.encode(), split_lines(text))[0]


def defined(name, text):
    return [f"{each.kind} {each.symbol}" for each in facts_of(name, text).definitions]


def last_names(names):
    return [name.rstrip("?").rpartition(".")[2] for name in names]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    fixtures = [Fixture(file.stem) for file in FIXTURES.iterdir()]
    local = shared_index(
        tmp_path_factory.mktemp("by-name"), "".join(f"--- {each.path}\n{each.text}" for each in fixtures)
    )
    assert local.status()["warnings"] == []
    return local


def test_every_fixture_has_a_language():
    assert {file.stem for file in FIXTURES.iterdir()} == {language.name for language in by_name_languages()}


@every_language
def test_definitions_have_their_kinds_owners_and_comments(name):
    fixture = Fixture(name)
    assert language_of(fixture.path, fixture.text).name == name
    assert defined(name, fixture.text) == fixture.defines
    total = next(each for each in facts_of(name, fixture.text).definitions if each.name == "total")
    lines = split_lines(fixture.text)[total.first - 1 : total.last]
    assert "Adds up" in lines[0]
    assert any("reset" in line for line in lines)


@every_language
def test_trace_lists_callers_and_callees(index, name):
    path = Fixture(name).path
    assert last_names(edges(index, f"{path}::total")) == ["run"]
    assert last_names(edges(index, f"{path}::reset")) == ["total"]
    assert "total" in last_names(edges(index, f"{path}::run", "callees"))
    uses = index.call("trace", name=f"{path}::total")["uses"]
    assert uses == [], "A signature or a later clause is no use of its function"


@every_language
def test_locate_takes_the_spellings_of_the_language(index, name):
    fixture = Fixture(name)
    for spelling in fixture.spellings:
        reply = index.call("locate", name=spelling, limit=50)
        assert reply["exact"], spelling
        assert any(each["file_path"].endswith(fixture.path) for each in reply["results"]), spelling


@every_language
def test_a_file_that_is_cut_short_keeps_every_line_in_a_chunk(name):
    text = Fixture(name).text
    for length in range(20, len(text), 37):
        for part in (text[:length], text[length:]):
            lines = split_lines(part)
            chunks = chunk_definitions(lines, facts_of(name, part).definitions)
            covered = {line for chunk in chunks for line in range(chunk.first, chunk.last + 1)}
            assert covered == set(range(1, len(lines) + 1)), part


def spans(name, text):
    """The lines of each function and type."""
    definitions = facts_of(name, dedent(text)).definitions
    return {each.symbol: (each.first, each.last) for each in definitions if each.kind not in DATA_KINDS}


def called(name, text):
    text = dedent(text)
    return {each.decode() for each in facts_of(name, text).marked("call", text.encode())}


def test_a_procedure_of_sql_server_ends_with_its_batch():
    text = """\
        CREATE OR ALTER PROC [dbo].[Pay Out] @id int AS
        SET NOCOUNT ON;
        CREATE TABLE #due (id int);
        EXEC @code = dbo.Settle @id;
        GO
        CREATE TRIGGER audit ON dbo.Sales AFTER INSERT AS BEGIN
          BEGIN TRAN; INSERT INTO [Log] VALUES (1); COMMIT;
        END
        """
    assert spans("sql", text) == {"dbo.Pay Out": (1, 4), "audit": (6, 8)}
    assert called("sql", text) == {"Settle", "Log"}


def test_a_procedure_of_mysql_ends_with_its_block():
    text = r"""
        DELIMITER $$
        CREATE DEFINER='root'@'localhost' PROCEDURE `pay`(IN id INT)
        BEGIN
          IF id THEN CALL settle('it\'s'); END IF;
          SELECT CASE WHEN id THEN 1 END;
        END$$
        DELIMITER ;
        CREATE FUNCTION fee() RETURNS INT RETURN 1;
        /*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50001 VIEW `due` AS select 1 */;
        """
    assert spans("sql", text) == {"pay": (3, 7), "fee": (9, 9), "due": (10, 10)}


def test_a_package_of_oracle_owns_its_routines():
    text = """\
        CREATE OR REPLACE PACKAGE BODY till AS
          FUNCTION fee RETURN NUMBER IS
            rate NUMBER;
          BEGIN
            RETURN rate;
          END fee;
          PROCEDURE pay(id NUMBER) IS BEGIN NULL; END;
        END till;
        /
        """
    assert spans("sql", text) == {"till": (1, 8), "till.fee": (2, 6), "till.pay": (7, 7)}


def test_a_quote_in_dollar_quotes_opens_no_string():
    text = """\
        COMMENT ON FUNCTION fee() IS $$the till's fee$$;
        CREATE FUNCTION pay() RETURNS int AS $body$ SELECT settle($$it's$$); $body$ LANGUAGE sql;
        CREATE TABLE due (id int);
        INSERT INTO due VALUES (1);
        """
    assert spans("sql", text) == {"pay": (2, 2), "due": (3, 3)}
    assert called("sql", text) == {"settle", "due"}


def test_objective_c_may_hold_cpp():
    text = """\
        namespace shop {
        class Till {
          int fee() const { return [rates current]; }
        };
        }
        @implementation Cart
        - (void)pay {
        #if FAST
          if (a) {
        #else
          if (b) {
        #endif
            [self settle:^{ close(items[index]); } after:@[ one, two ]];
          }
        }
        RCT_EXPORT_METHOD(show:(int)id) { }
        @end
        """
    found = spans("objective-c", text)
    assert (found["Till.fee"], found["Cart.pay"], found["Cart.show"]) == ((3, 3), (7, 15), (16, 16))
    assert called("objective-c", text) - {"RCT_EXPORT_METHOD"} == {"current", "settle", "close"}


def test_fortran_may_be_in_fixed_form():
    text = "      SUBROUTINE PAY(A,\n     &  B)\nCALL NOTHING HERE\n      CALL SETTLE(A)\n      END\n"
    assert facts_of("fortran", text).marked("call", text.encode()) == {b"SETTLE"}
    assert defined("fortran", text) == ["function PAY"]


def test_an_interface_of_ocaml_has_definitions():
    text = "type cart\nval total : cart -> int\n"
    facts, _ = extract_facts(language_of("cart.mli", text), text.encode(), split_lines(text))
    assert [each.name for each in facts.definitions] == ["cart", "total"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("haskell", "fee = (1 +\n\ndata = = where\n\npay :: Int\npay = 1\n"),
        ("perl", "sub fee { (1 + [\n\n=pod\n\nsub shown { }\n\n=cut\n\nsub pay { 1 }\n"),
        ("cmake", "set(a [=[[b]]=])\nfunction(pay)\nendfunction()\n"),
        ("dart", "int fee() { if (\n\nint pay() => 1;\n"),
        ("groovy", "def fee() { if (\n\ndef pay() { 1 }\n"),
    ],
)
def test_an_error_does_not_hide_the_definitions_after_it(name, text):
    found = spans(name, text)
    assert "pay" in found and "shown" not in found


def test_a_family_calls_across_its_languages(tmp_path):
    index = shared_index(
        tmp_path,
        """
        --- src/shop/Till.java
        package shop;
        class Till { static int fee() { return new Cart().total(); } }
        --- src/shop/Cart.groovy
        package shop
        class Cart { int total() { Till.fee() } }
        --- ios/sum.c
        int add_up(void) { return 1; }
        --- ios/View.m
        @implementation View
        - (void)draw { add_up(); }
        @end
        """,
    )
    assert [last_names(edges(index, name)) for name in ("fee", "total", "add_up")] == [["total"], ["fee"], ["draw"]]


def test_names_are_compared_as_their_language_does(tmp_path):
    index = shared_index(
        tmp_path,
        """
        --- fee.sql
        CREATE FUNCTION GetFee() RETURNS int RETURN 1;
        --- due.sql
        CREATE VIEW due AS SELECT GETFEE();
        --- cart.el
        (defun cart () nil)
        (defun cart-size () (cart))
        (defun show () (cart-size))
        --- print.R
        print.till <- function(x) 1
        report <- function() print.till(1)
        --- Fold.hs
        fold x = x
        fold' x = x
        strict = fold' 1
        --- Makefile
        build:
        release: build
        """,
    )
    expected = {
        "GetFee": "due",
        "cart": "cart-size",
        "print.till": "report",
        "fold'": "strict",
        "Makefile::build": "release",
    }
    assert {name: edges(index, name) for name in expected} == {
        name: [f"{caller}?"] for name, caller in expected.items()
    }
    assert edges(index, "fold") == []
    assert edges(index, "due", "callees") == ["GetFee?"]


def test_one_languages_spelling_finds_no_name_of_another(index):
    assert not index.call("locate", name="Cart$price")["exact"]
