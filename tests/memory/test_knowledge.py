import asyncio
import json
import os
import random
import shutil
import subprocess
import zipfile
from pathlib import Path

import mcp
import pytest
from support.notes import command, on_disk
from support.processes import VECTR, our_processes, vectr
from vectr.memory.knowledge.chunking import ChunkSizes, spans_of

GUIDE = "# Café\n\nIt opens at nine. Dr. Lee runs it.\n\n## Refunds\n\nCustomers get their money back within a week.\n"
PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>>>"
    b"endobj\n4 0 obj<</Length 33>>stream\nBT /F 9 Tf (Zebras graze.) Tj ET\n\nendstream endobj\n"
    b"trailer<</Root 1 0 R>>\nstartxref\n0\n%%EOF"
)


def tool(notes, name, **arguments):
    return notes.http.post("/mcp/tools/call", json={"name": name, "arguments": arguments}).json["content"][0]["text"]


def test_chunks_hold_everything_and_end_with_sentences():
    chance = random.Random(0)
    for _ in range(200):
        text = " ".join(
            " ".join(chance.choices(["ab", "cde", "e.g. f"], k=chance.randint(1, 6))) + "." for _ in range(30)
        )
        sizes = ChunkSizes(chance.randint(50, 200), chance.randint(0, 25))
        spans = list(spans_of(text, sizes))
        assert all(
            end - start <= sizes.size and text[end - 1] == "." and text[end - 4 : end] != "e.g." for start, end in spans
        )
        assert {at for start, end in spans for at in range(start, end + 1)} >= set(range(len(text)))


@pytest.mark.parametrize("saved", [GUIDE.encode(), GUIDE.replace("\n", "\r\n").encode("utf-16")])
def test_a_folder_is_ingested_cited_and_replaced(notes, repo, saved):
    guide = repo.write("docs/guide.md", saved)
    repo.write("docs/page.html", "<script>hidden()</script><h1>Parking</h1>\n<p>Bikes go&nbsp;behind the shed.</p>")
    repo.write("docs/scan.pdf", PDF)
    assert "3 files" in tool(notes, "knowledge_ingest_file", path="docs")
    for query, cited in (
        ("money", "guide.md, lines 5-7"),
        ("shed", "page.html, lines 1-2"),
        ("zebras", "scan.pdf, page 1"),
    ):
        assert cited in tool(notes, "knowledge_search", query=query)
    assert "Café > Refunds" in tool(notes, "knowledge_search", query="money")
    guide.write_text("Closed for good.")
    tool(notes, "knowledge_ingest_file", path="docs/guide.md")
    assert tool(notes, "knowledge_search", query="money hidden").startswith("Nothing")
    assert "Deleted 3 chunks" in tool(notes, "knowledge_delete_source", source="docs") and b"Bikes" not in on_disk()


def test_files_are_read_only_where_the_user_allows(notes, repo, tmp_path, monkeypatch):
    outside = tmp_path / "home" / "diary.txt"
    outside.write_text("Private.")
    (repo.root / "link.txt").symlink_to(outside)
    repo.write(".env", "A=1")
    for path in (str(outside), "link.txt", "../home/diary.txt", ".env"):
        assert tool(notes, "knowledge_ingest_file", path=path).startswith("Error")
    monkeypatch.setenv("VECTR_KNOWLEDGE_FOLDERS", str(outside.parent))
    assert "1 chunk" in tool(notes, "knowledge_ingest_file", path=str(outside))


def test_zvecs_data_folder_is_a_separate_store_and_a_backup_says_so(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("VECTR_ENCRYPT_DISABLE_NOTE_VECTORS", "1")  # So that no workers are started.
    monkeypatch.setenv("ZVEC_MCP_DATA_DIR", "${HOME}/.zvec-mcp")
    repo.write("guide.md", GUIDE)
    command(repo.root, "knowledge", "ingest", "guide.md")
    advice = command(repo.root, "memory", "backup", "--user", tmp_path / "without")
    monkeypatch.setenv("VECTR_DB_DIR", advice.partition("VECTR_DB_DIR=")[2].strip())
    assert "not in it" not in command(repo.root, "memory", "backup", "--user", tmp_path / "with")
    monkeypatch.delenv("ZVEC_MCP_DATA_DIR")
    monkeypatch.setenv("VECTR_DB_DIR", str(tmp_path / "elsewhere"))
    command(repo.root, "memory", "restore", "--user", tmp_path / "with")
    assert "money back" in command(repo.root, "knowledge", "search", "money")


def test_a_long_ingest_goes_through_workers(repo, model):
    repo.write("long.md", GUIDE + "".join(f"\n## Part {n}\n\nShelf {n} holds teapots.\n" for n in range(30)))
    assert json.loads(vectr("knowledge", "ingest", "long.md", "--json", cwd=repo.root).stdout)["vectors_owed"] == 0
    assert "money back" in command(repo.root, "knowledge", "search", "reimbursement", "--topk", "1")
    assert not our_processes()


def test_a_desktop_host_gets_the_toolsets_and_no_index(model):
    environment = os.environ | {"VECTR_TOOLSETS": "knowledge,records"}

    async def use():
        async with mcp.Client(
            mcp.StdioServerParameters(command=VECTR, args=["mcp-stdio"], env=environment, cwd="/")
        ) as client:

            async def said(name, **arguments):
                return (await client.call_tool(name, arguments)).content[0].text

            assert len((await client.list_tools()).tools) == 11 + 15
            fact = (await said("memory_remember", text="We use PostgreSQL 16.", category="Project")).split()[2][:-1]
            assert fact in await said("memory_recall", query="which database", category="project")
            assert "project: 1" in await said("zvec_status")
            assert await said("memory_forget", memory_id=fact) == "Forgot 1 fact."
            await said("save_memory", text="Ship on Fridays.", metadata='{"n": 4}', on_similar="")
            assert "Fridays" in await said("search_memory", query="release day", filter={"n": {"gte": 4}})

    asyncio.run(use())
    assert not list(Path(os.environ["VECTR_CACHE_DIR"]).glob("*/workspaces/*"))


@pytest.mark.full
def test_the_bundle_validates(tmp_path):
    command(tmp_path, "bundle", "v.mcpb")
    zipfile.ZipFile(tmp_path / "v.mcpb").extractall(tmp_path / "bundle")
    assert (tmp_path / "bundle/src/vectr/pipeline/index/schema.sql").exists()
    subprocess.run(
        [shutil.which("npx"), "-y", "@anthropic-ai/mcpb@2", "validate", "bundle/manifest.json"],
        cwd=tmp_path,
        check=True,
    )
