"""Text in scripts that put no spaces between words is found by its words."""

import unicodedata

import pytest

from memories.index import bigrams, document, substring
from tests.fakes import WordEmbedder
from tests.sandbox import names_in

MEMORIES = {
    "缓存失效策略": "我们使用Redis缓存用户会话，过期时间为十五分钟，写入前先加锁。",
    "发票编号": "每张发票的编号由数据库生成，调用nextInvoiceId之后不能重复使用。",
    "ログの保管": "アクセスログはS3バケットに九十日間保管し、その後はアーカイブへ移動する。",
    "デプロイ手順": "本番環境へのデプロイはTerraformで行い、失敗したらロールバックする。",
    "결제 재시도": "실패한 결제는 Kafka를 통해 세 번 다시 시도합니다.",
    "การสำรองข้อมูล": "ระบบสำรองฐานข้อมูลทุกคืนเวลาเที่ยงคืน",
    "Release notes": "Write them in English.",
}
QUERIES = {
    "用户会话": "缓存失效策略",
    "会话什么时候过期？": "缓存失效策略",
    "锁": "缓存失效策略",
    "redis": "缓存失效策略",
    "为什么用Redis": "缓存失效策略",
    "发票的编号是怎么生成的": "发票编号",
    "invoice": "发票编号",
    "アーカイブ": "ログの保管",
    "ｱｰｶｲﾌﾞ": "ログの保管",
    "ログはどこに保管されますか": "ログの保管",
    "s3": "ログの保管",
    unicodedata.normalize("NFD", "ロールバック"): "デプロイ手順",
    "ｔｅｒｒａｆｏｒｍ": "デプロイ手順",
    "결제를": "결제 재시도",
    "kafka": "결제 재시도",
    "ฐานข้อมูล": "การสำรองข้อมูล",
}


def found(sandbox, query):
    answer = sandbox.tool("buscar_en_memoria", query=query)
    return [sandbox.get(name).head.title for name in names_in(answer)]


def test_each_query_finds_its_memory_first_and_others_find_nothing(sandbox):
    for title, content in MEMORIES.items():
        sandbox.save(title, content)
    assert {query: found(sandbox, query)[:1] for query in QUERIES} == {
        query: [title] for query, title in QUERIES.items()
    }
    assert found(sandbox, "玫瑰花是怎么修剪的") == found(sandbox, "バラはどこに植えますか") == []


def test_the_last_resort_finds_them_too():
    documents = [(title, title, content) for title, content in MEMORIES.items()]
    best = {query: substring.search(query, documents, 1)[0].key for query in QUERIES}
    assert best == QUERIES


def test_a_sentence_counts_as_several_words():
    assert [bigrams.count_words(query) for query in ("缓存", "用户会话 Redis", "a b")] == [1, 3, 2]


def test_rows_of_the_first_release_gain_bigrams_and_keep_their_vectors(hybrid, monkeypatch):
    with monkeypatch.context() as first_release:
        first_release.setattr(bigrams, "are_needed", lambda text: False)
        first_release.setattr(document, "RECIPE", "3")
        hybrid.save("发票编号", MEMORIES["发票编号"])
        assert found(hybrid, "数据库") == []
    hybrid.restart()
    embedded = []
    monkeypatch.setattr(WordEmbedder, "embed", lambda self, texts: embedded.extend(texts))
    assert found(hybrid, "数据库") == ["发票编号"]
    assert embedded == []


@pytest.mark.parametrize("text", ["Año → ✅ “café”", "Привет", "plain"])
def test_other_scripts_need_none(text):
    assert not bigrams.are_needed(text)
