"""Where torch runs, and at what precision."""

import torch

from courtfuse.detection.choice import Device
from courtfuse.errors import CourtfuseError

CPU = torch.device("cpu")


def torch_device(text: str) -> torch.device:
    device = Device.parse(text)
    if not device.is_gpu:
        return CPU
    if device.index >= torch.cuda.device_count():
        raise CourtfuseError(f"{device} was asked for, but torch sees {torch.cuda.device_count()} GPUs")
    return torch.device("cuda", device.index)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 is much faster than float32 where the processor has it, and much slower where it does not."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
