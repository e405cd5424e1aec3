"""PyTorch's operators over types and layouts: each gives another kernel."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import torch
import torch.nn.functional as nn

Case = tuple[str, Callable[[], object]]

UNARY = """acos acosh asin asinh atan atanh ceil cos cosh erf erfc exp expm1 frac log log10 log1p log2 logit
neg reciprocal round rsqrt sigmoid sin sinh sqrt square tan tanh trunc nan_to_num sign abs deg2rad"""
ACTIVATIONS = (
    """elu gelu hardshrink hardsigmoid hardswish leaky_relu logsigmoid mish silu softplus softshrink"""
)
BINARY = """add atan2 copysign div floor_divide fmax fmod hypot logaddexp logaddexp2 maximum mul nextafter pow
remainder xlogy"""
GRADIENTS = """gelu_backward silu_backward mish_backward sigmoid_backward tanh_backward hardswish_backward
hardsigmoid_backward logit_backward"""
UNARY_OF_LISTS = """acos asin atan cos cosh erf erfc exp expm1 frac lgamma log log10 log1p log2 neg reciprocal
rsqrt sigmoid sin sinh sqrt tan tanh"""
WITHOUT_CASTS = "abs ceil frac nan_to_num neg round sign trunc"
REDUCTIONS = "sum mean var nansum logsumexp softmax log_softmax cumsum cumprod logcumsumexp norm"


def values(*shape: int, dtype: torch.dtype) -> torch.Tensor:
    """Made on the host, so that only the operator launches a kernel."""
    return (torch.rand(*shape) * 1.5 + 0.1).to(dtype).cuda()


def layouts(dtype: torch.dtype) -> dict[str, torch.Tensor]:
    flat = values(70_008, dtype=dtype)
    return {"aligned": flat, "by 4": flat[4:], "by 2": flat[2:], "by 1": flat[1:], "strided": flat[::3]}


def elementwise(dtype: torch.dtype) -> Iterator[Case]:
    for layout, x in layouts(dtype).items():
        for name in UNARY.split():
            yield f"{name} {layout}", partial(getattr(torch, name), x)
        for name in ACTIVATIONS.split():
            yield f"{name} {layout}", partial(getattr(nn, name), x)
        for name in BINARY.split():
            yield f"{name} {layout}", partial(getattr(torch, name), x, x)
            yield (
                f"{name} of a scalar {layout}",
                partial(getattr(torch, name), x, torch.tensor(1.3, dtype=dtype)),
            )
        for name in GRADIENTS.split():
            yield f"{name} {layout}", partial(getattr(torch.ops.aten, name), x, x)
        for name in ("elu", "leaky_relu", "softplus"):
            yield f"{name} {layout} with gradients", partial(with_gradients, getattr(nn, name), x)
        for name in ("addcmul", "addcdiv", "lerp"):
            yield f"{name} {layout}", partial(getattr(torch, name), x, x, x)
        for power in (2, 3, -2):
            yield f"pow {power} {layout}", partial(torch.pow, x, power)
        for name in ("mse_loss", "smooth_l1_loss", "huber_loss"):
            yield f"{name} {layout}", partial(getattr(nn, name), x, x, reduction="none")


def casting(dtype: torch.dtype) -> Iterator[Case]:
    """The output has another type, which kernels of their own convert to."""

    def into_another_type(name: str, *inputs: torch.Tensor) -> torch.Tensor:
        other = torch.float32 if dtype == torch.float64 else torch.float64
        return getattr(torch, name)(*inputs, out=torch.empty_like(inputs[0], dtype=other))

    for layout in ("aligned", "strided"):
        x = layouts(dtype)[layout]
        for names, inputs in ((UNARY, [x]), (BINARY, [x, x])):
            for name in (each for each in names.split() if each not in WITHOUT_CASTS.split()):
                yield f"{name} {layout} with a cast", partial(into_another_type, name, *inputs)


def with_gradients(function: Callable[..., torch.Tensor], *inputs: torch.Tensor) -> list[torch.Tensor]:
    leaves = [each.detach().requires_grad_() for each in inputs]
    output = function(*leaves)
    return [output.detach(), *torch.autograd.grad(output, leaves, output.detach())]


def layers(dtype: torch.dtype) -> Iterator[Case]:
    for width, name, dim in itertools.product((7, 30, 100, 500, 1000, 5000), REDUCTIONS.split(), (0, 1)):
        yield f"{name} {width} {dim}", partial(getattr(torch, name), values(66, width, dtype=dtype), dim=dim)
    for width in (3, 12, 50, 200, 1000, 3000):
        x = values(66, width, dtype=dtype)
        for name in ("softmax", "log_softmax"):
            yield f"{name} {width}", partial(with_gradients, partial(getattr(torch, name), dim=1), x)
        for name in ("layer_norm", "rms_norm"):
            norm = partial(getattr(nn, name), normalized_shape=(width,))
            yield f"{name} {width}", partial(with_gradients, norm, x)
    image = values(4, 8, 30, 30, dtype=dtype)
    of_images: dict[str, Callable[..., torch.Tensor]] = {
        "average": partial(nn.avg_pool2d, kernel_size=3),
        "adaptive": partial(nn.adaptive_avg_pool2d, output_size=5),
        "group_norm": partial(nn.group_norm, num_groups=2),
    }
    for name, function in of_images.items():
        yield name, partial(with_gradients, function, image)
    for mode in ("bilinear", "bicubic", "nearest"):
        yield mode, partial(nn.interpolate, image, scale_factor=1.7, mode=mode)


def lists(dtype: torch.dtype) -> Iterator[Case]:
    """One kernel works on several tensors."""

    def in_place(name: str, tensors: list[torch.Tensor], *others: object) -> list[torch.Tensor]:
        copies = [each.clone() for each in tensors]
        getattr(torch, f"_foreach_{name}_")(copies, *others)
        return copies

    xs = [values(70_000, dtype=dtype), values(333, dtype=dtype)]
    operands: list[tuple[str, tuple[object, ...]]] = [(name, ()) for name in UNARY_OF_LISTS.split()]
    operands += itertools.product(("add", "mul", "div", "pow"), ((xs,), (1.3,), ([1.3, 0.7],)))
    operands += itertools.product(("addcmul", "addcdiv"), ((xs, xs, 1.3), (xs, xs, [1.3, 0.7])))
    operands += [("lerp", (xs, xs)), ("lerp", (xs, 0.3)), ("lerp", (xs, [0.3, 0.7]))]
    for number, (name, others) in enumerate(operands):
        yield f"foreach {name} {number}", partial(getattr(torch, f"_foreach_{name}"), xs, *others)
        yield f"foreach {name} {number} in place", partial(in_place, name, xs, *others)
    yield "foreach norm", partial(torch._foreach_norm, xs)


def cases(dtype: torch.dtype) -> Iterator[Case]:
    return itertools.chain(elementwise(dtype), casting(dtype), layers(dtype), lists(dtype))
