"""Runs known loads on the first CUDA device.

Each line of standard input is an order, and each order is answered with one line of JSON. The order is a load's name,
which runs until the next order comes; "stop", which answers with the work that the last load did in a second; or
"launch SECONDS", which times a loop of small kernels.
"""

import json
import os
import queue
import sys
import threading
import time

MATRIX_SIDE = 8192
STEPS_IN_A_BATCH = 4
LAUNCHES_IN_A_BATCH = 20

orders = queue.Queue()


def read_orders():
    for line in sys.stdin:
        orders.put(line.split())
    # Nobody is left to stop a load, so the process ends at once.
    os._exit(0)


def answer(**fields):
    print(json.dumps(fields), flush=True)


def idle():
    return lambda: time.sleep(0.01), 0


def matrix_product(dtype):
    matrix = torch.randn(MATRIX_SIDE, MATRIX_SIDE, device="cuda", dtype=dtype)
    product = torch.empty_like(matrix)
    return lambda: torch.mm(matrix, matrix, out=product), 2 * MATRIX_SIDE**3


def double_powers():
    # A matrix product in FP64 would run on the tensor cores of a data-centre GPU, and leave the FP64 pipe idle.
    bases = torch.rand(2**26, device="cuda", dtype=torch.float64) + 1
    powers = torch.empty_like(bases)
    return lambda: torch.pow(bases, 1.2345, out=powers), bases.numel()


def device_copy():
    # A gigabyte is far more than any GPU's cache holds.
    source = torch.randint(0, 256, (2**30,), device="cuda", dtype=torch.uint8)
    target = torch.empty_like(source)
    return lambda: target.copy_(source), source.numel()


def host_copy():
    source = torch.ones(2**28, dtype=torch.uint8).pin_memory()
    target = torch.empty(2**28, device="cuda", dtype=torch.uint8)
    return lambda: target.copy_(source, non_blocking=True), source.numel()


# Each gives a step, and the work in one step: operations, elements or bytes.
LOADS = {
    "idle": idle,
    "bf16": lambda: matrix_product(torch.bfloat16),
    "fp32": lambda: matrix_product(torch.float32),
    "fp64": double_powers,
    "copy": device_copy,
    "upload": host_copy,
}


def run_load(name):
    """Returns the work that was done in a second."""
    step, work = LOADS[name]()
    step()
    torch.cuda.synchronize()
    answer(started=name)
    start = time.perf_counter()
    steps = 0
    while orders.empty():
        for _ in range(STEPS_IN_A_BATCH):
            step()
        torch.cuda.synchronize()
        steps += STEPS_IN_A_BATCH
    return steps * work / (time.perf_counter() - start)


def time_launches(seconds):
    counter = torch.zeros(64, device="cuda")
    counter.add_(1)
    torch.cuda.synchronize()
    batches = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        start = time.perf_counter()
        for _ in range(LAUNCHES_IN_A_BATCH):
            counter.add_(1)
        torch.cuda.synchronize()
        batches.append(time.perf_counter() - start)
    answer(
        launchesPerSecond=len(batches) * LAUNCHES_IN_A_BATCH / sum(batches),
        longestBatchSeconds=max(batches),
    )


def serve():
    work_per_second = None
    while True:
        order, *arguments = orders.get()
        try:
            if order == "stop":
                answer(workPerSecond=work_per_second)
            elif order == "launch":
                time_launches(float(arguments[0]))
            else:
                work_per_second = run_load(order)
        except Exception as error:
            answer(error=f"{type(error).__name__}: {error}")


threading.Thread(target=read_orders, daemon=True).start()
try:
    import torch

    if not torch.cuda.is_available():
        raise RuntimeError("PyTorch sees no CUDA device")
    # With TF32, products of FP32 matrices would run on the tensor cores.
    torch.set_float32_matmul_precision("highest")
except Exception as error:
    answer(error=f"{type(error).__name__}: {error}")
    os._exit(1)
answer(pytorch=str(torch.__version__))
serve()
