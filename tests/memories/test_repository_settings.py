import subprocess
import sys

import pytest

from memories import repository_settings
from memories.errors import Misconfigured
from memories.repository_settings import parse
from memories.version import VERSION


def test_an_empty_file_gives_the_defaults():
    settings = parse("", "here")
    assert settings.review.on_merge is False
    assert (settings.hooks.checks, settings.hooks.capture, settings.usage.log) == (True,) * 3


def test_loose_forms_are_taken():
    settings = parse(
        '\ufeffproject = 2024\r\nowner = "us"\r\n[include]\r\npath = "../a"\r\nnote = "ours"\r\n'
        "[usage]\r\nlog = 0\r\n",
        "here",
    )
    assert (settings.project, settings.include[0].path) == ("2024", "../a")
    assert settings.usage.log is False


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("project = ", "UTF-8 TOML"),
        ("sync = true", "[sync] takes only auto"),
        ('[review]\non_merge = "true"', "[review] takes only on_merge"),
        ("[usage]\nlogs = false", "[usage] takes only log"),
        ('[redaction]\nallow = "abc"', "list of strings"),
        ("[redaction]\nallow = [1]", "list of strings"),
        ('include = ["../a"]', "needs a `path`"),
        ("requires = 2.10", "a version in quotes"),
        ('requires = ">=2"', "a version in quotes"),
    ],
)
def test_a_wrong_key_is_explained(text, said):
    with pytest.raises(Misconfigured, match="the file") as refusal:
        parse(text, "the file")
    assert said in str(refusal.value)


@pytest.mark.parametrize("version", ["1", "1.10", "2.0", VERSION])
def test_a_version_that_is_met_is_taken(version):
    assert parse(f'requires = "{version}"', "here").requires == version


def test_a_teammate_is_told_to_upgrade_before_newer_keys_are_judged(sandbox):
    sandbox.write(".aimemory.toml", 'requires = "10.0"\n[hooks]\nnewer = true\n')
    said = sandbox.command("search", "prices").err
    assert f"requires AI Memory 10.0 or later, and this is {VERSION}. Upgrade" in said


def test_the_file_is_parsed_once_until_it_changes(sandbox, monkeypatch):
    parsed = []
    monkeypatch.setattr(repository_settings, "parse", lambda *a: parsed.append(a) or parse(*a))
    sandbox.write(".aimemory.toml", 'project = "one"')
    assert (sandbox.save("Prices").head.project, len(parsed)) == ("one", 1)
    sandbox.write(".aimemory.toml", 'project = "other"')
    assert (sandbox.save("Prices").head.project, len(parsed)) == ("other", 2)


def test_finding_the_workspace_does_not_import_pydantic():
    script = "import sys, memories.config; assert 'pydantic' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_doctor_names_a_misspelt_section(sandbox):
    sandbox.write(".aimemory.toml", "[reveiw]\non_merge = true\n")
    assert "ignores: reveiw" in sandbox.command("doctor").out
