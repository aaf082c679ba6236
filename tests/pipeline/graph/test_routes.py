"""Each framework's routes. A file in routes/ lists a project's routes with their handlers, and then the project."""

from pathlib import Path

import pytest
from support.graph import graph_of, lay_out, located, shared_index

PROJECTS = {file.stem: file.read_text("utf-8") for file in sorted((Path(__file__).parent / "routes").glob("*.txt"))}


@pytest.fixture(scope="module")
def frameworks(tmp_path_factory):
    """All the projects, each in a folder of its own."""
    listings = (text[text.index("--- ") :].replace("--- ", f"--- {name}-app/") for name, text in PROJECTS.items())
    return shared_index(tmp_path_factory.mktemp("routes"), "".join(listings))


def described(route):
    return f"{route.name} → {route.handler.definition.symbol if route.handler else '-'}"


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_has_its_routes_and_no_others(frameworks, name):
    with graph_of(frameworks) as graph:
        found = sorted(map(described, graph.routes(f"{name}-app/")))
    assert found == sorted(PROJECTS[name].partition("--- ")[0].splitlines())


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("GET /shop/7/", ["GET /shop/<int:pk>/ → Item.get"]),
        ("PUT /shop/7", ["ANY /shop/<int:pk>/ → Item"]),
        ("/archive/2024/page-3/", ["ANY /archive/<int:year>/page-<int:page>/ → archive"]),
        ("GET /files/a/b/c.txt", ["ANY /files/<path:name> → download"]),
        ("GET /api/orders/most-recent/", ["GET /api/orders/most-recent/ → OrderViewSet.recent"]),
        ("GET /api/cats/{cat}/toys", ["GET /api/cats/:id/toys → CatsController.toys"]),
        ("GET /docs", ["GET /docs/[[...parts]] → Docs"]),
        ("POST /api/auth/sign/in", ["POST /api/auth/[...all] → handler"]),
        ("GET /stories.json", ["GET /stories → StoriesController.index"]),
        ("GET /admin/reports", ["GET /admin/reports/{year?} → ReportController.__invoke"]),
        ("GET http://localhost/api/books/7?full=1", ["GET /api/Books/{id:int} → BooksController.One"]),
        ("PUT /mux/books/12", ["PUT /mux/books/{id:[0-9]+} → item"]),
        ("GET /static/css/site.css", ["ANY /static/* → -"]),
        ("POST /upload/a/b", ["POST /upload/{path...} → health"]),
        ("/api/v2/files/a/b", ["ANY /api/v2/files/{*path} → root"]),
    ],
)
def test_a_request_leads_to_its_handler(frameworks, asked, found):
    with graph_of(frameworks) as graph:
        answer = graph.locate(asked, limit=10)
        assert (answer.strategy, list(map(described, answer.routes))) == ("route", found)


@pytest.mark.parametrize("asked", ["GET /shop/seven/", "GET /api/books/seven", "GET /remote", "PUT /stories/7/publish"])
def test_a_request_that_no_route_takes_is_no_exact_match(frameworks, asked):
    assert located(frameworks, asked)[0] != "route"


def test_the_routes_of_source_come_before_those_of_tests_which_do_not_move_them(repo, local):
    lay_out(
        repo,
        """
        --- tests/urls.py
        urlpatterns = [path("mounted/", include("shop.deep.urls")), path("cart/<id>/", fake)]
        --- shop/deep/urls.py
        urlpatterns = [path("cart/<int:id>/", real)]
        """,
    )
    assert located(local.sync(), "/cart/7/") == ("route", ["shop/deep/urls.py:1", "tests/urls.py:1"])


@pytest.mark.parametrize(
    ("name", "routes"),
    [
        ("download", ["ANY /files/<path:name>"]),
        ("OrderViewSet.cancel", ["POST /api/orders/<pk>/cancel/"]),
        ("StoriesController.publish", ["POST /stories/:id/publish"]),
        ("UserController.ban", ["POST /admin/users/{user}/ban"]),
        ("Handler.Show", ["GET /api/v1/users/:id"]),
    ],
)
def test_a_change_to_a_handler_reaches_its_routes(frameworks, name, routes):
    assert [each["place"]["name"] for each in frameworks.call("impact", name=name)["routes"]] == routes


def test_a_method_that_only_the_framework_calls_has_the_routes_of_its_class(frameworks):
    with graph_of(frameworks) as graph:
        for name, method in (("Item.get_object", "ANY"), ("Item.post", "POST")):
            routes = graph.routes_to(graph.locate(name, limit=1).symbols)
            assert sorted(route.name for route in routes) == [f"{method} /shop/<int:pk>/", f"{method} /store/<int:pk>/"]


def test_a_prefix_that_is_set_at_run_time_may_be_any_short_one(repo, local):
    repo.write("app.js", 'app.use(config.prefix, router);\nrouter.get("/kites/:id", show);\napp.get(anything, show);')
    local.sync()
    for asked in ("/kites/7", "/api/kites/7", "/api/v1/kites/7"):
        assert located(local, asked) == ("route", ["app.js:2"])
    assert located(local, "/other")[0] != "route"


DEEP = 400
TANGLED = {
    "urls.py": "urlpatterns = " + '[path("a/", include(' * DEEP + '[path("b/", f)]' + "))]" * DEEP,
    "more/urls.py": f'urlpatterns = [re_path(r"{"(a|b)?" * 70}", f), re_path("((", f), re_path("*)", f), path()]',
    "config/routes.rb": "concern :a do\n"
    + "concerns :a\n" * 9
    + "end\nconcerns :a\nresources\nget\nroot\nscope do end",
    "routes/web.php": "<?php Route::group(); Route::get(); Route::resource(); Route::get('a', []);",
    "main.rs": "fn f() -> Router { Router::new()" + '.route("/a", get(f))' * DEEP + ".route().nest(format!(), x) }",
    "main.go": 'package a\nfunc f(r *gin.Engine) { r = r.Group("/a"); r.Group(); r.Mount(); r.GET(); r.Handle("", f) }',
    "A.cs": "[Route] class AController { [HttpGet()] [AcceptVerbs] void F() { app.MapGet(); app.MapGroup(); } }",
    "a.ts": "@Controller({}) class A { @Get([]) @Version() f() {} }\napp.setGlobalPrefix();",
}


def test_deep_and_malformed_declarations_cost_no_file_its_graph(repo, local):
    for path, text in TANGLED.items():
        repo.write(path, text)
    with graph_of(local.sync()) as graph:
        assert [path for path in TANGLED if not graph.source_at(path).facts.marks] == []
        assert 0 < len(graph.routes("")) < 2 * DEEP
