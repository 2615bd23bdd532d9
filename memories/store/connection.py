"""Reaching LanceDB, on a disk or on S3, and putting its failures into words."""

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

from typing_extensions import override

from memories.config import StoreConfig
from memories.errors import AIMemoryError, Unavailable
from memories.store import outages
from memories.store.folder import NO_HARD_LINKS, USE_ANOTHER_DISK, lacks_hard_links

_LOCAL_OPTIONS = {"local_fsync": "true"}  # Off by default, and ignored if given to `connect`.
_S3_OPTIONS = {
    "connect_timeout": "5s",
    "timeout": "20s",
    "client_max_retries": "2",  # Lance repeats a failed listing several times on top of these.
    "client_retry_timeout": "15",
}
# Uncapped, the caches grow to a gigabyte in a thousand writes. On a disk, a miss costs little.
_LOCAL_CACHE_BYTES, _S3_CACHE_BYTES = 2 << 20, 16 << 20


def _defer_package(name: str) -> None:
    """Run a package's `__init__` only when a name is asked of it. Its submodules import as usual.

    `importlib.util.LazyLoader` would run it as soon as one of them did.
    """
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if spec is None or spec.loader is None:
        return
    package, loader = importlib.util.module_from_spec(spec), spec.loader

    def initialise(attribute: str) -> Any:
        if attribute.startswith("__"):  # Tools that walk `sys.modules` probe for these.
            raise AttributeError(attribute)
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = initialise
    sys.modules[name] = package


os.environ.setdefault("LANCEDB_LOG", "error")  # Its warnings advise calls that users cannot make.
os.environ.setdefault("LANCE_USE_VERSION_HINT", "0")  # It costs each commit two more flushes.
_defer_package("lance_namespace_urllib3_client")  # For its cloud: slow to import.
if sys.version_info < (3, 12):
    # There LanceDB checks each overriding method's bytecode on import. Later Pythons only mark it.
    vars(importlib.import_module("overrides"))["override"] = override
lancedb: Any = importlib.import_module("lancedb")


def storage_options(config: StoreConfig) -> dict[str, str]:
    if not config.on_s3:
        return _LOCAL_OPTIONS
    plain_http = config.s3_endpoint.startswith("http://")
    return _S3_OPTIONS | ({"allow_http": "true"} if plain_http else {})


async def connect(config: StoreConfig) -> Any:
    size = _S3_CACHE_BYTES if config.on_s3 else _LOCAL_CACHE_BYTES
    session = lancedb.Session(index_cache_size_bytes=size, metadata_cache_size_bytes=size)
    return await lancedb.connect_async(
        config.store_uri, session=session, storage_options=storage_options(config)
    )


async def _ask(config: StoreConfig) -> None:
    database = await connect(config)
    with suppress(ValueError):  # That there is no such table is an answer.
        await database.open_table("none")


@contextmanager
def explained(config: StoreConfig, verb: str, *, small: bool = False) -> Iterator[None]:
    watching = outages.watching(config.store_uri, None if small else partial(_ask, config))
    try:
        with watching if config.on_s3 else nullcontext():
            yield
    except AIMemoryError:
        raise
    except Exception as error:  # LanceDB has no exception type of its own.
        raise _explain(error, verb, config) from error


def _explain(error: Exception, verb: str, config: StoreConfig) -> Unavailable:
    cause = re.sub(r",? (location: )?[^\s/]*+/\S+\.rs:\d+:\d+", "", " ".join(str(error).split()))
    if re.search("no space left|not enough space|quota", cause, re.IGNORECASE):
        advice = "The disk is full: free some space and try again."
    elif verb != "read" and not config.on_s3 and lacks_hard_links(config.local_folder):
        advice = f"{NO_HARD_LINKS} {USE_ANOTHER_DISK}"
    elif re.search("permission denied|read-only|access is denied", cause, re.IGNORECASE):
        advice = "Check that you may write there, and try again."
    elif config.on_s3:
        advice = "Check the object storage and its AWS_* settings, and try again."
        if verb == "written":
            advice += " The write may have arrived, and repeating a save adds nothing."
        if answer := re.search(r"status: (\d+).*?<Code>(\w+)", cause):
            cause = f"it answered {answer[1]} {answer[2]}."
        elif failure := re.search(r"HttpError \{ kind: (\w+)", cause):
            cause = f"it did not answer ({failure[1]})."
    else:
        advice = "Try again; if it persists, run `aimemory doctor --repair`."
    problem = f"The store at {config.store_uri} could not be {verb}."
    code = "files_missing" if re.search("not found|is missing", cause, re.IGNORECASE) else ""
    return Unavailable(problem, advice=f"{advice} Cause: {cause[:400]}", code=code)
