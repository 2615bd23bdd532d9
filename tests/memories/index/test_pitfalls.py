"""Faults that users of other memory servers met, through the real write and read paths."""

import pytest

from benchmarks import suite
from memories.embedding import provider
from memories.errors import Unavailable
from memories.read.search import HYBRID, TEXT, Wanted, search
from memories.write import drafts, save
from memories.write.transaction import transaction
from tests.fakes import WordEmbedder
from tests.sandbox import names_in

NOTES = suite.load(suite.OWN_SUITES / "team_notes").documents


def save_all(sandbox, texts, memory_type):
    actor = sandbox.actor
    with transaction(sandbox.workspace, actor) as batch:
        for title, content in texts:
            draft = drafts.Draft(title=title, content=content, type=memory_type)
            save.stage(
                batch, drafts.check(sandbox.workspace, draft, actor, sandbox.workspace.redactor())
            )


def titles(sandbox, query):
    return [
        hit.memory.head.title
        for hit in search(sandbox.workspace, sandbox.actor, Wanted(query)).hits
    ]


@pytest.mark.parametrize("mode", ["sandbox", "hybrid"])
def test_a_filter_applies_before_the_cut(mode, request):
    sandbox = request.getfixturevalue(mode)
    save_all(sandbox, [(f"Caching bug {n}", "Caching broke.") for n in range(60)], "bugfix")
    decision = sandbox.save("Use Varnish", "After a long debate it does our page caching.")
    answer = sandbox.tool("buscar_en_memoria", query="caching", type="decision")
    assert names_in(answer) == [decision.file_name]


def test_not_every_word_must_match(sandbox):
    sandbox.save("Usuarios de prueba", "Se crean con un script.")
    wanted = sandbox.save("Almacén", "Redis guarda las sesiones")
    query = "qué decidimos sobre redis para sesiones de usuario"
    assert names_in(sandbox.tool("buscar_en_memoria", query=query))[0] == wanted.file_name


def test_the_real_model_crosses_languages_and_knows_when_nothing_fits(real_model):
    save_all(real_model, [(note.title, note.content) for note in NOTES], "general")
    in_spanish = titles(real_model, "¿cómo reintentamos los pagos fallidos?")
    assert "Retry failed payments with backoff" in in_spanish[:3]
    in_english = titles(real_model, "how long do we keep database backups?")
    assert "Copias de seguridad nocturnas" in in_english[:3]
    assert titles(real_model, "receta de tortilla de patatas") == []
    assert titles(real_model, "WHO WON THE WORLD CUP") == []


@pytest.mark.parametrize("mode", ["sandbox", "hybrid"])
def test_no_query_is_syntax(mode, request):
    sandbox = request.getfixturevalue(mode)
    wanted = sandbox.save("Throughput", "The C++ parser reads 2 GB/s.").file_name
    for query in ('a"b', "NOT", "'; --", "*", "(", "title:x", "%_", "\\", "^$", "🙂", "a." * 2000):
        assert all(hit.weak for hit in search(sandbox.workspace, sandbox.actor, Wanted(query)).hits)
        assert sandbox.tool("buscar_en_memoria", query=query)
    for query in ("C++", "GB/s", "NOT parser", '"parser'):
        assert names_in(sandbox.tool("buscar_en_memoria", query=query)) == [wanted]


class Mirrored(WordEmbedder):
    """As wide as the first model, with vectors that mean nothing beside its own."""

    def embed_query(self, text):
        return -super().embed_query(text)


def test_a_change_of_model_never_mixes_vectors(sandbox, monkeypatch):
    models = {
        "a/first": WordEmbedder("1"),
        "a/same": Mirrored("2"),
        "a/wide": WordEmbedder("3", 300),
    }

    def load(model, backend):
        if model not in models:
            raise Unavailable("No such model.")
        return models[model]

    monkeypatch.setattr(provider, "load_embedder", load)
    for count, model in enumerate([*models, "a/missing"], 1):
        sandbox.restart(USE_VECTOR_SEARCH="true", AIMEMORY_EMBEDDING_MODEL=model)
        sandbox.workspace.models.get()
        sandbox.save(f"Sessions {count}", "Redis holds them")
        found = search(sandbox.workspace, sandbox.actor, Wanted("Redis holds sessions"))
        assert len(found.hits) == count
        # A vector of the earlier model would give its memory another score.
        assert max(hit.score for hit in found.hits) - min(hit.score for hit in found.hits) < 0.01
        assert found.mode == (HYBRID if model in models else TEXT)
    assert "No such model." in sandbox.tool("buscar_en_memoria", query="redis")
