"""Getting a model, or the reason why there is none. No test here uses the network."""

import shutil
import subprocess
import sys
import threading

import pytest

from memories.embedding import files, provider
from memories.embedding.base import DEFAULT_MODEL, ModelDamaged, ModelMissing
from memories.embedding.provider import ModelProvider
from memories.errors import Unavailable
from tests.fakes import WordEmbedder
from tests.sandbox import MANAGE


class Hub:
    """Stands in for the download and for the files that it leaves."""

    def __init__(self, monkeypatch):
        self.fault = ModelMissing("missing")
        self.reachable, self.mends = True, True
        self.fetches = []
        self.may_finish = threading.Event()
        self.may_finish.set()
        monkeypatch.setattr(files, "fetch", self.fetch)
        monkeypatch.setattr(provider, "load_embedder", self.load)

    def fetch(self, model, *, light, afresh, progress):
        self.fetches.append(afresh)
        assert self.may_finish.wait(30)
        if not self.reachable:
            raise Unavailable("It could not be\ndownloaded.")
        if self.mends and (afresh or not isinstance(self.fault, ModelDamaged)):
            self.fault = None

    def load(self, model, backend):
        if self.fault:
            raise self.fault
        return WordEmbedder()


@pytest.fixture
def hub(monkeypatch):
    return Hub(monkeypatch)


def models(model=DEFAULT_MODEL, enabled=True):
    return ModelProvider(model, "", enabled)


def test_switched_off_it_neither_loads_nor_fetches(hub):
    off = models(enabled=False)
    off.download(progress=False)
    assert off.get(wait_for_download=True) is None
    assert hub.fetches == []
    assert "USE_VECTOR_SEARCH" in off.notice


def test_a_download_is_waited_for_only_on_request(hub):
    hub.may_finish.clear()
    coming, told = models(), threading.Event()
    coming.start(on_ready=told.set)
    assert coming.get() is None
    assert "downloading" in coming.notice
    hub.may_finish.set()
    assert coming.get(wait_for_download=True) is coming.ready() is not None
    assert told.wait(30)
    assert (coming.notice, hub.fetches) == ("", [False])


def test_a_failure_is_one_line_and_is_retried_only_after_a_pause(hub, monkeypatch):
    hub.reachable = False
    patient = models()
    assert patient.get(wait_for_download=True) is patient.get(wait_for_download=True) is None
    assert (patient.notice, len(hub.fetches)) == ("It could not be downloaded.", 1)

    monkeypatch.setattr(provider, "RETRY_SECONDS", 0)
    eager = models()
    assert eager.get(wait_for_download=True) is None
    hub.reachable = True
    assert eager.get(wait_for_download=True)


def test_damaged_files_are_fetched_afresh(hub):
    hub.fault = ModelDamaged("damaged")
    assert models().get(wait_for_download=True)
    assert hub.fetches == [False, True]


def test_a_model_that_never_loads_is_not_downloaded_over_and_over(hub, monkeypatch):
    monkeypatch.setattr(provider, "RETRY_SECONDS", 0)
    hub.fault, hub.mends = ModelDamaged("damaged"), False
    hopeless = models()
    for _ in range(3):
        assert hopeless.get(wait_for_download=True) is None
    assert hub.fetches.count(True) == 1


def test_a_crash_while_loading_releases_those_who_wait(hub):
    hub.fault = ZeroDivisionError()
    crashed = models()
    assert crashed.get() is None
    assert "ZeroDivisionError" in crashed.notice


def test_a_missing_folder_or_package_is_named_and_nothing_is_fetched(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "fetch", None)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    for model, advice in ((str(tmp_path / "gone"), "folder"), ("some/model", "Install")):
        lacking = models(model)
        assert lacking.get(wait_for_download=True) is None
        assert advice in lacking.notice


def test_a_folder_gets_another_name_when_its_weights_change(tmp_path):
    names = set()
    for weights in (b"one", b"other"):
        (tmp_path / files.WEIGHTS).write_bytes(weights)
        names.add(files.space_name(str(tmp_path)))
    assert len(names) == 2


def test_damage_to_the_default_model_is_noticed(tmp_path, monkeypatch):
    assert models().get(wait_for_download=True)
    good = files.folder_of(DEFAULT_MODEL)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    copy = files.folder_of(DEFAULT_MODEL)
    copy.mkdir(parents=True)
    shutil.copy(good / files.VOCABULARY, copy)
    with pytest.raises(ModelMissing, match="not on this machine"):
        provider.load_embedder(DEFAULT_MODEL, "")
    with (good / files.WEIGHTS).open("rb") as source:
        beginning = source.read(1 << 20)
    for size in (0, len(beginning), files.DEFAULT_WEIGHTS_SIZE):  # The last ends in zeros.
        with (copy / files.WEIGHTS).open("wb") as damaged:
            damaged.write(beginning)
            damaged.truncate(size)
        with pytest.raises(ModelDamaged):
            provider.load_embedder(DEFAULT_MODEL, "")


_EXIT_WHILE_LOADING = """
import sys, threading, time
import memories.index.indexer
from memories.embedding.provider import ModelProvider
from memories.embedding.base import DEFAULT_MODEL
assert "numpy" not in sys.modules
import sentencepiece

entered, native = threading.Event(), sentencepiece.SentencePieceProcessor
sentencepiece.SentencePieceProcessor = lambda **given: entered.set() or native(**given)

class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(1)

sentencepiece.slow_exit = SlowExit()
ModelProvider(DEFAULT_MODEL, "", True).start()
assert entered.wait(60)
time.sleep(0.05)
assert not {"torch", "huggingface_hub"} & set(sys.modules)
"""


def test_loading_is_light_and_quiet_and_a_process_may_exit_in_the_middle():
    models().download(progress=False)
    done = subprocess.run(
        [sys.executable, "-c", _EXIT_WHILE_LOADING],
        cwd=MANAGE.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=120,
        check=False,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
