import pytest

from memories.anchors import fingerprints
from memories.types import Anchor

GO = "package auth\n"


def same(path, symbol, before, after):
    fingerprint = fingerprints.take(path, before.encode(), symbol)
    assert fingerprints.is_of_symbol(fingerprint) == bool(symbol)
    return fingerprints.holds(Anchor(path, symbol, fingerprint), after.encode())


@pytest.mark.parametrize(
    ("path", "symbol", "source"),
    [
        ("a.py", "TTL", "TTL: int = 15\nOTHER = 99\n"),
        ("a.py", "f", "@retry(15)\nasync def f(): pass\ndef g(): return f(99)\n"),
        ("a.py", "f()", "def f():\n    return '''a\\n\n15'''\nx = 99\n"),
        ("a.py", "A::f", "class A:\n    def f(s): 15\nclass B:\n    def f(s): 99\n"),
        ("a.py", "f", "def f(): 15\nclass B:\n    def f(s): 99\n"),
        ("a.py", "outer.inner", "def outer():\n    def inner(): 15\n    return 99\n"),
        ("a.py", "año", "def año(): 15\ndef años(): 99\n"),
        ("a.py", "Id", "type Id = Literal[15]\nx = 99\n"),
        ("pkg/a.py", "pkg.a.f", "def f(): 15\nx = 99\n"),
        ("a.js", "f", "exports.f = function () { return 15 }\nexports.g = 99"),
        ("a.js", "A.f", "A.prototype.f = function () { return 15 }\nlet g = 99"),
        ("a.js", "config.ttl", "const config = { ttl: 15, size: 99 }"),
        ("a.js", "A.ttl", "class A { ttl = 15; size = 99 }"),
        ("a.js", "A.#f", "class A { #f() { return 15 } g() { return 99 } }"),
        ("a.jsx", "App", "export default function App() { return <p>15</p> }\nlet g = 99"),
        ("a.ts", "User", "export interface User { age: 15 }\ntype B = 99"),
        ("a.ts", "Kind", "enum Kind { A = 15 }\nenum Other { A = 99 }"),
        ("a.ts", "A", "@Component({ n: 15 })\nexport class A {}\nlet g = 99"),
        ("a.ts", "A.ttl", "class A { private readonly ttl = 15; size = 99 }"),
        ("a.go", "(*A).F", GO + "func (a *A) F() { g(15) }\nfunc (b B) F() { g(99) }"),
        ("a.go", "A.F", GO + "func (a *A[T]) F() { g(15) }\nvar x = 99"),
        ("a.go", "auth.TTL", GO + "const (\n TTL = 15\n Size = 99\n)"),
        ("a.go", "B", GO + "const (\n A = iota + 15\n B\n)\nvar x = 99"),
        ("a.go", "b", GO + "var a, b = 1, 15\nvar x = 99"),
        ("a.go", "A", GO + "type A struct { x [15]int }\ntype B [99]int"),
        ("A.java", "A#f(int)", "class A { void f() {} void f(int x) { g(15); } int y = 99; }"),
        ("A.java", "TTL", "class A { @Max(15) static final int TTL = 1; int y = 99; }"),
        ("A.java", "A", "class A { A() {} int x = 15; }\nrecord B(@Max(99) int y) {}"),
        ("A.java", "com.shop.A.f", "package com.shop;\nclass A { int f() { g(15); } int y = 99; }"),
        ("A.cs", "Shop.A.Ttl", "namespace Shop { class A { int Ttl { get; } = 15; int y = 99; } }"),
        ("A.cs", "A<T>.Ttl", "class A<T> { const int Ttl = 15; int y = 99; }"),
        ("A.cs", "A", "record A(int X = 15);\nstruct B { int y = 99; }"),
    ],
)
def test_a_symbol_covers_its_own_definition_only(path, symbol, source):
    assert not same(path, symbol, source, source.replace("15", "60"))
    assert same(path, symbol, source, source.replace("99", "98"))


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("a.py", "x = ' '\n", "x = ''\n"),
        ("a.py", "x = (1,)\n", "x = (1)\n"),
        ("a.js", 'join(", ")', 'join(",")'),
        ("a.js", "return x", "returnx"),
        ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
        ("a.bin", "\0 \n", "\0\n"),
    ],
)
def test_white_space_counts_where_it_has_meaning(path, before, after):
    assert not same(path, "", before, after)


