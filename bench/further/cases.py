"""Inputs and numpy references for kernels.cl. `size(full, small)` picks the problem size."""
import numpy as np
from case import Case, Local, Size, close, exact, mostly
from numpy.random import Generator

f32, i32, u8, u32, u64 = np.float32, np.int32, np.uint8, np.uint32, np.uint64


def heat_3d(rng: Generator, size: Size) -> Case:
    n = size(160, 10)
    now = rng.random((n, n, n), f32)
    flow = sum(np.roll(now, step, axis) for axis in range(3) for step in (-1, 1)) - 6 * now
    want = now.copy()
    want[1:-1, 1:-1, 1:-1] += 0.1 * flow[1:-1, 1:-1, 1:-1]
    return Case([now, i32(n)], (n, n, n), None, want, close())


def ray_spheres(rng: Generator, size: Size) -> Case:
    n, count = size((640, 64), (16, 8))
    spheres = (rng.random((count, 4)) * [8, 8, 6, 0.6] + [-4, -4, 6, 0.2]).astype(f32)
    x, y = np.meshgrid(*[np.arange(n) / n - 0.5] * 2)
    rays = np.stack([x, y, np.ones_like(x)], -1)
    along = rays / np.linalg.norm(rays, axis=-1, keepdims=True) @ spheres[:, :3].T
    inside = spheres[:, 3] ** 2 - (spheres[:, :3] ** 2).sum(1) + along**2
    distance = np.where(inside > 0, along - np.sqrt(abs(inside)), np.inf)
    want = np.where(np.isfinite(distance.min(-1)), distance.argmin(-1), -1).astype(i32)
    return Case([spheres, i32(count)], (n, n), None, want, mostly(0.995))


def haversine(rng: Generator, size: Size) -> Case:
    n = size(1 << 20, 128)
    places = (rng.random((2, n, 2)) * 2 - 1).astype(f32)
    start, end = places.astype(float)
    sines = np.sin(0.5 * (end - start)) ** 2
    want = 12742 * np.arcsin(np.sqrt(sines[:, 0] + np.cos(start[:, 0]) * np.cos(end[:, 0]) * sines[:, 1]))
    return Case([*places], (n,), None, want.astype(f32), close())


def edit_distance(rng: Generator, size: Size) -> Case:
    n, length = size((1 << 15, 24), (32, 6))
    words, query = rng.integers(0, 4, (n, length), u8), rng.integers(0, 4, length, u8)
    row = np.tile(np.arange(length + 1, dtype=i32)[:, None], n)
    for i in range(length):
        above = row.copy()
        row[0] = i + 1
        for j in range(length):
            row[j + 1] = np.minimum(np.minimum(above[j + 1], row[j]) + 1, above[j] + (words[:, i] != query[j]))
    return Case([words, query, i32(length)], (n,), None, row[-1], exact)


def shortest_paths(rng: Generator, size: Size) -> Case:
    n, via = size(1536, 24), 7
    now = rng.integers(1, 1000, (n, n), u32)
    detour = now[:, via : via + 1] + now[via]
    return Case([now, u32(n), u32(via)], (n, n), None, np.where(detour < now, detour, 0).astype(u32), exact)


def modular_power(rng: Generator, size: Size) -> Case:
    n, prime, exponent = size(1 << 18, 64), 998244353, 998244351
    bases = rng.integers(1, prime, n, u32)
    base, want = bases.astype(u64), np.ones(n, u64)
    for bit in range(exponent.bit_length()):
        if exponent >> bit & 1:
            want = want * base % u64(prime)
        base = base * base % u64(prime)
    return Case([bases, u32(exponent)], (n,), None, want.astype(u32), exact)


def max_pool(rng: Generator, size: Size) -> Case:
    n = size(1000, 12)
    image = rng.random((2 * n, 2 * n), f32)
    return Case([image, i32(2 * n)], (n, n), None, image.reshape(n, 2, n, 2).max((1, 3)), exact)


def block_match(rng: Generator, size: Size) -> Case:
    n = size(400, 8)
    frame, block = rng.integers(0, 256, (n + 15, n + 15), u8), rng.integers(0, 256, (16, 16), u8)
    want = np.zeros((n, n), u32)
    for (y, x), value in np.ndenumerate(block):
        want += abs(frame[y : y + n, x : x + n].astype(i32) - int(value)).astype(u32)
    return Case([frame, block, i32(n + 15)], (n, n), None, want, exact)


def haar_wavelet(rng: Generator, size: Size) -> Case:
    signal = rng.random((size(8192, 2), 256), f32)
    means, want = signal, np.zeros_like(signal)
    while (pairs := means.shape[1] // 2) > 0:
        want[:, pairs : 2 * pairs] = 0.5 * (means[:, ::2] - means[:, 1::2])
        means = 0.5 * (means[:, ::2] + means[:, 1::2])
    want[:, 0] = means[:, 0]
    return Case([signal, Local(256 * 4)], (signal.size // 2,), (128,), want, close())


def binomial_option(rng: Generator, size: Size) -> Case:
    n, nodes = size((512, 255), (2, 31))
    spot = (5 + 10 * rng.random(n)).astype(f32)
    value = np.maximum(spot[:, None] * np.exp(0.02 * (2 * np.arange(nodes) - (nodes - 1))) - 10, 0)
    while value.shape[1] > 1:
        value = 0.499 * value[:, :-1] + 0.5 * value[:, 1:]
    return Case([spot, Local(nodes * 4)], (n * nodes,), (nodes,), value[:, 0].astype(f32), close())


def find_text(rng: Generator, size: Size) -> Case:
    n, length = size((1 << 22, 6), (512, 2))
    text, pattern = rng.integers(97, 105, n + length, u8), rng.integers(97, 105, length, u8)
    want = np.all([text[k : k + n] == pattern[k] for k in range(length)], 0).astype(u8)
    return Case([text, pattern, i32(length)], (n,), None, want, exact)


def block_dct(rng: Generator, size: Size) -> Case:
    n = size(1600, 16)
    image = rng.random((n, n), f32)
    basis = (0.5 * np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8)).astype(f32)
    blocks = image.reshape(n // 8, 8, n // 8, 8).swapaxes(1, 2)
    want = (basis @ blocks @ basis.T).swapaxes(1, 2).reshape(n, n)
    return Case([image, basis], (n, n), (8, 8), want, close())
