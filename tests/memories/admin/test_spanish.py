import ast
import gettext
import re
from pathlib import Path

from django.utils.translation.template import templatize

from tests.memories.admin.desk import LIST, QUEUE

ROOT = Path(__file__).resolve().parents[3]
CATALOG = ROOT / "memories" / "locale" / "es" / "LC_MESSAGES"
LITERAL = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
CALL = re.compile(rf"\b(?:_|[np]?gettext)\({LITERAL}(?:, {LITERAL})?")


def compiled():
    with (CATALOG / "django.mo").open("rb") as file:
        return gettext.GNUTranslations(file)._catalog


def keys_in(source):
    for node in ast.walk(ast.parse(source)):
        name = getattr(getattr(node, "func", None), "id", "").removesuffix("_lazy")
        if name in ("_", "gettext"):
            yield node.args[0].value
        elif name == "pgettext":
            yield f"{node.args[0].value}\x04{node.args[1].value}"
        elif name == "ngettext":
            yield from ((node.args[0].value, form) for form in (0, 1))


def marked():
    for folder in ("memories", "sync"):
        for path in (ROOT / folder).rglob("*.py"):
            if "gettext" in (source := path.read_text(encoding="utf-8")):
                yield from keys_in(source)
    for folder in ("admin", "registration"):
        for path in (ROOT / "templates" / folder).rglob("*.html"):
            for call in CALL.findall(templatize(path.read_text(encoding="utf-8"))):
                yield from keys_in(call + ")")


def test_no_string_lacks_spanish():
    spanish, wanted = compiled(), set(marked())

    assert {"Review queue", "Nothing matches", ("%(total)s result", 1)} <= wanted
    assert [key for key in wanted if not spanish.get(key)] == []
    for key in wanted:
        english = key if isinstance(key, str) else key[0]
        fields = [sorted(re.findall(r"%\(\w+\)\w", text)) for text in (english, spanish[key])]
        assert fields[0] == fields[1]


def test_the_compiled_catalog_is_that_of_its_source():
    source = (CATALOG / "django.po").read_text(encoding="utf-8").replace('"\n"', "")
    written = re.findall(r'^msgstr(?:\[\d\])? (".*")$', source, re.MULTILINE)[1:]

    texts = [text for key, text in compiled().items() if key]
    assert sorted(map(ast.literal_eval, written)) == sorted(texts)


def test_the_language_follows_the_browser_until_one_is_chosen(sandbox, reviewer):
    memory = sandbox.save("Pool")
    reviewer.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "es-MX,es;q=0.9"

    assert "1 memoria aprobada" in reviewer.decide("approved", memory).text
    assert "dentro del repositorio" in reviewer.edit(memory, files="../x", revision=2).text
    assert "Review queue" in reviewer.post("/admin/language/", language="en", next=QUEUE).text
    assert "New memory" in reviewer.get(LIST).text
