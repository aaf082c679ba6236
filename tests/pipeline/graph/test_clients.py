"""The code that requests a route's path."""

import pytest
from support.graph import graph_of, lay_out, shared_index

SERVER = """
--- server/app.py
api = APIRouter(prefix="/api")
@api.get("/boats/{id}")
def show(id): pass
@api.get("/boats/newest")
def newest(): pass
@api.post("/boats/{id}/moor")
def moor(id): pass
@api.get("/boats")
def listed(): pass
--- web/config.js
export const API = "http://localhost:8000/api";
--- README.md
Call `fetch("/api/boats/7")`.
"""

SHOW = "GET /api/boats/{id}"
MOOR = "POST /api/boats/{id}/moor"
LIST = "GET /api/boats"

# A file's suffix, its text, and the route that it requests with its evident method. `?` marks an unsure match.
CASES = [
    ("js", "fetch(`/api/boats/${boat.id}`)", f"{SHOW} by GET"),
    ("js", 'fetch(`/api/boats/${ids["a"]}/moor`, {\n  method: "POST",\n})', f"{MOOR} by POST"),
    ("js", "fetch(`/api/boats/${id}/moor`, options)", f"{MOOR} by None"),
    ("js", "fetch(`/api/boats${query}`)", f"{LIST} by GET"),
    ("js", 'axios.post(BASE + "/boats/" + encodeURIComponent(id) + "/moor")', f"{MOOR} by POST?"),
    ("js", 'import { API } from "../web/config";\naxios.post(API + "/boats/" + id + "/moor")', f"{MOOR} by POST"),
    ("js", "$.ajax({ type: 'POST', url: '/api/boats/' + id + '/moor' })", f"{MOOR} by POST"),
    ("js", 'const url = "/api/boats?page=2";', f"{LIST} by None"),
    ("ts", "this.http.get<Boat[]>(\n  `${this.base}/api/boats`)", f"{LIST} by GET"),
    ("ts", 'client.get("/boats/7")', f"{SHOW} by GET?"),
    ("py", 'client.get("/api/boats/7?full=1")', f"{SHOW} by GET"),
    ("py", 'requests.get(f"{host}/api/boats/{id}")', f"{SHOW} by GET"),
    ("py", 'self.client.post("/api/boats/%d/moor" % id)', f"{MOOR} by POST"),
    ("py", 'requests.get("https://registry.invalid/api/boats/7")', f"{SHOW} by GET?"),
    ("rb", 'post "/api/boats/#{boat.id}/moor", params: {}', f"{MOOR} by POST"),
    ("php", "<?php $this->postJson('/api/boats/' . $boat->id . '/moor');", f"{MOOR} by POST"),
    ("go", 'package a\nvar r = NewRequest(http.MethodGet, fmt.Sprintf("%s/api/boats/%d", u, id))', f"{SHOW} by GET"),
    ("cs", 'await client.PostAsJsonAsync($"api/boats/{id}/moor", body);', f"{MOOR} by POST"),
    ("html", """<p>Don't wait</p><form action="/api/boats/{{ boat.id }}/moor" method="post">""", f"{MOOR} by POST"),
    ("erb", '<a href="/api/boats/<%= boat.id %>">', f"{SHOW} by GET"),
    ("sh", 'curl "$HOST/api/boats/$id"', f"{SHOW} by None"),
    ("js", 'axios.delete("/api/boats/7")', None),
    ("js", 'fetch("/api/boats/7/moor")', None),
    ("js", 'fetch("/api/boats/newest")', None),
    ("js", 'fetch("/api/boats/7/crew")', None),
    ("js", 'fetch("/other/api/boats/7")', None),
    ("js", '// fetch("/api/boats/7")', None),
    ("js", 'import boats from "./boats";\ncache.get("boats");\nconst folder = "/boats";', None),
    ("js", 'app.get("/api/boats/7", (request, response) => 1);', None),
    ("jsx", '<Route path="/api/boats/:id" />', None),
    ("html", '<form action="/api/boats/7/moor">', None),
]


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    """What each file requests, by its path."""
    clients = "".join(f"--- cases/{number}.{suffix}\n{text}\n" for number, (suffix, text, _) in enumerate(CASES))
    found = {}
    with graph_of(shared_index(tmp_path_factory.mktemp("clients"), SERVER + clients)) as graph:
        routes = [route for route in graph.routes("server/") if route.name in (SHOW, MOOR, LIST)]
        for each in graph.clients(routes).requests:
            described = f"{each.route.name} by {each.method}{'' if each.is_certain else '?'}"
            found.setdefault(each.source.path, []).append(described)
    return found


@pytest.mark.parametrize("number", range(len(CASES)), ids=[text for _, text, _ in CASES])
def test_a_string_is_a_request_if_the_route_serves_it(requests, number):
    suffix, _, expected = CASES[number]
    assert requests.get(f"cases/{number}.{suffix}") == ([expected] if expected else None)


def test_declarations_and_prose_are_no_requests(requests):
    assert [path for path in requests if not path.startswith("cases/")] == []


def test_a_request_is_placed_at_its_url_and_a_file_with_too_many_is_said_to_be_unread(repo, local):
    lay_out(repo, SERVER)
    repo.write("web/many.js", 'load(HOST + "/api/boats");\n' * 2_000)
    with graph_of(local.sync()) as graph:
        clients = graph.clients(graph.locate(LIST, limit=1).routes)
    assert [each.at for each in clients.requests[:2]] == [5, 32]
    assert clients.unread_files == 1
