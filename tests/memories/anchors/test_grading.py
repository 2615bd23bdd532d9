"""Which edits leave a memory fresh, which make it stale, and which make it likely wrong."""

import pytest

from memories.anchors import fingerprints, staleness
from memories.anchors.tracing import AnchorState, Trace
from memories.types import Anchor


def judge(entry, before, after, text="It works."):
    path, _, symbol = entry.partition("::")
    anchor = Anchor(path, symbol, fingerprints.take(path, before.encode(), symbol))
    trace = Trace(AnchorState.CHANGED, path, symbol)
    return staleness.of_edit(anchor, trace, text, before.encode(), after.encode())


@pytest.mark.parametrize(
    ("entry", "before", "after"),
    [
        (
            "a.py::f",
            "def f():\n    return 1\n",
            'def f():\n    """Why."""\n    # How.\n    return 1',
        ),
        ("a.py::f", "def f(a, b=1): g(a)", "def f(a: int, b: str | None = 1) -> None: g(a)"),
        ("a.py::X", "X = 1", "X: Final[int] = 1"),
        ("a.py", "def f(a): a", "from typing import Any\ndef f(a: Any): a"),
        ("a.py", "x = 1", "from __future__ import annotations\nx = 1"),
        (
            "a.py",
            "import b, a\nfrom c import e, d\na(b, d, e)",
            "import a\nimport b\nfrom c import (\n d,\n e,\n)\na(b, d, e)",
        ),
        ("a.py", "x = a + b * c", "x = (\n    a\n    + (b * c)\n)"),
        ("a.py", "x = a + \\\n  b", "x = a + b"),
        ("a.py", "f('a b ' 'c')", 'f("a b c")'),
        ("a.ts::f", "const f = x => g(x)", "const f = (x: number): string => g(x);"),
        (
            "a.ts",
            "import {b, a} from 'm'\nimport c from 'n'\na(b, c)",
            "import c from 'n'\nimport {a, b, type T} from \"m\"\na(b, c)",
        ),
        ("a.tsx", "x = <p>one two</p>", "x = (\n <p>\n one\n two\n </p>\n)"),
        (
            "a.go",
            'package a\nimport (\n"b"\n"a"\n)\n',
            'package a\n// Why.\nimport "a"\nimport "b"\n',
        ),
        (
            "A.java",
            "import b.B;\nimport a.A;\nclass C { A a; B b; }",
            "import a.A;\nimport b.B;\n/** Why. */\nclass C { A a; B b; }",
        ),
        ("A.cs", "using B;\nusing A;\nclass C {}", "using A;\nusing B;\n/// Why.\nclass C {}"),
        (
            "a.rs",
            "use a::{c, b};\nfn f() { b(c) }",
            "use a::b;\nuse a::c;\n/// Why.\nfn f() { b(c) }",
        ),
        (
            "a.rb",
            "require 'b'\nrequire 'a'\nf(:a => 'x')",
            'require \'a\'\nrequire "b"\n# Why.\nf(a: "x")',
        ),
        ("a.php", "<?php f('a');", '<?php\n/** Why. */\nf("a"); # How.\n'),
        ("a.kt::f", "fun f() {\n g();\n}\n", "fun f() {\n // Why.\n g()\n}\n"),
        ("a.swift", "import B\nimport A\nf()\n", "import A\nimport B\n/* Why. */\nf()\n"),
        (
            "a.c",
            "#include <b.h>\n#include <a.h>\nint x;",
            "#include <a.h>\n#include <b.h>\nint x; // Why.",
        ),
        ("a.yml::db", "db:\n  host: 'a'\n  b: 1\n", "db:\n    # Why.\n    host: a\n    b: 1\n"),
        ("a.toml", "a = ['x']\n", 'a = [\n  "x", # Why.\n]\n'),
        ("a.rs", "fn f() { let a = g(); }", "fn f() { let a: Vec<u8> = g(); }"),
        (
            "a.rs",
            "fn f() { match a { B => g(), C => h() } }",
            "fn f() { match a { B => { g() } C => h(), } }",
        ),
        ("a.rb", "a.map { |b| b.c }", "a.map do |b|\n  b.c\nend"),
        ("a.rb", "def f a\n  g a, 1\nend", "def f(a)\n  g(a, 1)\nend"),
        ("a.php", "<?php function f($a) { g($a); }", "<?php function f(?int $a): void { g($a); }"),
        ("a.php", "<?php $a = array(NULL, TRUE);", "<?php $a = [null, true];"),
        ("a.kt", "val a = g()\n", "val a: Int = g()\n"),
        ("a.swift", "let a = g()\n", "let a: Int = g()\n"),
        ("a.c::A", "#define A (b+1) /* Why. */\n", "#define A (b + 1) // How.\n"),
        ("a.c", "void f() { if (a) g(); else h(); }", "void f() { if (a) { g(); } else { h(); } }"),
        ("a.go", "package a\nvar b interface{}\n", "package a\nvar b any\n"),
        ("a.ts", "f(a, b, [c], new D())", "f<T>(a as A, b!, [c] as const, new D<E>() satisfies F)"),
        ("a.js", "f({'a': `b`})", "f({a: 'b'})"),
        ("a.yml", "a: [b, c]\nd: {e: 1}\n", "a:\n  - b\n  - c\nd:\n  e: 1\n"),
        (
            "a.h",
            "#ifndef A\n#define A\n#include <b.h>\n#include <a.h>\n#endif\n",
            "#ifndef A\n#define A\n#include <a.h>\n#include <b.h>\n#endif\n",
        ),
        (
            "a.rs",
            "mod m { use b::B; use a::A; fn f() { A(B) } }",
            "mod m { use a::A; use b::B; fn f() { A(B) } }",
        ),
        ("A.cs", "namespace N { using B; using A; }", "namespace N { using A; using B; }"),
        (
            "a.php",
            "<?php namespace N { use B; use A; A::f(B::C); }",
            "<?php namespace N { use A; use B; A::f(B::C); }",
        ),
        ("a.py", "f(10000, 0xff, u'a')", "f(10_000, 0xFF, 'a')"),
        (
            "a.ts",
            "interface A { b: B, c: C }\ntype D = 1 | 2",
            "interface A { b: B; c: C }\ntype D =\n | 1\n | 2",
        ),
        ("a.yml", "a: 1\n", "---\na: 1\n"),
        ("a.sh", "run --all\n", "# Why.\nrun --all  # How.\n"),
        ("a.sql", "select 1;", "-- Why.\nselect /* How. */ 1;"),
        ("Dockerfile", "FROM a\n", "# Why.\nFROM a\n"),
    ],
)
def test_notes_and_layout_leave_a_memory_fresh(entry, before, after):
    assert judge(entry, before, after) is None


