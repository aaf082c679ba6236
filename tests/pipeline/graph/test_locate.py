import pytest
from support.graph import lay_out, located, shared_index

PROJECT = """
    --- src/shop/__init__.py
    from .cart import Cart as Basket
    --- src/shop/cart.py
    import numpy as np
    from requests import Session

    class Base:
        def reset(self): pass

    class Cart(Base):
        @cached
        def total_price(self):
            return 1

    def helper(): pass
    --- src/shop/orders.py
    from shop.cart import helper as assist
    def helper(): pass
    --- tests/test_cart.py
    def helper(): pass
    """
CART = "src/shop/cart.py"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shared_index(tmp_path_factory.mktemp("locate"), PROJECT)


@pytest.mark.parametrize(
    ("name", "strategy", "places"),
    [
        ("helper", "exact", [f"{CART}:12", "src/shop/orders.py:2", "tests/test_cart.py:1"]),
        ("Cart.total_price()", "exact", [f"{CART}:9"]),
        ("Cart::total_price", "exact", [f"{CART}:9"]),
        ("shop.orders.helper", "suffix", ["src/shop/orders.py:2"]),
        ("Cart.reset", "inherited", [f"{CART}:5"]),
        ("Basket", "import_chain", [f"{CART}:7"]),
        ("Session", "dependency", [f"{CART}:2"]),
        ("np.array", "dependency", [f"{CART}:1"]),
        ("totalPrice", "substring", [f"{CART}:9"]),
        ("price", "substring", [f"{CART}:9"]),
        ("total_prcie", "fuzzy", [f"{CART}:9"]),
        ("Order.total_price", "substring", [f"{CART}:9"]),
        ("zeppelin", "none", []),
        ("cart.py", "outline", [f"{CART}:{line}" for line in (4, 5, 7, 9, 12)]),
        (f"{CART}:10", "line", [f"{CART}:9"]),
        (f"{CART}:8:3", "line", [f"{CART}:9"]),
        (f"{CART}:1", "line", [f"{CART}:1"]),
        ("/srv/shop/cart.py:10", "similar_path", [f"{CART}:9"]),
        (f"at total (./{CART}:10:4)", "line", [f"{CART}:9"]),
        ('  File "/srv/site-packages/shop/cart.py", line 10, in total_price', "line", [f"{CART}:9"]),
    ],
)
def test_each_way_of_naming_a_place(project, name, strategy, places):
    assert located(project, name) == (strategy, places)
    is_guess = strategy in ("substring", "fuzzy", "none", "similar_path")
    assert project.tool("locate", name=name).startswith("No exact match" if is_guess else "Symbol locations for")


def test_a_caller_file_decides_between_symbols_of_one_name(project):
    orders = "src/shop/orders.py"
    assert located(project, "helper", caller_file=orders) == ("same_module", [f"{orders}:2"])
    assert located(project, "assist", caller_file=orders) == ("import_chain", [f"{CART}:12"])


def test_the_text_shows_the_code_or_the_import(project):
    assert f"[method] Cart.total_price  {CART}:9  [fetch: {CART}:8-10]\n9:     def total_price(self):" in project.tool(
        "locate", symbol_name="total_price"
    )
    assert f"Session imported from requests  {CART}:2" in project.tool("locate", name="Session")


@pytest.mark.parametrize("tool", ["locate", "trace", "impact"])
def test_odd_names_get_an_answer(project, tool):
    for name in ["(", "[a-", ".*", "::", ".", "a..b", "/", "\\", "a\0b", "日本語", "a b", "GET", "/\0", "a.py:0"]:
        assert "No exact match" in project.tool(tool, name=name), name


def test_an_answer_from_a_partial_or_stale_index_says_so(repo, local):
    lay_out(repo, PROJECT)
    local.sync()
    repo.write(CART, "class Cart: pass\n")
    assert "Changed on disk" in local.tool("locate", name="Cart")
    local.restart()
    assert "partial" in local.tool("locate", name="zeppelin")


ROUTED = {
    "flask": """
        --- app/users.py
        from flask import Blueprint
        bp = Blueprint("users", __name__, url_prefix="/replaced")
        @bp.route("/<int:id>", methods=["GET", "PUT"])
        def show(id): return find(id)
        def find(id): pass
        --- app/main.py
        from .users import bp as users
        api = Blueprint("api", __name__, url_prefix="/api")
        api.register_blueprint(users, url_prefix="/users")
        def create():
            app = Flask(__name__)
            app.register_blueprint(api)
        """,
    "fastapi": """
        --- app/users.py
        from fastapi import APIRouter
        router = APIRouter(prefix="/users")
        @router.get("/{id}")
        async def show(id): return find(id)
        def find(id): pass
        --- app/main.py
        from . import users
        ROOT = "/api"
        app = FastAPI()
        app.include_router(users.router, prefix=ROOT)
        """,
    "express": """
        --- app/users.js
        const users = require("express").Router();
        function find(id) {}
        axios.get("/api/users/9", options);
        users.route("/:id").get(auth, (req, res) => find(req.params.id));
        module.exports = users;
        --- app/main.js
        const app = express();
        const v1 = express.Router();
        v1.use("/users", require("./users"));
        app.use("/api", cors(), v1);
        """,
    "spring": """
        --- app/main.java
        @RestController
        @RequestMapping("/api/users")
        class Users {
          @GetMapping(path = {"/{id}"}) User show(long id) { return find(id); }
          @RequestMapping(method = RequestMethod.POST) void add() {}
          User find(long id) { return null; }
        }
        """,
}


@pytest.mark.parametrize("framework", ROUTED)
def test_routes_have_their_prefixes_and_follow_the_file_that_mounts_them(repo, local, framework):
    lay_out(repo, ROUTED[framework])
    local.sync()
    for asked in ("GET /api/users/{user_id}", "get /api/users/42", "/api/users/:id/"):
        strategy, places = located(local, asked)
        assert (strategy, {place.partition(":")[2] for place in places}) == ("route", {"4"})
    assert located(local, "DELETE /api/users/42")[0] == "similar_route"
    assert any(
        route["place"]["name"].startswith("GET /api/users/") for route in local.call("impact", name="find")["routes"]
    )

    (main,) = repo.root.glob("app/main.*")
    main.write_text(main.read_text().replace('"/api', '"/v2'))
    assert located(local.sync(), "GET /v2/users/1")[0] == "route"
    assert located(local, "GET /api/users/1")[0] != "route"
