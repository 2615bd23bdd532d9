"""The light embedder's runtime: its graph, its imports, its threads and its silence."""

import os
import subprocess
import sys

import pytest
from onnx import ModelProto

from memories.embedding import files, graph
from memories.embedding.base import DEFAULT_MODEL
from memories.embedding.provider import ModelProvider
from tests.sandbox import MANAGE

_EMBED_THEN_REST = """
import os, sys, time
from memories.embedding import provider
from memories.embedding.base import DEFAULT_MODEL

switch_at_import = []

def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        switch_at_import.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
        assert switch_at_import == ["1"]

sys.addaudithook(watch)
provider.load_embedder(DEFAULT_MODEL, "").embed(["Retry failed payments. " * 20])
assert switch_at_import == ["1"]
assert not {"onnx", "google.protobuf", "torch"} & set(sys.modules)
before = time.process_time()
time.sleep(0.3)
assert time.process_time() - before < 0.02, "threads are spinning"
"""


@pytest.mark.parametrize("quantised", [True, False])
def test_the_shipped_graph_is_the_one_that_its_source_builds(quantised):
    shipped = ModelProto.FromString(files.graph_file(quantised).read_bytes())
    built = ModelProto.FromString(graph.build(quantised))
    assert shipped == built, "Run python -m memories.embedding.graph"


def test_telemetry_is_off_and_nothing_is_written_and_an_idle_process_sleeps(tmp_path):
    assert ModelProvider(DEFAULT_MODEL, "", True).get(wait_for_download=True)
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(tmp_path))
    cache = files.folder_of(DEFAULT_MODEL).parents[2]
    settings = {"HF_HUB_CACHE": str(cache), "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", _EMBED_THEN_REST],
        cwd=MANAGE.parent,
        env=os.environ | homes | settings,
        capture_output=True,
        timeout=120,
        check=False,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert list(tmp_path.iterdir()) == []
