"""Sentence embeddings from an ONNX model, mean-pooled. Needs the `semantic` extra."""

import zlib
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from analysis.errors import PagekinError
from ranking.index.arrays import Array

_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_TOKENIZER = "tokenizer.json"
#: The 8-bit model is a quarter of the size and faster.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_MOST_CHARACTERS = 10 * _MOST_TOKENS


def is_installed() -> bool:
    return all(map(find_spec, _LIBRARIES))


class Embedder:
    """A model from a folder, or by its name on Hugging Face."""

    def __init__(self, model: str) -> None:
        if not is_installed():
            raise PagekinError(
                "The hybrid ranker needs an extra: install it with `pip install 'pagekin[semantic]'`."
            )
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer_file, weights = model_files(model)
        try:
            tokenizer = Tokenizer.from_file(str(tokenizer_file))
            tokenizer.truncation, tokenizer.padding = Truncation(_MOST_TOKENS), None
            self._tokenizer = tokenizer.compile()
            settings = onnxruntime.SessionOptions()
            # Threads that wait by spinning take several times as long on a busy machine.
            settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._session = onnxruntime.InferenceSession(
                weights, settings, providers=["CPUExecutionProvider"]
            )
            self.dimensions = len(self.embed("a trial"))
        except Exception as error:  # both libraries raise bare Exceptions
            reason = str(error).partition("\n")[0]
            raise PagekinError(
                f"{model} is no usable embedding model ({reason}): give another --model."
            ) from error
        #: Differs between models, whatever they are called.
        self.fingerprint = zlib.crc32(weights.read_bytes())

    def embed(self, text: str) -> Array:
        """A unit vector for the start of the text. Alone, a text needs no padding."""
        ids = np.array(
            [self._tokenizer.encode(text[:_MOST_CHARACTERS].encode(errors="replace").decode()).ids], np.int64
        )
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [output, *_] = self._session.run(
            None, {item.name: known[item.name] for item in self._session.get_inputs()}
        )
        vector: Array = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return vector / max(float(np.linalg.norm(vector)), 1e-9)


def model_files(model: str) -> tuple[Path, Path]:
    """The tokenizer and the weights."""
    folder = Path(model).expanduser()
    return _in_folder(folder) if folder.exists() else _from_hub(model)


def _in_folder(folder: Path) -> tuple[Path, Path]:
    weights = [folder / name for name in _WEIGHTS if (folder / name).is_file()]
    if not (weights and (folder / _TOKENIZER).is_file()):
        raise PagekinError(
            f"{folder} is not a model's folder: give one that holds {_TOKENIZER} and model.onnx."
        )
    return folder / _TOKENIZER, weights[0]


def _from_hub(name: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import (
        EntryNotFoundError,
        HFValidationError,
        RemoteEntryNotFoundError,
        RepositoryNotFoundError,
    )

    failure: Exception | None = None
    for cached in (True, False):  # a model that is already here costs no request
        for weights in _WEIGHTS:
            try:
                files = [
                    hf_hub_download(name, file, local_files_only=cached) for file in (_TOKENIZER, weights)
                ]
                return Path(files[0]), Path(files[1])
            except (EntryNotFoundError, RepositoryNotFoundError, HFValidationError) as error:
                failure = error
                if not cached and not isinstance(error, RemoteEntryNotFoundError):
                    break
            except Exception as error:  # each of its transports has errors of its own
                reason = (
                    getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
                )
                raise PagekinError(
                    f"The download of {name} stopped ({reason}): run the command again, or give --model a folder."
                ) from error
    raise PagekinError(
        f"{name} is not a folder, and no ONNX model of that name could be fetched from Hugging Face: "
        "check the name and the connection, or give --model a folder."
    ) from failure
