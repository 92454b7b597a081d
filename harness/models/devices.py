"""Where networks run."""

import torch

from harness.errors import UserError


def auto_device() -> str:
    """The GPU ("cuda") if there is one, else "cpu"."""
    return "cuda" if torch.cuda.is_available() else "cpu"


def find_device(name: str | torch.device) -> torch.device:
    """The device of this name, or of "auto", if this machine has it."""
    try:
        device = torch.device(auto_device() if name == "auto" else name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0].partition(". ")[0]
        raise UserError(f"device: cannot use {name}: {reason}.") from None
    return device
