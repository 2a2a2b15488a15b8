"""A pretrained encoder, run as it is: from words to the mean of their pieces' hidden states.

This is the only module that needs PyTorch and `transformers`, and it imports them on first use.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from hw4.corpora.corpus import Column
from hw4.system.arrays import Floats, Ints
from hw4.system.errors import Hw4Error
from hw4.system.threads import parallel

LONGEST_WINDOW = 512
PIECES_PER_BATCH = 1_024  # small batches stay in the processor's cache
TIMEOUT_SECONDS = 5
_FILES = {
    "allow_patterns": ["*.json", "model*.safetensors", "*.txt", "*.model"],
    "ignore_patterns": "*/*",
}


class Network:
    """The layers of an encoder up to two thirds of its depth, where it knows most about syntax."""

    def __init__(self, name: str) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise Hw4Error(
                "an encoder needs PyTorch and transformers; in hw4's checkout, run "
                "`pip install '.[encoder]'`"
            ) from None
        folder, quiet = _folder(name), transformers.utils.logging
        safely = {"trust_remote_code": False, "local_files_only": True}
        verbosity = quiet.get_verbosity()
        quiet.set_verbosity_error()  # it would list the layers that we leave out
        quiet.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(folder, **safely)
            if config.is_encoder_decoder:
                raise ValueError("it has a decoder too")
            self.depth = config.num_hidden_layers = -(-2 * config.num_hidden_layers // 3)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, add_prefix_space=True, split_special_tokens=True, **safely
            )
            model, loading = transformers.AutoModel.from_pretrained(
                folder,
                config=config,
                use_safetensors=True,
                output_loading_info=True,
                dtype=torch.float32,
                **safely,
            )
            if missing := [key for key in loading["missing_keys"] if "pooler" not in key]:
                raise ValueError(f"its weights lack {min(missing)}")
            if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
                raise ValueError("its tokenizer has no vocabulary")
        except Exception as error:  # each library has its own, for a file that is cut or foreign
            cause = str(error).partition("\n")[0]
            raise Hw4Error(f"the encoder {name} cannot be used: {cause}") from None
        finally:
            quiet.set_verbosity(verbosity)
        used = [p.detach().numpy() for key, p in model.named_parameters() if "pooler" not in key]
        self.size = sum(weights.size for weights in used)
        digests = parallel(lambda weights: hashlib.sha256(weights.data).digest(), used)
        self.digest = hashlib.sha256(b"".join(sorted(digests))).hexdigest()

        # A processor that has 16-bit arithmetic is far faster with it.
        abilities: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
        halved = abilities.get("avx512_bf16") or abilities.get("amx_bf16")
        gpu = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
        self._model = model.to(gpu or (torch.bfloat16 if halved else torch.float32)).eval()
        marked = self._tokenizer("a", return_special_tokens_mask=True)
        inside = np.flatnonzero(np.equal(marked["special_tokens_mask"], 0))
        ids = marked["input_ids"]
        self._opening, self._closing = ids[: inside[0]], ids[inside[-1] + 1 :]
        # RoBERTa's positions begin at 2.
        positions = getattr(config, "max_position_embeddings", LONGEST_WINDOW + 2) - 2
        self._window = min(LONGEST_WINDOW, positions) - len(self._opening + self._closing)

    def states(self, words: Column, offsets: Ints, layers: Sequence[Sequence[int]]) -> Floats:
        """For each word, the mean of each group of layers, end to end. No pieces give NaN."""
        import torch

        split = self._tokenizer(
            [[word] for word in words.values],
            is_split_into_words=True,
            add_special_tokens=False,
            verbose=False,
        )["input_ids"]
        counts = np.array([len(own) for own in split])[words.ids]
        pieces = np.fromiter(chain.from_iterable(split[word] for word in words.ids.tolist()), int)
        owners, bounds = (
            np.arange(len(words)).repeat(counts),
            np.append(0, counts.cumsum())[offsets],
        )
        sums = torch.zeros(len(words), len(layers) * self._model.config.hidden_size)

        def run(windows: list[tuple[int, ...]]) -> tuple[Any, Any]:
            torch.set_num_threads(1)  # batches side by side use the cores better
            rows = [[*self._opening, *pieces[a:b], *self._closing] for a, _, _, b in windows]
            mask = torch.arange(len(rows[-1])) < torch.tensor([len(row) for row in rows])[:, None]
            ids = torch.full(mask.shape, self._tokenizer.pad_token_id or 0)
            ids[mask] = torch.tensor([*chain.from_iterable(rows)])
            kept = np.concatenate([np.arange(start, end) for _, start, end, _ in windows])
            shifts = [n * mask.shape[1] + len(self._opening) - w[0] for n, w in enumerate(windows)]
            cells = kept + np.repeat(shifts, [end - start for _, start, end, _ in windows])
            with torch.inference_mode():
                given = ids.to(self._model.device), mask.to(self._model.device)
                hidden = self._model(
                    given[0], attention_mask=given[1], output_hidden_states=True
                ).hidden_states
                means = [
                    sum(hidden[n].flatten(0, 1)[cells].float() for n in group) / len(group)
                    for group in layers
                ]
                return torch.from_numpy(owners[kept]), torch.cat(means, 1).cpu()

        threads, batches = torch.get_num_threads(), _batches(bounds.tolist(), self._window)
        # A few at a time, so that memory does not grow with the pieces. A GPU takes one.
        at_once = 32 if self._model.device.type == "cpu" else 1
        for start in range(0, len(batches), at_once):
            for rows, found in parallel(run, batches[start : start + at_once]):
                sums.index_add_(0, rows, found)
        torch.set_num_threads(threads)
        means: Floats = sums.div_(torch.from_numpy(counts)[:, None]).numpy()
        return means


def _batches(bounds: list[int], width: int) -> list[list[tuple[int, ...]]]:
    """Windows on the sentences' pieces, from short to long, so that a batch needs little padding.

    A window reads from its first number to its last, and gives the states between the other two.
    Those of a long sentence overlap, so that every piece has some of its context on both sides.
    """
    windows = []
    for first, end in pairwise(bounds):
        margin = width // 8 if end - first > width else 0
        for start in range(first, end, width - 2 * margin):
            stop = min(start + width - 2 * margin, end)
            windows.append((max(first, start - margin), start, stop, min(end, stop + margin)))
    batches: list[list[tuple[int, ...]]] = []
    for window in sorted(windows, key=lambda window: window[-1] - window[0]):
        if not batches or (len(batches[-1]) + 1) * (window[-1] - window[0] + 2) > PIECES_PER_BATCH:
            batches.append([])
        batches[-1].append(window)
    return batches


def _folder(name: str) -> str:
    """The folder itself, or that of a model from the hub, which is fetched only once."""
    import huggingface_hub as hub

    if Path(name).is_dir():
        return name
    if Path(name).is_absolute() or name.startswith("."):
        raise Hw4Error(f"there is no folder {name}; if the encoder has moved, name its new folder")
    with suppress(OSError, ValueError):
        folder: str = hub.snapshot_download(name, local_files_only=True, **_FILES)
        if any(Path(folder).glob("*.safetensors")):
            return folder
    try:
        hub.model_info(
            name, timeout=TIMEOUT_SECONDS
        )  # with no network, a download would go on trying
        return str(hub.snapshot_download(name, **_FILES))
    except (hub.errors.HfHubHTTPError, hub.errors.HFValidationError) as error:
        problem = (
            f"is no folder, and the Hugging Face hub will not give it ({type(error).__name__})"
        )
    except Exception as error:  # the hub's HTTP library has its own
        problem = f"must be fetched, and huggingface.co does not answer ({type(error).__name__})"
    raise Hw4Error(f"the encoder {name} {problem}")


def opened(name: str) -> Network:
    """The network, which is loaded again only if a folder's files have changed."""
    files = sorted(filter(Path.exists, Path(name).glob("*"))) if Path(name).is_dir() else []
    return _opened(name, tuple((s.st_size, s.st_mtime_ns) for s in map(Path.stat, files)))


@lru_cache(1)
def _opened(name: str, _stamps: object) -> Network:
    return Network(name)
