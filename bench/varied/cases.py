"""Inputs and numpy references for kernels.cl. `size(full, small)` picks the problem size."""
import base64 as encoding
import string

import numpy as np
from case import Case, Local, Size, close, exact
from numpy.random import Generator

f32, i32, u8, u32 = np.float32, np.int32, np.uint8, np.uint32


def lattice_flow(rng: Generator, size: Size) -> Case:
    n = size(600, 12)
    now = rng.random((9, n, n), f32) + f32(0.5)
    east, north = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]]).reshape(2, 9, 1, 1)
    weight = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4).reshape(9, 1, 1)
    f = np.array([np.roll(now[d], (north[d].item(), east[d].item()), (0, 1)) for d in range(9)], float)
    density = f.sum(0)
    u, v = (east * f).sum(0) / density, (north * f).sum(0) / density
    along = 3 * (east * u + north * v)
    settled = weight * density * (1 + along + along**2 / 2 - 1.5 * (u**2 + v**2))
    return Case([now, i32(n)], (n, n), None, (f + 1.2 * (settled - f)).astype(f32), close())


def value_noise(_rng: Generator, size: Size) -> Case:
    n, octaves = size(800, 16), 5

    def corner(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        h = x.astype(u32) * u32(374761393) + y.astype(u32) * u32(668265263)
        return ((h ^ h >> 13) * u32(1274126177) >> 8) / 2**24

    want = np.zeros((n, n))
    for octave in range(octaves):
        (s, t), (x, y) = np.modf(np.array(np.meshgrid(*[np.arange(n) * 2.0**octave / 64] * 2)))
        s, t = s * s * (3 - 2 * s), t * t * (3 - 2 * t)
        low, high = (corner(x, row) * (1 - s) + corner(x + 1, row) * s for row in (y, y + 1))
        want += (low * (1 - t) + high * t) / 2 ** (octave + 1)
    return Case([i32(octaves)], (n, n), None, want.astype(f32), close())


def walsh_transform(rng: Generator, size: Size) -> Case:
    groups, span = size((4096, 128), (2, 8))
    data = rng.random((groups, 2 * span), f32)
    matrix = np.ones((1, 1))
    while len(matrix) < 2 * span:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return Case([data, Local(8 * span)], (groups * span,), (span,), (data @ matrix).astype(f32), close())


def base64(rng: Generator, size: Size) -> Case:
    n = size(1 << 21, 64)
    data = rng.integers(0, 256, 3 * n, u8)
    alphabet = np.frombuffer(f"{string.ascii_uppercase}{string.ascii_lowercase}{string.digits}+/".encode(), u8)
    return Case([data, alphabet.copy()], (n,), None, np.frombuffer(encoding.b64encode(data.tobytes()), u8), exact)


def lorenz_f64(rng: Generator, size: Size) -> Case:
    (n, steps), h = size((1 << 14, 100), (32, 5)), 0.005
    start = rng.random((n, 3)) * 10

    def slope(p: np.ndarray) -> np.ndarray:
        x, y, z = p.T
        return np.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z], 1)

    p = start
    for _ in range(steps):
        a = slope(p)
        b = slope(p + h / 2 * a)
        c = slope(p + h / 2 * b)
        p = p + h / 6 * (a + 2 * b + 2 * c + slope(p + h * c))
    return Case([start, i32(steps)], (n,), None, p, close(1e-9))


def bilateral(rng: Generator, size: Size) -> Case:
    n, radius = size((400, 3), (8, 1))
    picture = rng.random((n + 2 * radius,) * 2, f32)
    centre = picture[radius:-radius, radius:-radius]
    sums, total = np.zeros((2, n, n))
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        other = picture[y : y + n, x : x + n]
        weight = np.exp(-0.1 * ((x - radius) ** 2 + (y - radius) ** 2) - 8 * (other - centre) ** 2)
        sums, total = sums + weight * other, total + weight
    return Case([picture, i32(n + 2 * radius), i32(radius)], (n, n), None, (sums / total).astype(f32), close())


def back_projection(rng: Generator, size: Size) -> Case:
    n, count = size((256, 120), (16, 4))
    views, angles = rng.random((count, 2 * n), f32), np.arange(count) * np.pi / count
    directions = np.stack([np.cos(angles), np.sin(angles)], 1).astype(f32)
    x, y = np.meshgrid(*[np.arange(n) - n // 2] * 2)
    want = sum(np.interp(x * c + y * s + n, np.arange(2 * n), view) for view, (c, s) in zip(views, directions))
    return Case([views, directions, i32(count)], (n, n), None, np.asarray(want, f32), close())


def hamming_match(rng: Generator, size: Size) -> Case:
    n, count = size((4096, 1000), (32, 10))
    queries, known = (rng.integers(0, 256, (rows, 32), u8) for rows in (n, count))
    a, b = (np.unpackbits(words, axis=1).astype(f32) for words in (queries, known))
    want = (a @ (1 - b).T + (1 - a) @ b.T).argmin(1).astype(i32)
    return Case([queries, known, i32(count)], (n,), None, want, exact)


def compaction(rng: Generator, size: Size) -> Case:
    n, span = size((1 << 21, 256), (64, 16))
    values = rng.integers(1, 1000, n, i32)
    kept = values[values < 300]
    want = np.concatenate([[len(kept)], kept, np.zeros(n + span - len(kept))]).astype(i32)
    return Case([values, i32(300)], (n,), (span,), want, lambda got, want: exact(np.sort(got), np.sort(want)))


def network_layer(rng: Generator, size: Size) -> Case:
    n, channels = size((56, 48), (8, 3))
    picture = rng.random((channels, n + 2, n + 2), f32)
    filters = rng.random((channels, channels, 3, 3), f32) - f32(0.5)
    windows = np.lib.stride_tricks.sliding_window_view(picture, (3, 3), (1, 2))
    want = np.maximum(np.einsum("cyxrs,fcrs->fyx", windows, filters, optimize=True), 0)
    return Case([picture, filters, i32(channels)], (n, n, channels), None, np.ascontiguousarray(want), close())


def tridiagonal(rng: Generator, size: Size) -> Case:
    systems, length = size((30_000, 60), (32, 6))
    diagonal, want = rng.random((length, systems), f32) + f32(3), rng.random((length, systems), f32)
    right = diagonal * want
    right[1:] += want[:-1]
    right[:-1] += want[1:]
    return Case([diagonal, right, i32(length)], (systems,), None, want, close())


def primes(_rng: Generator, size: Size) -> Case:
    n, first = size(1 << 15, 64), 1_000_001
    is_prime = np.ones(first + 2 * n, u8)
    for divisor in range(2, int(len(is_prime) ** 0.5) + 1):
        is_prime[2 * divisor :: divisor] = 0
    return Case([u32(first)], (n,), None, is_prime[first::2].copy(), exact)
