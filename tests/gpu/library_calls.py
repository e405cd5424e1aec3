"""`library_calls.py NAME` uses one of NVIDIA's libraries, and prints its FLOPs on paper by precision."""

import math
import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


def random(*shape, dtype=torch.bfloat16, grad=False):
    return torch.randn(*shape, device="cuda", dtype=dtype).requires_grad_(grad)


def products():
    m, n, k = 1000, 520, 264
    each = 2 * m * n * k
    for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
        a, b = random(3, m, k, dtype=dtype), random(3, k, n, dtype=dtype)
        torch.bmm(a, b)
        torch.mm(a[0], b[0])
        torch.nn.functional.linear(a[0], b[0].T.contiguous(), b[0, 0])
    torch.mm(random(m, k, dtype=torch.complex64), random(k, n, dtype=torch.complex64))
    torch.mv(random(m, k, dtype=torch.float32), random(k, dtype=torch.float32))
    one = torch.ones((), device="cuda")
    a, b = (random(1024, 512).to(torch.float8_e4m3fn) for _ in range(2))
    torch._scaled_mm(a, b.T, one, one, out_dtype=torch.bfloat16)
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.mm(random(m, k, dtype=torch.float32), random(k, n, dtype=torch.float32))
    counts = dict.fromkeys(["tensor_fp16", "tensor_bf16", "tensor_fp64"], 5 * each)
    return counts | {"fp32": 9 * each + 2 * m * k, "tensor_tf32": each, "tensor_fp8": 2 * 1024**2 * 512}


def graph():
    a, b, c = random(512, 4096), random(4096, 4096), random(4096, 1024)
    a @ b @ c
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        a @ b @ c
    for _ in range(49):
        captured.replay()
    return {"tensor_bf16": 50 * 2 * 512 * 4096 * (4096 + 1024)}


def lstm():
    width, batch, length, calls = 1024, 256, 32, 10
    net = torch.nn.LSTM(width, width).to("cuda", torch.float16)
    net.flatten_parameters()
    x = random(length, batch, width, dtype=torch.float16)
    with torch.no_grad():
        for _ in range(calls):
            net(x)
    return {"tensor_fp16": calls * length * batch * 2 * 4 * width * (width + width)}


def attention():
    batch, heads, length, width = 2, 8, 2048, 128
    q, k, v = (random(batch, heads, length, width, grad=True) for _ in range(3))
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        for causal in (False, True) * 3:
            torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal).sum().backward()
    return {"tensor_bf16": 3 * 1.5 * 3 * 4 * batch * heads * length**2 * width}


def resnet():
    import torchvision

    net = torchvision.models.resnet50().to("cuda", torch.float16, memory_format=torch.channels_last)
    counts = []

    def count(layer, inputs, output):
        passes = 3 if inputs[0].requires_grad else 2
        counts.append(passes * 2 * output.numel() * layer.weight[0].numel())

    for layer in net.modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
            layer.register_forward_hook(count)
    images = random(32, 3, 224, 224, dtype=torch.float16).to(memory_format=torch.channels_last)
    for _ in range(5):
        net(images).sum().backward()
    return {"tensor_fp16": sum(counts)}


def fft():
    points, batch = 4096, 64
    torch.fft.fft(random(batch, points, dtype=torch.complex64))
    torch.fft.rfft2(random(batch, 64, 64, dtype=torch.float64))
    each = batch * points * math.log2(points)
    return {"fp32": 5 * each, "fp64": 2.5 * each}


def cupy():
    import cupy

    a = cupy.ones((1000, 1000), dtype=cupy.float32)
    for _ in range(10):
        a @ a
    return {"fp32": 10 * 2 * 1000**3}


if __name__ == "__main__":
    for precision, flop in globals()[sys.argv[1]]().items():
        print(precision, flop)
    torch.cuda.synchronize()
