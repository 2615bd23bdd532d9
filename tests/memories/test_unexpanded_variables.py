"""A path setting in which the editor or the shell left a variable."""

import re

import pytest

from memories.config import Config
from memories.errors import Misconfigured

SETTINGS = ("AIMEMORY_WORKSPACE", "LANCEDB_STORAGE_PATH", "MEMORY_PATH", "AIMEMORY_EMBEDDING_MODEL")
VARIABLES = (
    "${workspaceFolder}", "${env:HOME}", "$HOME", "%USERPROFILE%", "$env:APPDATA", "{env:HOME}",
    "$PROJECT_DIR$", "$(pwd)",
)  # fmt: skip


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("variable", VARIABLES)
def test_it_is_refused_by_name_and_no_folder_is_made(tmp_path, setting, variable):
    with pytest.raises(Misconfigured, match=re.escape(f"{setting} holds {variable},")):
        Config.from_environment({setting: f"{variable}/memory"}, tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("setting", "url"),
    [("LANCEDB_STORAGE_PATH", "s3://${WHERE}/memory"), ("DATABASE_URL", "sqlite:///${WHERE}/db")],
)
def test_it_is_refused_in_a_url(tmp_path, setting, url):
    with pytest.raises(Misconfigured, match="WHERE"):
        Config.from_environment({setting: url}, tmp_path)


@pytest.mark.parametrize("folder", ["wsl$/memory", "us$d", "100%/50%", "a%C3%B1o", "{draft}"])
def test_a_dollar_or_a_percent_sign_alone_is_no_variable(tmp_path, folder):
    config = Config.from_environment({"MEMORY_PATH": folder}, tmp_path)
    assert config.memory_path == (tmp_path / folder).resolve()


def test_a_store_that_is_already_in_such_a_folder_still_opens(tmp_path, caplog):
    (store := tmp_path / "${workspaceFolder}" / ".memoria").mkdir(parents=True)
    settings = {"LANCEDB_STORAGE_PATH": "${workspaceFolder}/.memoria"}
    assert Config.from_environment(settings, tmp_path).local_folder == store.resolve()
    assert "nothing expanded" in caplog.text
