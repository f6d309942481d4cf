"""Inputs and numpy references for kernels.cl. `size(full, small)` picks the problem size."""
import base64 as encoding
import string

import numpy as np
from case import Case, Local, Size, close, exact, mostly
from numpy.random import Generator

f32, i32, u8, u32, u64 = np.float32, np.int32, np.uint8, np.uint32, np.uint64


def saxpy(rng: Generator, size: Size) -> Case:
    n = size(1 << 23, 1024)
    x, y = rng.random((2, n), f32)
    return Case([x, y, f32(2.5), i32(n)], (n,), None, 2.5 * x + y, close())


def black_scholes(rng: Generator, size: Size) -> Case:
    n = size(1 << 21, 256)
    spot, strike, years = (rng.random((3, n)) * [[25], [99], [9]] + [[5], [1], [0.25]]).astype(f32)

    def cdf(d: np.ndarray) -> np.ndarray:
        k = 1 / (1 + 0.2316419 * abs(d))
        poly = np.polyval([1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153, 0], k)
        tail = 0.39894228 * np.exp(-0.5 * d * d) * poly
        return np.where(d > 0, 1 - tail, tail)

    s, k, t = (v.astype(float) for v in (spot, strike, years))
    spread = 0.3 * np.sqrt(t)
    d1 = (np.log(s / k) + (0.02 + 0.045) * t) / spread
    want = s * cdf(d1) - k * np.exp(-0.02 * t) * cdf(d1 - spread)
    return Case([spot, strike, years, f32(0.02), f32(0.3)], (n,), None, want.astype(f32), close())


def mandelbrot(rng: Generator, size: Size) -> Case:
    n, limit = size(1024, 32), 256
    axis = np.arange(n, dtype=f32) * f32(3 / n)
    c = ((axis - 2)[None, :] + 1j * (axis - 1.5)[:, None]).astype(np.complex64).ravel()
    steps, live, z = np.zeros(n * n, i32), np.arange(n * n), np.zeros_like(c)
    for _ in range(limit):
        steps[live] += 1
        z = z * z + c
        stay = z.real**2 + z.imag**2 <= 4
        live, z, c = live[stay], z[stay], c[stay]
    return Case([i32(n), f32(3 / n), i32(limit)], (n, n), None, steps, mostly(0.99))


def nbody(rng: Generator, size: Size) -> Case:
    n = size(8192, 128)
    body, want = rng.random((n, 4), f32), np.zeros((n, 4), f32)
    for i in range(n):
        d = body[:, :3] - body[i, :3]
        want[i, :3] = (body[:, 3] * (np.einsum("ij,ij->i", d, d) + 0.01) ** -1.5) @ d
    return Case([body, Local(64 * 16), i32(n)], (n,), (64,), want, close())


def gemm_naive(rng: Generator, size: Size) -> Case:
    n = size(640, 32)
    a, b = rng.random((2, n, n), f32)
    return Case([a, b, i32(n)], (n, n), None, a @ b, close())


def gemm_tiled(rng: Generator, size: Size) -> Case:
    return gemm_naive(rng, size)._replace(local=(16, 16))


def matvec(rng: Generator, size: Size) -> Case:
    n = size(3200, 64)
    m, x = rng.random((n, n), f32), rng.random(n, f32)
    return Case([m, x, u32(n)], (n,), None, m @ x, close())


def reduce(rng: Generator, size: Size) -> Case:
    v = rng.integers(-1000, 1000, size(1 << 23, 2048), i32)
    return Case([v, Local(256 * 4)], v.shape, (256,), v.reshape(-1, 256).sum(1, i32), exact)


def scan(rng: Generator, size: Size) -> Case:
    v = rng.integers(0, 1000, size(1 << 22, 2048), u32)
    return Case([v, Local(256 * 4)], v.shape, (256,), v.reshape(-1, 256).cumsum(1, u32), exact)


def convolve(rng: Generator, size: Size) -> Case:
    w, h = size((1920, 1080), (40, 24))
    image, taps = rng.random((h, w), f32), rng.random((5, 5), f32)
    wide = np.pad(image, 2, "edge")
    want = np.sum([taps[y, x] * wide[y : y + h, x : x + w] for y in range(5) for x in range(5)], axis=0)
    return Case([image, taps, i32(w), i32(h)], (w, h), None, want, close())


def jacobi_f64(rng: Generator, size: Size) -> Case:
    n = size(2000, 24)
    grid = rng.random((n, n))
    want = grid.copy()
    want[1:-1, 1:-1] = 0.25 * (grid[1:-1, :-2] + grid[1:-1, 2:] + grid[:-2, 1:-1] + grid[2:, 1:-1])
    return Case([grid, i32(n)], (n, n), None, want, close(1e-12))


def histogram(rng: Generator, size: Size) -> Case:
    v = rng.integers(0, 256, size(1 << 24, 4096), np.uint8)
    want = np.bincount(v, minlength=256).astype(u32)
    return Case([v, i32(v.size)], (size(64 * 250, 64 * 16),), (64,), want, exact)


