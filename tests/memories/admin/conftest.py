import pytest
from django.utils import translation

from tests.memories.admin.desk import Person


@pytest.fixture(autouse=True)
def _quick_passwords(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture(autouse=True)
def _no_language_outlives_its_test():
    yield
    translation.deactivate()


@pytest.fixture
def reviewer(sandbox):
    return Person("tech-lead", "reviewers")


@pytest.fixture
def writer(sandbox):
    return Person("developer", "writers")


@pytest.fixture
def owner(sandbox):
    """The first administrator."""
    return Person("owner", superuser=True)
