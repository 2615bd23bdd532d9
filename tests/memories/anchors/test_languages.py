"""Symbols and keys in the languages that release 1.0.0 could not parse."""

import pytest

from memories.anchors import fingerprints
from memories.anchors.checkout import Checkout
from memories.types import Anchor
from tests.memories.anchors.repository import Repository, refreshed_in, stale_in

PHP = "<?php\nnamespace Shop\\Auth;\n"
YAML = "db:\n  pool: 15\n  host: 99\ntest:\n  db:\n    pool: 99\n"
STEPS = "jobs:\n  run-tests:\n    steps:\n      - run: 99\n      - run: 15\n"


@pytest.mark.parametrize(
    ("path", "symbol", "source"),
    [
        ("a.rs", "f", "fn f() -> u8 { 15 }\nfn g() { f(99) }"),
        ("a.rs", "A::f", "impl<T> A<T> { fn f() { 15 } }\nimpl B { fn f() { 99 } }"),
        ("a.rs", "A", "struct A;\nimpl T for A { fn f() { 15 } }\nstruct B([u8; 99]);"),
        ("a.rs", "A", "#[size(15)]\n/// Why.\nstruct A;\nconst B: u8 = 99;"),
        ("src/auth.rs", "crate::auth::TTL", "const TTL: u8 = 15;\nstatic B: u8 = 99;"),
        ("a.rs", "m!", "macro_rules! m { () => { 15 } }\nconst B: u8 = 99;"),
        ("a.rb", "A::B#f", "module A\n class B\n  def f; 15; end\n  def g; 99; end\n end\nend"),
        ("a.rb", "B.f", "class A::B\n def self.f\n 15\n end\n X = 99\nend"),
        ("a.rb", "ok?", "def ok?; 15; end\ndef ok; 99; end"),
        ("a.rb", "ttl", "def ttl; 15; end\ndef ttl=(value)\n 99\nend\ndef ttl!; 99; end"),
        ("a.rb", "ttl=", "def ttl; 99; end\ndef ttl=(value)\n 15\nend"),
        ("a.rb", "A::TTL", "class A\n TTL = 15\n SIZE = 99\nend"),
        ("a.php", "A::f", PHP + "class A { function f() { return 15; } const B = 99; }"),
        ("a.php", "Shop\\Auth\\A::TTL", PHP + "class A { const TTL = 15; const B = 99; }"),
        ("a.php", "A::$ttl", PHP + "class A { #[Max(15)] private $ttl; private $b = 99; }"),
        ("a.php", "A.ttl", PHP + "class A { private int $ttl = 15; private $b = 99; }"),
        ("a.kt", "A.f", "class A {\n  fun f() = 15\n  fun g() = 99\n}\n"),
        (
            "a.kt",
            "A.TTL",
            "class A {\n companion object {\n const val TTL = 15\n val b = 99\n}\n}\n",
        ),
        ("a.kt", "A.ttl", "data class A(val ttl: Int = 15, val b: Int = 99)\n"),
        ("a.kt", "String.f", "fun String.f() = 15\nfun Int.f() = 99\n"),
        ("a.swift", "A.f(now:)", "extension A {\n func f(now: Int) { g(15) }\n}\nlet b = 99\n"),
        ("a.swift", "A.ttl", "struct A {\n static let ttl = 15\n var b = 99\n}\n"),
        ("a.swift", "A.init", "class A {\n init() { g(15) }\n func f() -> A { g(99) }\n}\n"),
        ("a.swift", "A", "enum A: Int { case a = 15 }\nfunc f() -> A { g(99) }\n"),
        ("a.c", "f", "static char *f(void) { return g(15); }\nint g() { return f(99); }"),
        ("a.c", "point", "struct point { int x[15]; };\nstruct point p = {99};"),
        ("a.c", "point_t", "typedef struct { int x[15]; } point_t;\npoint_t p = {99};"),
        ("a.h", "TTL", "#define TTL 15\n#define SIZE 99\n"),
        ("a.c", "sizes", "const int sizes[] = {15};\nint b = 99;"),
        ("a.cpp", "A::f", "int &A::f() { return g(15); }\nint B::f() { return 99; }"),
        ("a.hpp", "shop::A::f", "namespace shop { class A { int f() { g(15); } int b = 99; }; }"),
        ("a.cc", "f", "template <int N = 15> int f() { return N; }\nint b = 99;"),
        ("a.yml", "db.pool", YAML),
        ("a.yml", "jobs.run-tests.steps[1]", STEPS),
        ("a.yaml", "a.b/c.d", "a: {'b/c.d': 15, e: 99}"),
        ("a.toml", "db.pool", "[db]\npool = 15\nhost = 99\n"),
        ("a.toml", "db", "[db]\na = 1\n[web]\nb = 99\n[db.pool]\nsize = 15\n"),
        ("a.toml", "db.pool.size", "db.pool = { size = 15, wait = 99 }"),
        ("a.toml", "bin[1].name", "[[bin]]\nname = 99\n[[bin]]\nname = 15\n"),
        ("a.json", "deps.@types/node", '{"deps": {"@types/node": "15", "node": "99"}}'),
        ("a.json", "paths.*", '{"paths": {"*": 15, "b": 99}}'),
        ("a.json", "*", '{"*": 15, "b": 99}'),
        ("a.jsonc", "rules.max", '{\n// Why.\n"rules": [{"max": 15}, {"min": 99}]}'),
    ],
)
def test_a_symbol_covers_its_own_definition_only(path, symbol, source):
    fingerprint = fingerprints.take(path, source.encode(), symbol)
    assert fingerprint.startswith("v2:symbol:")
    anchor = Anchor(path, symbol, fingerprint)
    assert not fingerprints.holds(anchor, source.replace("15", "60").encode())
    assert fingerprints.holds(anchor, source.replace("99", "98").encode())


def test_a_deleted_key_is_not_mistaken_for_a_nested_one(tmp_path):
    repository = Repository.create(tmp_path, {"a.yml": YAML})
    anchors = Checkout(tmp_path).capture(["a.yml::db.pool"])
    repository.commit({"a.yml": YAML.replace("  pool: 15\n", "")})
    assert [s.reason for s in stale_in(Checkout(tmp_path), anchors)] == ["a.yml::db.pool is gone"]


def test_an_anchor_of_the_first_release_still_watches_the_whole_file(tmp_path):
    source = "fn f() -> u8 { 15 }\nfn g() -> u8 { 99 }\n"
    repository = Repository.create(tmp_path, {"a.rs": source})
    whole = fingerprints.take("a.rs", source.encode())
    anchors = (Anchor("a.rs", "f", whole, repository.git("rev-parse", "HEAD")),)
    checkout = Checkout(tmp_path)
    assert (stale_in(checkout, anchors), refreshed_in(checkout, anchors)) == ((), anchors)
    repository.write({"a.rs": source.replace("99", "98")})
    assert [stale.reason for stale in stale_in(checkout, anchors)] == ["a.rs has changed"]
    assert refreshed_in(checkout, anchors)[0].fingerprint.startswith("v2:symbol:")


def test_released_fingerprints_never_change():
    taken = [
        fingerprints.take("a.rs", b"#[inline]\npub fn f() -> u8 { 1 }\n", "f"),
        fingerprints.take("a.yml", YAML.encode(), "db"),
    ]
    assert taken == ["v2:symbol:959a4dc602ddab42", "v2:symbol:24797894dde290d4"]
