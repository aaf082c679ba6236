import os

from falcon.testing import TestClient
from vectr.api.server import create_app
from vectr.api.service import Service
from vectr.pipeline.index import Indexer, IndexFolder, Replica
from vectr.pipeline.workspace import Workspace


class Asking:
    """What the tests ask of an API, whether it runs here or in a daemon."""

    def search(self, query, **more):
        return self.call("search", query=query, **more)["results"]

    def paths(self, query, **more):
        return list(dict.fromkeys(self._path_of(hit) for hit in self.search(query, **more)))

    def holding(self, word):
        """The files in which search shows the word."""
        hits = self.search(word, n_results=50)
        return sorted({self._path_of(hit) for hit in hits if word in hit["content"]})

    def _path_of(self, hit):
        return os.path.relpath(hit["file"], self.root).replace(os.sep, "/")

    def fetch(self, chunk_id):
        return self.call("fetch", ids=[chunk_id])["results"][0]

    def status(self):
        return self.call("status")

    def skipped(self):
        return {file["path"]: file["reason"] for file in self.call("skipped")["files"]}


class LocalIndex(Asking):
    """The real pipeline and API in this process, stepped by hand."""

    def __init__(self, *roots):
        self.workspace = Workspace(roots)
        self.root = self.workspace.root
        self.index = IndexFolder(self.workspace.state.create())
        self.restart()

    def restart(self):
        if hasattr(self, "db"):
            self.db.close()
        self.index.begin_run()
        self.indexer = Indexer(self.workspace, self.index)
        self.catalog = self.indexer.catalog
        # For tests that plant damage or look at rows.
        self.db = self.catalog.db
        self.replica = Replica(self.workspace, self.index)
        self.service = Service(self.workspace, replica=self.replica)
        self.http = TestClient(create_app(self.service), headers={"Host": "localhost"})

    def scan(self):
        self.indexer.scan()

    def publish(self):
        self.indexer.publish_all()

    def sync(self):
        self.scan()
        self.publish()
        return self

    def embed(self):
        self.indexer.embed_all()
        self.replica.catch_up()
        return self

    def indexed(self):
        return set(self.catalog.files.paths())

    def call(self, operation, **arguments):
        route = f"/v1/{operation}"
        reply = self.http.post(route, json=arguments) if arguments else self.http.get(route)
        assert reply.status_code == 200, reply.text
        return reply.json

    def tool(self, name, /, **arguments):
        result = self.http.post("/mcp/tools/call", json={"name": f"vectr_{name}", "arguments": arguments}).json
        return result["content"][0]["text"]
