"""The real models. sentence-transformers is the reference for the light embedder."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from memories.embedding import encoder
from memories.embedding.base import DEFAULT_MODEL, SENTENCE_TRANSFORMERS
from memories.embedding.provider import ModelProvider
from memories.read.search import HYBRID, Wanted, search

TEXTS = [
    "",
    "x",
    "Retry failed payments with backoff",
    "Índice ÁRBOL, año → ✅ ¿qué decidimos?",
    "an\u0303o ﬁnal ＡＢＣ ² İstanbul Straße",
    "  spaces \t and\r\nline\n\nends\u00a0\u200b\ufeff ",
    "ends with a space ",
    "日本語のテキスト مرحبا 👩‍👩‍👧 𓀀𓀁 \x07\x1b[0m",
    "def f(x):\n    return {'a': x[0] ** 2}  # C++/CLI",
    "<s>struck</s> text, <unk> and a <mask> with <pad>",
    "Una frase que se repite más allá del límite del modelo. " * 80,
]
PASSAGES = [
    "A declined card is charged again three times, with backoff.",
    "Los reembolsos vuelven a la tarjeta con la que se pagó.",
    "Sessions live in Redis and expire after thirty minutes.",
    "El token de acceso caduca a los quince minutos.",
    "Run database migrations before the new version takes traffic.",
    "Para deshacer un despliegue, publica la imagen anterior.",
]
QUERIES = ["reintentar un pago con tarjeta", "when does a session expire", "roll back a deployment"]


def load(model, backend=""):
    provider = ModelProvider(model, backend, enabled=True)
    embedder = provider.get(wait_for_download=True)
    assert embedder, provider.notice
    return embedder


def ranked(embedder):
    """For each query, its two closest passages in order."""
    passages = embedder.embed(PASSAGES)
    return [list(np.argsort(-passages @ embedder.embed_query(query))[:2]) for query in QUERIES]


def test_a_processor_that_quantises_wrongly_gets_float32_and_a_notice(sandbox, monkeypatch):
    quantised = load(DEFAULT_MODEL)
    assert quantised.notice == ""
    monkeypatch.setattr(encoder, "_LARGEST_WEIGHT", 200)  # It overflows on any processor.

    vectors = load(DEFAULT_MODEL).embed(PASSAGES)

    assert (vectors * quantised.embed(PASSAGES)).sum(axis=1).min() >= 0.99
    assert "float32 is used" in sandbox.restart(USE_VECTOR_SEARCH="true").command("doctor").out


def test_both_backends_agree_and_another_model_serves(sandbox, capfd):
    # One test, so that parallel workers do not each import torch.
    light, reference = load(DEFAULT_MODEL), load(DEFAULT_MODEL, SENTENCE_TRANSFORMERS)
    assert type(light) is not type(reference)
    assert light.name == reference.name
    ours = light.embed(TEXTS)
    assert ours.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(ours, axis=1), 1, atol=1e-5)
    cosines = dict(zip(TEXTS, (ours * reference.embed(TEXTS)).sum(axis=1), strict=True))
    assert {text: cosine for text, cosine in cosines.items() if not cosine >= 0.99} == {}
    assert light.embed_query("JWT EXPIRY") @ reference.embed_query("JWT EXPIRY") >= 0.99
    assert ranked(light) == ranked(reference)
    assert light.embed([]).shape == reference.embed([]).shape
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(light.embed_query, TEXTS)), ours, atol=1e-5)

    other = "sentence-transformers/all-MiniLM-L6-v2"
    ModelProvider(other, "", enabled=True).download(progress=False)
    sandbox.restart(USE_VECTOR_SEARCH="true", AIMEMORY_EMBEDDING_MODEL=other)
    wanted = sandbox.save("Retry payments", "A declined card is charged again three times.")
    sandbox.save("Logging", "Write JSON lines.")
    found = search(sandbox.workspace, sandbox.actor, Wanted("failed credit transactions"))
    assert (found.mode, [hit.memory.id for hit in found.hits]) == (HYBRID, [wanted.id])
    assert search(sandbox.workspace, sandbox.actor, Wanted("how to prune roses")).hits == []
    assert capfd.readouterr().out == ""
