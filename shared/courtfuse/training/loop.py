"""The training loop, with checkpoints that resume exactly."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from courtfuse.training.loss import detection_loss
from courtfuse.training.mosaic import Mosaics

BATCH = 16
_CHECKPOINT_STEPS = 250
_WARM_UP_STEPS = 200


def _as_matrix(kernel: Tensor) -> Tensor:
    """A channels-last convolution kernel as one row per output channel, sharing its memory."""
    return kernel.permute(0, 2, 3, 1).reshape(len(kernel), -1)


def train(
    network: nn.Module, mosaics: Mosaics, steps: int, checkpoint: Path, on_step: Callable[[int, float], None]
) -> None:
    """Train in place, from `checkpoint` if it exists. `on_step` hears the steps done and the loss."""
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    # Muon learns several times faster per step than Adam here. It takes matrices, so it gets views of the kernels.
    kernels = [p for p in network.parameters() if p.ndim == 4]
    matrices = [_as_matrix(kernel.data) for kernel in kernels]
    others = [p for p in network.parameters() if p.ndim != 4]
    optimisers = [
        torch.optim.Muon(matrices, lr=2e-3, weight_decay=0.08, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=3e-3, weight_decay=0.0, fused=True),
    ]
    peaks = [optimiser.param_groups[0]["lr"] for optimiser in optimisers]
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        done = saved["step"]
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
    for step in range(done, steps):
        for optimiser, peak in zip(optimisers, peaks, strict=True):
            optimiser.param_groups[0]["lr"] = peak * min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / 0.7)
        pixels, people, ignored = map(torch.from_numpy, mosaics.batch(BATCH, np.random.default_rng(step)))
        with torch.autocast("cpu", torch.bfloat16):
            cells = network(pixels)
        loss = detection_loss(cells, people, ignored)
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        for kernel, matrix in zip(kernels, matrices, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for optimiser in optimisers:
            optimiser.step()
        on_step(step + 1, loss.item())
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            states = [optimiser.state_dict() for optimiser in optimisers]
            draft = checkpoint.with_suffix(".part")
            torch.save({"step": step + 1, "network": network.state_dict(), "optimisers": states}, draft)
            draft.replace(checkpoint)