@pytest.mark.parametrize(
    ("entry", "before", "after"),
    [
        ("a.py", "x = (a + b) * c", "x = a + b * c"),
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("a.py", "x = (1,)", "x = (1)"),
        ("a.py", "x = f", "x = f()"),
        ("a.py", "x = '# a'", "x = '# b'"),
        ("a.py", "x = '{a}'", "x = f'{a}'"),
        ("a.py", 'x = """a"""', 'x = """b"""'),
        ("a.py", "from v1 import a\na()", "from v2 import a\na()"),
        ("a.py", "from . import a\na()", "from .. import a\na()"),
        ("a.py", "class A:\n  a: int\n", "class A:\n  a: int\n  b: int\n"),
        ("p/__init__.py", "from .a import b, c", "from .a import b"),
        ("a.js", "import 'polyfill'\nf()", "f()"),
        ("a.js", "f(`a ${b}`)", "f(`a  ${b}`)"),
        ("a.js", "function f() { return a }", "function f() { return\n a }"),
        ("a.ts", "type A = 'a'", "type A = 'b'"),
        ("a.go", "//go:build linux\npackage a", "//go:build windows\npackage a"),
        ("a.go", "package a\nvar a int32", "package a\nvar a int64"),
        ("a.rs", "fn f() { g() }", "fn f() { g(); }"),
        ("a.rb", "f('#{a}')", 'f("#{a}")'),
        ("a.c", "#define A 1\n", "#define A 2\n"),
        ("a.yml", "a: '3.10'", "a: 3.10"),
        ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
        ("a.yml", "a: |\n  # one\n", "a: |\n  # two\n"),
        ("a.sh", "echo '# a' ${#b}", "echo '# a' ${#c}"),
        ("a.sh", "#!/bin/sh\n", "#!/bin/bash\n"),
        ("a.c", "void f() { if (a) { g(); h(); } }", "void f() { if (a) g(); h(); }"),
        (
            "a.c",
            "void f() { if (a) { if (b) g(); } else h(); }",
            "void f() { if (a) if (b) g(); else h(); }",
        ),
        ("a.c", '#define A "b://c"\n', '#define A "b://d"\n'),
        ("a.c", "#define A b++ + c\n", "#define A b + ++c\n"),
        ("a.rb", "def f\n  super\nend", "def f\n  super()\nend"),
        ("a.rb", "f(a) + 1", "f a + 1"),
        ("a.rb", "f g { a }", "f g do a end"),
        ("a.rs", "struct A { b: u8 }", "struct A { b: u16 }"),
        ("a.swift", "struct A { let b: Int }", "struct A { let b: Double }"),
        ("a.ts", "type A = Set<B>", "type A = Set<C>"),
        ("a.js", "f({a: 'b'})", "f({a: b})"),
        ("a.js", "f`a`", "f`b`"),
        ("a.php", "<?php $a instanceof B;", "<?php $a instanceof C;"),
        ("a.php", "<?php try { f(); } catch (A $e) {}", "<?php try { f(); } catch (B $e) {}"),
        ("a.yml", "a: [b]\n", "a: b\n"),
        ("a.yml", "a: []\n", "a: {}\n"),
        ("a.yml", "- a: 1\n  b: 2\n", "- a: 1\n- b: 2\n"),
        ("a.h", "#ifdef A\n#include <a.h>\n#endif\n", "#ifdef A\n#endif\n#include <a.h>\n"),
        ("a.php", "<?php class A { use B; }", "<?php class A { use C; }"),
        ("a.yml", "a: 1\nb: 2\n", "a: 1\n---\nb: 2\n"),
        ("a.md", "# One\n", "# Two\n"),
        ("a.py", "x = " + "[" * 600 + "a" + "]" * 600, "x = " + "[" * 600 + "b" + "]" * 600),
    ],
    ids=lambda value: value[:20],
)
def test_a_change_of_meaning_is_stale(entry, before, after):
    assert not judge(entry, before, after).likely_wrong


