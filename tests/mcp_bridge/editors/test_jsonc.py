import json
import random

import pytest

from mcp_bridge.editors import jsonc

PATH = ("servers", "aimemory")
ENTRY = {"command": "C:\\tools\\aimemory.exe", "args": ["mcp_serve"]}


def is_subsequence(short, long):
    remaining = iter(long)
    return all(character in remaining for character in short)


def test_an_entry_goes_in_below_the_comments_with_the_files_own_indent():
    text = '{\n\t"servers": {\n\t\t"db": {"url": "http://x/*y*/"} // ours\n\t}\n}\n'
    assert jsonc.put(text, PATH, {"command": "a"}) == (
        '{\n\t"servers": {\n\t\t"db": {"url": "http://x/*y*/"}, // ours\n'
        '\t\t"aimemory": {\n\t\t\t"command": "a"\n\t\t}\n\t}\n}\n'
    )


@pytest.mark.parametrize("text", ["", "\n", "// nothing yet", "{}", '{"servers":{/* } */}}'])
def test_an_empty_file_gains_the_entry(text):
    changed = jsonc.put(text, PATH, ENTRY)
    assert jsonc.loads(changed) == {"servers": {"aimemory": ENTRY}}
    assert is_subsequence(text.strip(), changed)


def test_whatever_the_layout_nothing_else_changes():
    rng = random.Random(5)
    gaps = ["", " ", "\n  ", ' /* "a": { , */ ', " // } ] ,\n"]
    for _ in range(200):
        tokens = ["{", '"a"', ":", "[", "1", ",", '"C:\\\\x//"', rng.choice(["", ","]), "]", ","]
        tokens += ['"servers"', ":", "{", '"db"', ":", "null", rng.choice(["", ","]), "}", "}"]
        text = "".join(token + rng.choice(gaps) for token in tokens)
        changed = jsonc.put(jsonc.put(text, PATH, ENTRY), ("a", 2), {"b": True})
        assert jsonc.loads(changed) == {
            "a": [1, "C:\\x//", {"b": True}],
            "servers": {"db": None, "aimemory": ENTRY},
        }
        assert "".join(text.split()).count("/") == changed.count("/")
        assert is_subsequence("".join(text.split()), changed)
        assert jsonc.put(changed, PATH, ENTRY) == changed


def test_strict_json_stays_strict():
    changed = jsonc.put('{"servers": {"db": {}}}', PATH, ENTRY)
    assert json.loads(changed) == {"servers": {"db": {}, "aimemory": ENTRY}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3"),
        ('{"servers": {', "line 1"),
        ("{} {}", "end of the file"),
        ("{} /* open", "end of the file"),
        ("{'a': 1}", "double quotes"),
        ('{"a": "C:\\x"}', "a value"),
        ("[]", "top level is not an object"),
        ('{"servers": []}', "`servers` is not an object"),
        ("[" * 500, "too deeply"),
    ],
    ids=lambda value: value[:16],
)
def test_what_is_not_jsonc_is_refused(text, cause):
    with pytest.raises(jsonc.Unreadable, match=cause):
        jsonc.put(text, PATH, ENTRY)
