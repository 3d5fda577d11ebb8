"""Builds an untrained metric from a pretrained encoder on the Hugging Face hub."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from huggingface_hub import snapshot_download
from torch import Tensor

from deepbleu.models.aligned import AlignedModel
from deepbleu.models.anchor import Anchor
from deepbleu.models.joint import JointModel
from deepbleu.models.table import TABLE_FILE, TOKENIZER_FILE, TokenTable
from deepbleu.paths import user_path
from deepbleu.training.outliers import outliers_of
from deepbleu.training.recipe import Network

_VOCABULARY_FILE = "sentencepiece.bpe.model"
_BASE_FILES = ["config.json", "model.safetensors", _VOCABULARY_FILE]
# The Lloyd-Max levels: the 16 that round a standard normal variable with the least squared error.
_POSITIVE_LEVELS = torch.tensor([0.128, 0.388, 0.657, 0.942, 1.256, 1.618, 2.069, 2.733])
_LAYER_NAMES = {
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


def from_pretrained(network: Network) -> AlignedModel | JointModel:
    folder = user_path(network.base)
    if not folder.is_dir():
        folder = Path(snapshot_download(network.base, revision=network.revision, allow_patterns=_BASE_FILES))
    for name in _BASE_FILES:
        if not (folder / name).is_file():
            raise ValueError(f"{network.base} has no {name}; a base model needs XLM-R's kind of vocabulary")
    base = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    if base["model_type"] not in ("bert", "xlm-roberta") or base["hidden_act"] != "gelu":
        raise ValueError(f"{network.base} is a {base['model_type']} model; a base must be BERT or XLM-R")
    if network.layers > base["num_hidden_layers"]:
        raise ValueError(f"{network.base} has {base['num_hidden_layers']} layers, not {network.layers}")
    weights = {
        name.removeprefix("roberta.").removeprefix("bert."): tensor.float()
        for name, tensor in safetensors.torch.load_file(folder / "model.safetensors").items()
    }

    vocabulary, kept_rows = _pruned((folder / _VOCABULARY_FILE).read_bytes(), network.pieces)
    table = _compressed(weights["embeddings.word_embeddings.weight"][kept_rows])
    # XLM-R counts positions from 2. One segment type is ever used, so it joins the positions.
    positions = weights["embeddings.position_embeddings.weight"][0 if base["model_type"] == "bert" else 2 :]
    positions = positions + weights["embeddings.token_type_embeddings.weight"][0]
    encoder: dict[str, Any] = {
        "layers": network.layers,
        "heads": base["num_attention_heads"],
        "inner_width": base["intermediate_size"],
        "positions": len(positions),
    }
    assets = {TOKENIZER_FILE: vocabulary, TABLE_FILE: table}
    encoder_weights = _encoder_weights(weights, network.layers) | {"positions": positions}
    if network.layers and (outliers := outliers_of(encoder, encoder_weights, TokenTable(assets))):
        encoder["outliers"] = outliers
    model = (
        JointModel({"encoder": encoder}, assets)
        if network.joint
        else _aligned(network, encoder, len(kept_rows), assets)
    )
    if model.encoder is not None:
        model.encoder.load_state_dict(encoder_weights)
    return model


def _aligned(
    network: Network, encoder: dict[str, Any], pieces: int, assets: dict[str, bytes]
) -> AlignedModel:
    config: dict[str, Any] = {
        "encoder": encoder if network.layers else None,
        "key_width": network.key_width,
        "value_width": network.value_width,
        "head_width": network.head_width,
        "dropout": network.dropout,
        "estimates": network.estimates,
        "by_sentence": network.by_sentence,
        "language_cost": network.language_cost,
    }
    anchor = Anchor(
        network.anchor_similarity, network.anchor_characters, network.anchor_digits, network.anchor_mismatch
    )
    if any(anchor):
        config["anchor"] = anchor._asdict()
    if network.usage_from:
        config["usage"] = {"pieces": min(network.usage_pieces, pieces), "width": network.usage_width}
    model = AlignedModel(config, assets)
    # Keys start as a rotation, which keeps the similarities that the base model learned.
    torch.nn.init.orthogonal_(model.to_keys.weight)
    torch.nn.init.zeros_(model.to_keys.bias)
    return model


def _pruned(vocabulary: bytes, pieces: int) -> tuple[bytes, list[int]]:
    """The vocabulary cut to its likeliest pieces, and their rows in the base model's table.

    Every single character stays, so that any text which the base model could spell still can be.
    """
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    proto = ModelProto.FromString(vocabulary)
    everything = list(proto.pieces)
    priority = [
        np.inf if piece.type != piece.NORMAL or len(piece.piece) == 1 else piece.score for piece in everything
    ]
    kept = sorted(np.argsort(np.negative(priority), kind="stable")[:pieces].tolist())
    proto.ClearField("pieces")
    proto.pieces.extend(everything[index] for index in kept)
    # SentencePiece starts with <unk>, <s>, </s>; the table starts with <s>, <pad>, </s>, <unk>.
    rows = [{0: 3, 1: 0, 2: 2}.get(index, index + 1) for index in kept]
    return proto.SerializeToString(), rows


def _compressed(table: Tensor) -> bytes:
    """The table in the format of `TokenTable`."""
    # Summed in double precision, the statistics round to the same table on any processor.
    mean = table.double().mean(0).float()
    centred = table - mean
    scales = centred.double().square().mean(1).sqrt().float().clamp(min=1e-12)
    levels = torch.cat([-_POSITIVE_LEVELS.flip(0), _POSITIVE_LEVELS])
    codes = torch.bucketize(centred / scales[:, None], (levels[1:] + levels[:-1]) / 2).to(torch.uint8)
    packed = codes[:, 0::2] | codes[:, 1::2] << 4
    return safetensors.torch.save({"codes": packed, "scales": scales, "mean": mean, "levels": levels})


def _encoder_weights(weights: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    renamed = {}
    for part in ("weight", "bias"):
        renamed[f"norm.{part}"] = weights[f"embeddings.LayerNorm.{part}"]
        for layer in range(layers):
            theirs = f"encoder.layer.{layer}"
            renamed[f"layers.{layer}.query_key_value.{part}"] = torch.cat(
                [weights[f"{theirs}.attention.self.{role}.{part}"] for role in ("query", "key", "value")]
            )
            for ours, name in _LAYER_NAMES.items():
                renamed[f"layers.{layer}.{ours}.{part}"] = weights[f"{theirs}.{name}.{part}"]
    return renamed
