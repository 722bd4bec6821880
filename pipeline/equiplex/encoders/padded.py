"""Models as transformers runs them: any architecture, and the head that guesses hidden pieces."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from equiplex.encoders.loading import quiet_transformers
from equiplex.encoders.old_format import is_old_format
from equiplex.encoders.tensor_files import read_weights, weight_files
from equiplex.errors import InputError


def load_whole(folder: Path, dtype: torch.dtype, *, with_head: bool) -> tuple[Any, Any]:
    """The part of the model that reads text, and the whole if it can guess hidden pieces."""
    from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM

    kind: Any = AutoModelForMaskedLM if with_head else AutoModel
    load = partial(kind.from_pretrained, folder)
    with quiet_transformers():
        if any(map(is_old_format, weight_files(folder))):  # transformers cannot read that safely
            config = AutoConfig.from_pretrained(folder)
            with torch.device("meta"):
                kind = type(kind.from_config(config))
            load = partial(
                kind.from_pretrained, None, config=config, state_dict=read_weights(folder)
            )
        whole, report = load(dtype=dtype, output_loading_info=True)
    whole.requires_grad_(False).eval()
    model = whole.base_model if with_head else whole
    for part in ("language_model", "text_model"):  # of a model that also reads images
        model = getattr(model, part, model)
    # transformers fills missing weights with random numbers, which would pass for a result.
    used = set(map(id, model.parameters()))
    for name, weight in whole.named_parameters():
        needed = id(weight) in used and not name.startswith(("pooler", "decoder"))
        if needed and name in report["missing_keys"]:
            raise InputError(f"the weights in {folder} do not fit config.json: no {name}")
    return model, whole if with_head and not report["missing_keys"] else None


class Padded:
    """A ``Network`` of any transformers ``model``, in the precision of its weights."""

    def __init__(self, model: Any, device: str) -> None:
        from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

        config = model.config
        self.model = (model.get_encoder() if config.is_encoder_decoder else model).to(device)
        self.padding = getattr(config, "pad_token_id", None) or 0
        self.width = int(config.hidden_size)
        self.longest: int = getattr(config, "max_position_embeddings", 0) - _first_position(model)
        self.is_decoder = (
            config.model_type in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not config.is_encoder_decoder
        )

    def __call__(
        self, ids: Tensor, lengths: Sequence[int], layers: Sequence[int], used: Tensor | slice
    ) -> list[Tensor]:
        mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).to(ids.device)
        padded = torch.full(mask.shape, self.padding, device=ids.device)
        padded[mask] = ids
        output = self.model(input_ids=padded, attention_mask=mask.long(), output_hidden_states=True)
        states = (output.hidden_states[layer][:, : mask.shape[1]] for layer in layers)
        return [state[mask][used].float() for state in states]


def _first_position(model: Any) -> int:
    """RoBERTa's kin number positions from after the padding id."""
    positions = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding = getattr(positions, "padding_idx", None)
    return 0 if padding is None else int(padding) + 1