def spmv(rng: Generator, size: Size) -> Case:
    n = size(1 << 18, 256)
    starts = np.concatenate([[0], rng.integers(1, 32, n).cumsum()]).astype(i32)
    cols, vals = rng.integers(0, n, starts[-1], i32), rng.random((starts[-1],), f32)
    x = rng.random((n,), f32)
    return Case([starts, cols, vals, x], (n,), None, np.add.reduceat(vals * x[cols], starts[:-1]), close())


def arx_hash(rng: Generator, size: Size) -> Case:
    n, key = size(1 << 20, 256), 0x9E3779B9
    s = [np.arange(n, dtype=u32) + u32(key * (i + 1) & 0xFFFFFFFF) for i in range(16)]
    quads = [(i, 4 + i, 8 + i, 12 + i) for i in range(4)]
    quads += [(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4) for i in range(4)]
    for a, b, c, d in quads * 10:
        for to, add, mixed, by in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            s[to] += s[add]
            v = s[mixed] ^ s[to]
            s[mixed] = v << u32(by) | v >> u32(32 - by)
    return Case([u32(key)], (n,), None, np.bitwise_xor.reduce(s), exact)


def monte_carlo(rng: Generator, size: Size) -> Case:
    n, throws = size((1 << 15, 500), (64, 20))
    seeds = rng.integers(1, 1 << 62, n, u64)
    state, hits, mask = seeds.copy(), np.zeros(n, u32), u64(0xFFFFFFFF)
    for _ in range(throws):
        radius = 0
        for _ in range(2):
            value, carry = state & mask, state >> u64(32)
            radius += ((value ^ carry) >> u64(17)) ** 2
            state = value * u64(4294883355) + carry
        hits += radius < 1 << 30
    return Case([seeds, i32(throws)], (n,), None, hits, exact)


def transpose(rng: Generator, size: Size) -> Case:
    n = size(2000, 32)
    m = rng.random((n, n), f32)
    return Case([m, i32(n)], (n, n), (16, 16), m.T.copy(), exact)


def bitonic(rng: Generator, size: Size) -> Case:
    v = rng.integers(-(1 << 30), 1 << 30, size(1 << 20, 512), i32)
    return Case([v, Local(128 * 4)], v.shape, (128,), np.sort(v.reshape(-1, 128)), exact)


def tone_map(rng: Generator, size: Size) -> Case:
    pixels = rng.integers(0, 256, (size(1 << 22, 512), 4), np.uint8)
    p = pixels.astype(f32)
    grey = (p[:, :3] @ np.array([0.299, 0.587, 0.114], f32))[:, None]
    p[:, :3] = grey + (p[:, :3] - grey) * f32(1.37)
    return Case([pixels, f32(1.37)], (len(p),), None, np.rint(p).clip(0, 255).astype(np.uint8), mostly(0.999))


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


