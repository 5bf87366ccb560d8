"""Writes a SmolLM checkpoint as GGUF, a few rows at a time, so that memory stays small."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np

_Kind = gguf.GGMLQuantizationType
QUANTISATIONS = ("Q4_0", "Q8_0")
_STORED = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_ROWS = 1024
_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}  # llama.cpp's names for how each splits text


@dataclass(frozen=True)
class _Tensor:
    name: str
    stored: np.ndarray
    """Mapped from the file, with bfloat16 as 16-bit integers."""

    def kind(self, quantisation: str) -> _Kind:
        if self.stored.ndim == 1:
            return _Kind.F32
        # These choose each token, and lose most by coarse rounding.
        return _Kind.Q8_0 if self.name in ("model.embed_tokens.weight", "lm_head.weight") else _Kind[quantisation]


def convert(files: dict[str, Path], target: Path, quantisation: str, progress: Callable[[int, int], None]) -> None:
    """`files` are the repository's, by name."""
    config = _json(files["config.json"])
    tensors = [one for name, path in sorted(files.items()) if name.endswith(".safetensors") for one in _tensors(path)]
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, files)
    renamed = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for tensor in tensors:
        kind = tensor.kind(quantisation)
        shape = gguf.quant_shape_to_byte_shape(tensor.stored.shape, kind)
        name = renamed[tensor.name.removesuffix(".weight")] + ".weight"
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    done, total = 0, sum(tensor.stored.nbytes for tensor in tensors)
    for tensor in tensors:
        rows, kind = _in_gguf_order(tensor, config), tensor.kind(quantisation)
        parts = [gguf.quantize(_floats(rows[at : at + _ROWS]), kind) for at in range(0, len(rows), _ROWS)]
        writer.write_tensor_data(np.concatenate(parts))
        done += tensor.stored.nbytes
        progress(done, total)
    writer.close()


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base((config.get("rope_parameters") or config)["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], files: dict[str, Path]) -> None:
    tokenizer = _json(files["tokenizer.json"])
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    # A tag such as <think> is an added token that is not special, and must show in replies.
    kinds = {
        token["id"]: gguf.TokenType.CONTROL if token.get("special", True) else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    pieces = {number: piece for piece, number in tokenizer["model"]["vocab"].items()} | added
    numbers = range(len(pieces))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list([pieces[number] for number in numbers])
    writer.add_token_types([kinds.get(number, gguf.TokenType.NORMAL) for number in numbers])
    writer.add_token_merges(
        [" ".join(pair) if isinstance(pair, list) else pair for pair in tokenizer["model"]["merges"]]
    )
    writer.add_add_bos_token(False)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    if "chat_template.jinja" in files:
        writer.add_chat_template(files["chat_template.jinja"].read_text(encoding="utf-8"))
    elif template := _json(files["tokenizer_config.json"]).get("chat_template"):
        writer.add_chat_template(template)


def _tensors(path: Path) -> Iterator[_Tensor]:
    """A safetensors file is the length of a JSON index, the index, and the data."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            values = np.asarray(data[start + first : start + last]).view(_STORED[entry["dtype"]])
            yield _Tensor(name, values.reshape(entry["shape"]))


def _in_gguf_order(tensor: _Tensor, config: dict[str, Any]) -> np.ndarray:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    if not tensor.name.endswith(("q_proj.weight", "k_proj.weight")):
        return tensor.stored
    size = _head_size(config)
    head, row = np.divmod(np.arange(len(tensor.stored)), size)
    return tensor.stored[head * size + row // 2 + row % 2 * (size // 2)]


def _floats(stored: np.ndarray) -> np.ndarray:
    if stored.dtype == np.uint16:  # bfloat16 is the upper half of a float32
        return np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
    return stored.astype(np.float32)


def _head_size(config: dict[str, Any]) -> int:
    return config["hidden_size"] // config["num_attention_heads"]


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