@pytest.mark.parametrize(
    ("text", "before", "after", "said", "now"),
    [
        ("Tokens last 15 minutes.", "ttl = 15", "ttl = 30", "15", "30"),
        ("Los tokens duran 15 minutos.", "ttl = 15", "ttl = 30", "15", "30"),
        ("Se reintenta tres veces.", "n = 3", "n = 5", "3", "5"),
        ("At most 10,000 rows.", "n = 10_000", "n = 500", "10000", "500"),
        ("The timeout is 2 minutes.", "timeout = 120", "timeout = 60", "2", "timeout = 60"),
        ("It runs on Node 18.", "v = '18.2.0'", "v = '20.1.0'", "18", '"20.1.0"'),
        ("Call `fetch_all`.", "def fetch_all(): 1", "def load(): 1", "fetch_all", "load"),
        ("We sign with HS256.", "alg = 'HS256'", "alg = 'RS256'", "HS256", '"RS256"'),
        ("The cache is Redis.", "cache = 'redis'", "cache = 'disk'", "redis", '"disk"'),
        ("`verify` is off.", "f(verify=False)", "f(verify=True)", "verify (False)", "True"),
        (
            "Big means `n > limit`.",
            "big = n > limit",
            "big = n >= limit",
            "n > limit",
            "big = n >= limit",
        ),
        (
            "It never retries.",
            "send()",
            "send()\nretry(retries)",
            '"never retries"',
            "retry(retries)",
        ),
        (
            "Only get and put.",
            "m = ['get', 'put']",
            "m = ['get', 'put', 'post']",
            '"Only get and put"',
            "m = ['get', 'put', 'post']",
        ),
        ("It always logs.", "log()", "if loud:\n  log()", '"always logs"', "if loud:"),
        ("`f` returns an int.", "def f() -> int: g()", "def f() -> float: g()", "int", "float"),
        ("Its limit is 15.", "f()  # At most 15.", "f()  # At most 30.", "15", "30"),
        ("A comment blames Safari.", "f()  # For Safari.", "f()", "Safari", ""),
    ],
)
def test_a_change_of_what_is_stated_is_likely_wrong(text, before, after, said, now):
    found = judge("a.py", before, after, text).contradiction
    assert (found.said, found.now) == (said, now)


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("Tokens last 15 minutes.", "ttl = 15\nsize = 9", "ttl = 15\nsize = 8"),
        ("Tokens last 15 minutes.", "tokens = 15\npad = 15", "tokens = 15\npad = 8"),
        ("It calls `send`.", "a = send()\nb = send()", "a = b = send()"),
        ("We depend on `click`.", "click = '8.1.0'", "click = '8.2.0'"),
        ("It retries 3 times.", "g(3, ms)", "g(3, us)"),
        ("Always pass user and order.", "f(\n user,\n order,\n)", "f(\n user,\n order,\n ctx,\n)"),
        ("It checks the request.", "log('bad request')", "log('bad input')"),
    ],
)
def test_other_changes_are_only_stale(text, before, after):
    assert not judge("a.py", before, after, text).likely_wrong


