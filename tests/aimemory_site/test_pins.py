import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from aimemory_site.bootstrap import read_pins

ROOT = Path(__file__).resolve().parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("file_name", "declared"),
    [
        ("requirements.txt", PYPROJECT["project"]["dependencies"]),
        ("requirements-dev.txt", PYPROJECT["dependency-groups"]["dev"]),
    ],
)
def test_every_declared_dependency_has_a_pin_in_its_range(file_name, declared):
    text = (ROOT / file_name).read_text(encoding="utf-8")

    for requirement in map(Requirement, declared):
        pins = re.findall(rf"(?m)^{requirement.name}==(\S+)", text)  # It may vary by Python.
        assert pins, "Run .ci/pin"
        assert all(pin in requirement.specifier for pin in pins), "Run .ci/pin"


def test_serving_does_not_install_torch_and_testing_does():
    assert "torch" not in read_pins(ROOT / "requirements.txt")
    assert "torch" in read_pins(ROOT / "requirements-dev.txt")


@pytest.mark.parametrize("file_name", ["requirements.txt", "requirements-dev.txt"])
def test_pins_are_exact_and_name_no_registry(file_name):
    for line in (ROOT / file_name).read_text(encoding="utf-8").splitlines():
        assert re.fullmatch(r"#.*|-r requirements\.txt|[a-z0-9-]+==[\w.]+( ; [^/]+)?", line)
