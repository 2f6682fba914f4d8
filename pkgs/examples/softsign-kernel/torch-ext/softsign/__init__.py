"""x / (1 + |x|), as a kernel for Hugging Face's `kernels`."""

import torch

from ._ops import add_op_namespace_prefix, ops

__all__ = ["softsign"]


def softsign(values: torch.Tensor) -> torch.Tensor:
    return ops.softsign(values)


@torch.library.register_fake(add_op_namespace_prefix("softsign"))
def _shape_of_softsign(values: torch.Tensor) -> torch.Tensor:
    return values.new_empty(values.shape)