@pytest.mark.parametrize(
    ("entry", "text", "source", "old", "new"),
    [
        ("a.rs", "It waits 30 seconds.", "fn f() { wait(from_secs(30)) }", "secs", "millis"),
        (
            "a.go",
            "It waits 5 seconds.",
            "package a\nvar b, c = 5 * time.Second, time.Second\n",
            "Second,",
            "Hour,",
        ),
        ("a.yml", "It lasts 5 minutes.", "ttl: 5m\nsize: 1\n", "5m", "5h"),
        ("a.c::BUF", "The buffer is 4 KB.", "#define BUF 4096\n", "4096", "8192"),
        ("a.php", "We use bcrypt.", "<?php hash($a, PASSWORD_BCRYPT);", "BCRYPT", "ARGON2ID"),
        ("a.yml::db.ssl", "TLS is required.", "db:\n  ssl: true\n", "true", "false"),
        ("a.json::test", "Tests run with Vitest.", '{"test": "vitest run"}', "vitest run", "jest"),
        ("a.rb", "Only draft and paid.", "S = %w[draft paid]", "paid", "paid void"),
        ("a.rs", "Only draft and paid.", "enum S {\n Draft,\n Paid,\n}", "Paid,", "Paid,\n Void,"),
        ("a.yml", "Only linux and macos.", "os:\n- linux\n- macos\n", "macos", "macos\n- windows"),
        ("a.ts::U", "Ids are strings.", "interface U { id: string }", "string", "number"),
        ("a.rs", "It counts in a `u8`.", "fn f() { let a: u8 = g(); }", "u8", "u64"),
    ],
)
def test_a_new_unit_choice_or_item_is_likely_wrong(entry, text, source, old, new):
    assert judge(entry, source, source.replace(old, new), text).likely_wrong


def test_a_setting_is_not_taken_for_the_one_before_it():
    source = "f(read=5 * second, write=%d * second)"
    assert not judge("a.py", source % 10, source % 20, "Reads take 5 seconds.").likely_wrong


def test_a_modernised_annotation_may_share_a_word_with_the_memory():
    assert judge("a.py", "def f() -> List[A]: g()", "def f() -> list[A]: g()", "A list.") is None


def test_a_reworded_comment_may_share_words_with_the_memory():
    text = "`f` caps requests across all users."
    assert judge("a.py", "f()  # `f` caps requests.", "f()  # A ceiling.", text) is None


def test_a_contradiction_quotes_no_secret():
    before, after = "connect(tries=3)", "connect(tries=n + m, password='hunter2hunter2')"
    found = judge("a.py", before, after, "It tries 3 times.").contradiction
    assert "connect(" in found.now
    assert "hunter2" not in found.now
