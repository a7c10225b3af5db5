"""Where this process runs an encoder, and at what precision."""

from typing import TYPE_CHECKING

from kcat.core.errors import KcatError

if TYPE_CHECKING:
    import torch

_name = "cpu"


def use(name: str) -> None:
    global _name
    _name = name


def chosen() -> tuple["torch.device", "torch.dtype"]:
    """bfloat16 is four times as fast where a CPU has instructions for it, and slow elsewhere."""
    import torch

    if _name == "cpu":
        fast = torch.cpu.get_capabilities().get("avx512_bf16")
        return torch.device(_name), torch.bfloat16 if fast else torch.float32
    try:
        torch.ones(1, device=_name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise KcatError(
            f"--device {_name}: torch cannot use it ({str(error).splitlines()[0]})"
        ) from error
    return torch.device(_name), torch.float32