@pytest.mark.parametrize(
    ("path", "symbol", "before", "after"),
    [
        ("a.py", "f", "def f(a, b): g(a)\n", "def f(\n    a,\n    b,\n): g(\n  a,\n)\n"),
        ("a.py", "f", 'def f():\n    """A\n    b."""\n', 'def f():\n  """A\n  b."""\n'),
        ("a.py", "f", "def f():\n    g()\n", "def f():\n    g()\n    # About h.\ndef h(): 1\n"),
        ("a.py", "f", "class A:\n def f(s): 1\n", "class A:\n def f(s): 1\ndef f(): 2\n"),
        ("a.go", "F", GO + "func F() { g(a, b) }", GO + "func F() {\n\tg(\n\ta,\n\tb,\n)\n}"),
        ("a.js", "f", "function f() {\n // it's a\n}", "function f()\n{\n\t//  it's  a\n}"),
        ("A.java", "f", "class A {void f(){} void f(B b){}}", "class A {void f(B b){} void f(){}}"),
    ],
)
def test_reformatting_and_neighbours_are_no_change(path, symbol, before, after):
    assert same(path, symbol, before, after)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.ts", "const f = () => g('x')\n", 'const f = () => g("x");\n'),
        ("a.js", "function f() { a(); b(); }", "function f() {\n  a()\n  b()\n}"),
        ("a.js", "function f() {\n a();\n [b].c();\n}", "function f() {\n a()\n ;[b].c()\n}"),
        ("a.js", "function f() { if (a) return; b(); }", "function f() { if (a) return\n b() }"),
        ("a.mjs", r"const f = 'it\'s \\'", r'''const f = "it's \\"'''),
        ("a.tsx", "const f = <a b='c' />", 'const f = <a b="c" />;'),
        ("a.ts", "interface f { a: 1; b: 2; }", "interface f {\n a: 1\n b: 2\n}"),
        ("a.py", """f = g('x', b'', f'{y}', 'a "b"')""", r'f = g("x", b"", f"{y}", "a \"b\"")'),
        ("a.py", "def f():\n    '''Why.'''\n", 'def f():\n    """Why."""\n'),
    ],
)
def test_a_formatters_quotes_and_semicolons_are_no_change(path, before, after):
    assert same(path, "f", before, after)
    assert same(path, "", before, after)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.js", "split(';')", "split('')"),
        ("a.js", "f('x')", "f(x)"),
        ("a.js", "f('${x}')", "f(`${x}`)"),
        ("a.js", "if (a) return; b()", "if (a) return b()"),
        ("a.py", """x = "'" """, """x = '"' """),
        ("a.py", r"x = '\n'", r'x = "\\n"'),
        ("A.java", "f('x');", 'f("x");'),
        ("a.sh", "echo '$x'", 'echo "$x"'),
    ],
)
def test_quotes_and_semicolons_count_where_they_have_meaning(path, before, after):
    assert not same(path, "", before, after)


def test_released_fingerprints_never_change():
    """Exports hold these. Other values would make every teammate's memories stale."""
    taken = [
        fingerprints.take("a.py", b"@d\ndef f(x):\n    # Why.\n    return (x, 'a b')\n", "f"),
        fingerprints.take("a.ts", b"export const f = (x: number) => [x, 'a b'];\n", "f"),
        fingerprints.take("a.go", b"package a\nfunc (t T) F() int { return 1 }\n", "T.F"),
        fingerprints.take("A.java", b"class A { @B public int f() { return 1; } }", "A.f"),
        fingerprints.take("A.cs", b"class A { [B] public int F() => 1; }", "A.F"),
        fingerprints.take("a.yml", b"a:\n  - b: 'c d'\n"),
        fingerprints.take("a.md", "# Año\n\nIt's so.\n".encode()),
    ]
    assert taken == [
        "v1:symbol:7808ea0262183e0e",
        "v1:symbol:1caf7e1f32cb4bb7",
        "v1:symbol:c8d2cacb758473bd",
        "v1:symbol:365d73e2aaca68e2",
        "v1:symbol:f145f3d32ee317bd",
        "v1:file:6ea7f3f40f1c44c9",
        "v1:file:6fcc00144e9638fc",
    ]