def demosaic(rng: Generator, size: Size) -> Case:
    n = size(1536, 16)
    raw = rng.integers(0, 4096, (n + 2, n + 2), np.uint16)
    here, across, down = raw[1:-1, 1:-1], (raw[1:-1, :-2] + raw[1:-1, 2:]) // 2, (raw[:-2, 1:-1] + raw[2:, 1:-1]) // 2
    corners, cross = (raw[:-2, :-2] + raw[:-2, 2:] + raw[2:, :-2] + raw[2:, 2:]) // 4, (across + down) // 2
    want = np.full((n, n, 4), 4095, np.uint16)
    sites = [(here, cross, corners), (across, here, down), (down, here, across), (corners, cross, here)]
    for site, colours in enumerate(sites):
        want[site // 2 :: 2, site % 2 :: 2, :3] = np.stack(colours, 2)[site // 2 :: 2, site % 2 :: 2]
    return Case([raw, i32(n)], (n, n), None, want, exact)


def table_cipher(rng: Generator, size: Size) -> Case:
    n = size(1 << 17, 64)
    blocks, table, keys = (rng.integers(0, 1 << 32, shape, u32) for shape in [(n, 4), (4, 256), (10, 4)])
    state = blocks
    for key in keys:
        state = key ^ np.bitwise_xor.reduce([table[k][np.roll(state, -k, 1) >> 8 * k & 255] for k in range(4)])
    return Case([blocks, table, keys], (n,), None, state, exact)


def small_cholesky(rng: Generator, size: Size) -> Case:
    n = size(1 << 16, 32)
    roots = rng.random((n, 6, 6), f32)
    matrices = roots @ roots.transpose(0, 2, 1) + np.eye(6, dtype=f32)
    return Case([matrices], (n,), None, np.linalg.cholesky(matrices), close())


def elimination(rng: Generator, size: Size) -> Case:
    n, pivot = size((1200, 100), (20, 3))
    a = rng.random((n, n)) + 1
    want = a.copy()
    want[pivot + 1 :, pivot:] -= np.outer(a[pivot + 1 :, pivot] / a[pivot, pivot], a[pivot, pivot:])
    padded = -(-n // 16) * 16
    return Case([a, i32(n), i32(pivot)], (padded, padded), (16, 16), want, close(1e-12))


def jump_flood(rng: Generator, size: Size) -> Case:
    n, jump = size((1024, 8), (16, 4))
    seeds = np.where(rng.random((n, n, 1)) < 0.6, rng.integers(0, n, (n, n, 2)), -1).astype(i32)
    padded = np.pad(seeds, [(jump, jump), (jump, jump), (0, 0)], constant_values=-1)
    around = np.array([padded[y : y + n, x : x + n] for y in (0, jump, 2 * jump) for x in (0, jump, 2 * jump)])
    squares = ((around - np.stack(np.meshgrid(range(n), range(n)), 2)) ** 2).sum(3)
    nearest = np.where(around[..., 0] < 0, 1 << 40, squares).argmin(0)
    return Case([seeds, i32(n), i32(jump)], (n, n), None, np.take_along_axis(around, nearest[None, ..., None], 0)[0], exact)


def fourier_sums(rng: Generator, size: Size) -> Case:
    n, count = size((1 << 14, 256), (32, 8))
    points, waves = rng.random((n, 4), f32), rng.random((count, 4), f32) * 4
    sums = np.exp(2j * np.pi * (points[:, :3].astype(float) @ waves[:, :3].T)) @ waves[:, 3]
    return Case([points, waves, i32(count)], (n,), None, np.stack([sums.real, sums.imag], 1).astype(f32), close())


def hough_votes(rng: Generator, size: Size) -> Case:
    (angles, count, reach), group = size((180, 30000, 512), (4, 100, 16)), size(128, 8)
    points, bins = rng.integers(-reach, reach, (count, 2), np.int16), 4 * reach
    turn = np.pi * np.arange(angles) / angles
    turns = (np.stack([np.cos(turn), np.sin(turn)], 1) * 4096).astype(i32)
    want = np.array([np.bincount(bins // 2 + (points @ pair >> 12), minlength=bins) for pair in turns], i32)
    return Case([points, turns, i32(count), i32(bins), Local(4 * bins)], (angles * group,), (group,), want, exact)


def parse_numbers(rng: Generator, size: Size) -> Case:
    n = size(1 << 19, 64)
    numbers = rng.integers(-(10**12), 10**12, n) // 10 ** rng.integers(0, 12, n)
    text = np.frombuffer("".join(f"{number}," for number in numbers).encode(), u8).copy()
    starts = np.concatenate([[0], np.flatnonzero(text == ord(","))[:-1] + 1]).astype(i32)
    return Case([text, starts], (n,), None, numbers, exact)


def attention(rng: Generator, size: Size) -> Case:
    n = size(1536, 16)
    queries, keys, values = rng.random((3, n, 32), f32) - f32(0.5)
    weights = np.tril(np.exp(queries.astype(float) @ keys.T))
    want = weights @ values / weights.sum(1, keepdims=True)
    return Case([queries, keys, values, i32(n)], (n,), None, want.astype(f32), close())


def seam_costs(rng: Generator, size: Size) -> Case:
    pictures, rows, width = size((128, 256, 256), (2, 6, 8))
    energy = rng.integers(0, 256, (pictures, rows, width), u8)
    cost = np.zeros((pictures, width), i32)
    for y in range(rows):
        padded = np.pad(cost, [(0, 0), (1, 1)], "edge")
        cost = np.minimum(cost, np.minimum(padded[:, :-2], padded[:, 2:])) + energy[:, y]
    return Case([energy, i32(rows), Local(4 * width)], (pictures * width,), (width,), cost, exact)


def queens(_rng: Generator, size: Size) -> Case:
    n, given = size((12, 4), (6, 2))

    def place(boards: np.ndarray) -> np.ndarray:
        """Each board is the columns and both diagonals under attack, and the number of the board that it came from."""
        board, column = np.nonzero(~(boards[:, 0] | boards[:, 1] | boards[:, 2])[:, None] >> np.arange(n) & 1)
        (columns, left, right, origin), bit = boards[board].T, 1 << column
        return np.stack([columns | bit, (left | bit) << 1, (right | bit) >> 1, origin], 1)

    boards = np.zeros((1, 4), int)
    for _ in range(given):
        boards = place(boards)
    boards[:, 3] = range(len(boards))
    ends = boards
    for _ in range(n - given):
        ends = place(ends)
    want = np.bincount(ends[:, 3], minlength=len(boards)).astype(i32)
    return Case([boards.astype(u32), i32(n), i32(n - given)], (len(boards),), None, want, exact)


def nibble_product(rng: Generator, size: Size) -> Case:
    rows, blocks, group = size((2048, 128, 32), (4, 8, 4))
    weights, scales = rng.integers(0, 256, (rows, blocks, 16), u8), rng.random((rows, blocks)).astype(np.float16)
    x = rng.random((blocks, 32), f32)
    want = (((np.concatenate([weights & 15, weights >> 4], 2) - f32(8)) * x).sum(2) * scales).sum(1)
    return Case([weights, scales, x, i32(blocks), Local(4 * group)], (rows * group,), (group,), want.astype(f32), close())
