"""Optional libraries, and the command that installs each."""

from collections.abc import Iterator
from contextlib import contextmanager

_EXTRAS = {
    "train": "torch safetensors tensorboard tqdm tomli_w filelock",
    "render": "PIL pygame resvg_py font_roboto",
    "export": "onnx onnxscript onnxruntime",
    "data": "pyarrow",
    "web": "starlette uvicorn anyio",
    "sb3": "stable_baselines3 sb3_contrib",
    "torchrl": "torchrl tensordict",
    "tianshou": "tianshou",
    "openspiel": "pyspiel open_spiel",
    "openai": "openai",
    "rllib": "ray",
    "benchmarl": "benchmarl",
}


class MissingLibraryError(ModuleNotFoundError):
    """An optional library is not installed. The message says how to install it."""


@contextmanager
def explain_missing_library() -> Iterator[None]:
    """Turn the failed import of an optional library into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        for extra, libraries in _EXTRAS.items():
            if library in libraries.split():
                raise MissingLibraryError(
                    f"this needs {library}, which comes with the extra [{extra}]: "
                    f'in a clone of chinchon-env, run  pip install ".[{extra}]"',
                    name=library,
                ) from None
        raise
