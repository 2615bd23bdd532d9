"""Choose the runtime for a model, and load it from disk. Never uses the network."""

import atexit
import importlib.util
import threading

from memories.embedding import files
from memories.embedding.base import SENTENCE_TRANSFORMERS, Embedder, ModelDamaged, ModelMissing
from memories.errors import Unavailable

# A process that exits while another thread is inside a runtime's native loader is aborted.
_in_native_loader = threading.Lock()
atexit.register(_in_native_loader.acquire, timeout=10)


def runs_light(model: str, backend: str) -> bool:
    return backend != SENTENCE_TRANSFORMERS and files.is_default(model)


def load_embedder(model: str, backend: str) -> Embedder:
    """Raises ModelMissing when a download would help, and Unavailable when it would not."""
    light = runs_light(model, backend)
    local = files.is_folder(model)
    present = files.is_present(model, light=light)
    if local and not present:
        raise Unavailable(
            "The folder that AIMEMORY_EMBEDDING_MODEL names holds no complete "
            "sentence-transformers model. Correct the setting, or unset it."
        )
    if not light and importlib.util.find_spec("sentence_transformers") is None:
        raise Unavailable(
            "These embedding settings need the sentence-transformers package. Install it in the "
            "server's environment, or unset AIMEMORY_EMBEDDING_MODEL and AIMEMORY_EMBEDDER."
        )
    if not present:
        raise ModelMissing(f"The embedding model {model} is not on this machine yet.")
    try:
        return _load(model, light=light)
    except (ImportError, MemoryError) as error:
        raise Unavailable(
            f"The embedding runtime cannot start ({error!r}). Free some memory, or reinstall. "
            "On Windows it needs the Microsoft Visual C++ Redistributable."
        ) from error
    except Exception as error:  # Each file format's reader has errors of its own.
        raise (Unavailable if local else ModelDamaged)(
            f"The files of the embedding model are damaged or unsupported "
            f"({type(error).__name__}). Replace them, or change AIMEMORY_EMBEDDING_MODEL."
        ) from error


def _load(model: str, *, light: bool) -> Embedder:
    # The runtimes are slow to import, and torch is optional.
    folder = files.folder_of(model)
    if light:
        from memories.embedding.vocabulary import Vocabulary

        # It comes first because it frees the interpreter, for the imports of a starting server.
        with _in_native_loader:
            vocabulary = Vocabulary(folder / files.VOCABULARY)
        from memories.embedding.light import LightEmbedder

        with _in_native_loader:
            return LightEmbedder(folder, vocabulary)
    from memories.embedding.transformer import TransformerEmbedder

    with _in_native_loader:
        return TransformerEmbedder(folder, name=files.space_name(model))
