"""One rule for every reader of a file that may hold secrets."""

import pytest
from support.notes import LocalMemory, on_disk

KEY = "-----BEGIN " + "RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA swordfish\n"
SECRETS = dict.fromkeys(
    """.env-prod .env~ .env_local .dev.vars infra/prod.tfvars a.auto.tfvars.json .claude/settings.local.json
    web/.docker/config.json .kube/config id_rsa.bak secrets.yml~ #.npmrc# .mcp.json.orig .ENV .Cursor/MCP.json
    .mcp.json .git/extra excluded/notes.txt""".split(),
    "value = swordfish\n",
) | {"server.pem": KEY}
ORDINARY = ".env.example .env-sample prod.tfvars.example config.json docker/config.json environment.py old.txt~".split()


def test_search_fetch_remember_and_ingest_all_withhold_them(repo):
    repo.commit()
    repo.write(".vectrignore", "excluded/\n")
    for path, text in SECRETS.items():
        repo.write(path, text)
    for path in ORDINARY:
        repo.write(path, "value = ordinary\n")
    (repo.root / "innocent.md").symlink_to(".env-prod")
    api = LocalMemory(repo.root).sync()

    def ingest(path):
        asked = {"name": "knowledge_ingest_file", "arguments": {"path": path}}
        return api.http.post("/mcp/tools/call", json=asked).json

    assert api.holding("ordinary") == sorted(ORDINARY)
    assert api.holding("swordfish") == []
    for path in [*SECRETS, "innocent.md"]:
        assert not api.fetch(path)["found"], path
        assert api.tool("remember", content_file=path, allow_sensitive=True).startswith("Error: content_file"), path
        assert ingest(path)["isError"], path
    assert api.tool("remember", content_file="config.json").startswith("Stored")
    assert not ingest("config.json")["isError"]
    assert b"swordfish" not in on_disk()


@pytest.mark.parametrize(("path", "is_sampled"), [(".env", False), ("settings.ini", True)])
def test_an_anchor_samples_no_line_of_a_secret(repo, path, is_sampled):
    repo.write(path, "PIN=123456\n")
    api = LocalMemory(repo.root)
    note = api.remember("Mind this file.", anchors=[path])
    assert bool(api.stored()[note].anchors[0].file.sample) == is_sampled
    repo.write(path, "PIN=654321\n")
    assert api.staleness(note) == f"{path} changed"
