"""Linear layers at the best rate that the device offers."""

from typing import Literal, cast

import torch
from torch import Tensor
from torch.nn import functional

Activation = Literal["none", "tanh"]  # the two forms of GELU, as torch names them

_ONEDNN = torch.ops.mkldnn


def _has_onednn(dtype: torch.dtype) -> bool:
    if not (torch.backends.mkldnn.is_available() and hasattr(_ONEDNN, "_linear_pointwise")):
        return False
    if dtype == torch.float32:
        return torch.backends.cpu.get_cpu_capability() == "AVX512"
    return dtype == torch.bfloat16 and bool(_ONEDNN._is_mkldnn_bf16_supported())


class Linear:
    """``x @ weight.T + bias``, perhaps followed by GELU, with products in ``dtype``.

    With AVX-512, or for bfloat16, the weights are packed once for oneDNN. That can be twice as fast
    as ``functional.linear``. Those operators are private to torch, so their absence is expected.

    Few CPUs multiply in float16, and not all in bfloat16. There it is imitated: all that goes in
    and out is rounded to it, and the sums are in float32, as on a GPU.
    """

    def __init__(
        self,
        weight: Tensor,
        bias: Tensor,
        *,
        dtype: torch.dtype,
        device: str,
        gelu: Activation | None = None,
    ) -> None:
        self.dtype, self.gelu = dtype, gelu
        self.held_in = dtype if device != "cpu" or _has_onednn(dtype) else torch.float32
        self.weight = weight.detach().to(device, dtype).to(self.held_in).contiguous()
        self.bias = bias.detach().to(device, dtype).to(self.held_in)
        self.packed = device == "cpu" and _has_onednn(self.held_in)
        if self.packed:
            self.weight = _ONEDNN._reorder_linear_weight(self.weight, 1024)

    def __call__(self, x: Tensor, plus: Tensor | None = None) -> Tensor:
        """``plus`` is float32, and is added to the result of a layer without GELU."""
        x, weight, bias = x.to(self.dtype).to(self.held_in), self.weight, self.bias
        if self.packed and plus is not None and self.dtype == torch.float32:
            return cast(Tensor, _ONEDNN._linear_pointwise.binary(x, plus, weight, bias, "add"))
        if self.packed:
            fused = "gelu" if self.gelu else "none"
            y: Tensor = _ONEDNN._linear_pointwise(x, weight, bias, fused, [], self.gelu or "")
            y = y.to(self.dtype)
        else:
            y = functional.linear(x, weight, bias).to(self.dtype)
            y = functional.gelu(y, approximate=self.gelu) if self.gelu else y
        return y if plus is None else y.float().add_(plus)
