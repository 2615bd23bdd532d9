"""No byte of a credential is in the storage folder, exports, answers, logs or errors."""

import asyncio
import json
import logging

import pytest
from mcp import Client
from mcp.client.stdio import stdio_client

from memories.errors import AIMemoryError
from tests.memories.redaction.credentials import made_up
from tests.sandbox import SUMMARY, names_in
from tests.traces import files_holding, rows_holding

CREDENTIALS = made_up()
SECRETS = [credential.secret[-12:] for credential in CREDENTIALS]
ENGLISH = "\n".join(f"Staging needs {credential.text} for now." for credential in CREDENTIALS)
SPANISH = "\n".join(f"Para desplegar usa {credential.text} y listo." for credential in CREDENTIALS)
ONE_LINE = [credential.text for credential in CREDENTIALS if "\n" not in credential.text]
TOKEN = CREDENTIALS[2].text


def assert_no_trace(sandbox, *outputs):
    assert [secret for secret in SECRETS if secret in "\n".join(outputs)] == []
    assert files_holding(sandbox.root, *SECRETS) == []
    assert rows_holding(*SECRETS) == []


def test_the_search_for_traces_finds_what_is_allowed_to_stay(sandbox):
    sandbox.write(".aimemory.toml", f'[redaction]\nallow = ["{TOKEN}"]\n')
    answer = sandbox.tool("guardar_en_memoria", title="Fixture", content=TOKEN, type="config")
    assert "Redacted" not in answer
    assert files_holding(sandbox.config.local_folder, SECRETS[2])
    assert rows_holding(SECRETS[2])


def test_the_tools_store_no_secret(hybrid, caplog):
    caplog.set_level(logging.INFO)
    titles = [
        {"title": f"Clave {number}: {text}", "content": "Solo en staging.", "type": "config"}
        for number, text in enumerate(ONE_LINE)
    ]
    saved = hybrid.tool(
        "guardar_en_memoria",
        title=f"Deploy with {TOKEN}",
        content=ENGLISH,
        type="config",
        topic_key=f"deploy/{TOKEN}",
        files=[f"keys/{TOKEN}.txt"],
    )
    assert f"Redacted before saving: {len(CREDENTIALS) + 3} (" in saved
    assert "5 × GitHub token" in saved
    name = names_in(saved)[0]
    answers = [
        saved,
        hybrid.tool("actualizar_memoria", fileName=name, content=SPANISH, title=f"Usa {TOKEN}"),
        hybrid.tool("mem_save_prompt", content=SPANISH),
        hybrid.tool("mem_session_summary", content=SUMMARY.replace("Move sessions", ENGLISH)),
        hybrid.tool("mem_checkpoint", prompt=ENGLISH, summary=f"{SUMMARY}\n{SPANISH}"),
        *(
            hybrid.tool("mem_checkpoint", durableMemories=titles[start : start + 25])
            for start in range(0, len(titles), 25)
        ),
        hybrid.tool("buscar_en_memoria", query=f"deploy {TOKEN}"),
        hybrid.tool("mem_bootstrap", query=TOKEN),
    ]
    for command in (
        ("review", name, "--status", "approved", "--note", f"Checked {TOKEN}"),
        ("search", TOKEN, "--json"),
        ("export_markdown", "out", "--include-personal"),
        ("sync", "--apply"),
    ):
        done = hybrid.command(*command)
        assert done.status == 0, done.err
        answers += [done.out, done.err]
    assert_no_trace(hybrid, *answers, caplog.text)


def test_imports_store_no_secret(sandbox, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    front = f"---\ntype: config\ntopic_key: {TOKEN}\nfiles: [{TOKEN}]\nfileName: {TOKEN}.md\n---\n"
    (notes / f"{TOKEN}.md").write_text(f"{front}# Usa {TOKEN}\n\n{SPANISH}", encoding="utf-8")
    (notes / f"untitled {TOKEN}.md").write_text(ENGLISH, encoding="utf-8")
    (notes / "broken.md").write_text(
        f"---\ntype: [{TOKEN}\n---\n# Broken\n\nText", encoding="utf-8"
    )
    (notes / "odd.md").write_text(f"---\ntype: {TOKEN}\ndate: {TOKEN}\n---\n# Odd\n\nText", "utf-8")
    observation = {"id": 1, "type": "decision", "title": f"Use {TOKEN}", "content": ENGLISH}
    export = {"observations": [observation], "prompts": [{"id": 1, "content": SPANISH}]}
    (tmp_path / "engram.json").write_text(json.dumps(export), encoding="utf-8")
    done = [
        sandbox.command("import_markdown", notes, "--apply"),
        sandbox.command("import_engram", tmp_path / "engram.json", "--apply"),
    ]
    assert int(sandbox.tool("listar_memorias").split()[1]) >= 4
    # The user's own file name is all that may be repeated, to say which file is meant.
    said = [(outcome.out + outcome.err).replace(f"{TOKEN}.md", "") for outcome in done]
    assert_no_trace(sandbox, *said)


REFUSED = [
    ("guardar_en_memoria", {"title": "T", "content": ENGLISH, "type": TOKEN}),
    ("guardar_en_memoria", {"title": ENGLISH, "content": "C", "type": "config"}),
    ("guardar_en_memoria", {"title": "T", "content": [ENGLISH], "type": "config"}),
    ("guardar_en_memoria", {"title": "T", "content": "C", "type": "config", "project": TOKEN}),
    ("guardar_en_memoria", {"title": "T", "content": "C", "type": "config", TOKEN: TOKEN}),
    ("guardar_en_memoria", {"title": "T", "content": "C", "type": "config", "supersedes": TOKEN}),
    (
        "guardar_en_memoria",
        {"title": "T", "content": "C", "type": "config", "files": [f"/{TOKEN}"]},
    ),
    ("actualizar_memoria", {"fileName": TOKEN, "content": SPANISH}),
    ("buscar_en_memoria", {"query": "deploy", "limit": TOKEN}),
    ("mem_session_summary", {"content": SPANISH}),
    ("mem_checkpoint", {"prompt": ENGLISH, "durableMemories": [{"title": TOKEN}]}),
]


@pytest.mark.parametrize(("tool", "arguments"), REFUSED, ids=range(len(REFUSED)))
def test_an_error_repeats_no_secret(sandbox, tool, arguments):
    with pytest.raises(AIMemoryError) as refusal:
        sandbox.tool(tool, **arguments)
    assert_no_trace(sandbox, str(refusal.value))


def test_a_real_server_logs_no_secret(sandbox, tmp_path):
    calls = [*REFUSED, (TOKEN, {}), ("mem_save_prompt", {"content": SPANISH})]

    async def converse(log):
        async with Client(stdio_client(sandbox.server(), errlog=log)) as client:
            return [await client.call_tool(tool, arguments) for tool, arguments in calls]

    with (tmp_path / "log").open("w+", encoding="utf-8") as log:
        results = asyncio.run(converse(log))
        log.seek(0)
        assert [result.is_error for result in results] == [True] * (len(calls) - 1) + [False]
        assert_no_trace(sandbox, log.read(), *(result.content[0].text for result in results))
