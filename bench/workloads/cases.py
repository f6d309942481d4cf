"""Inputs and numpy references for kernels.cl. `size(full, small)` picks the problem size."""
import hashlib
import itertools

import numpy as np
from case import Case, Local, Size, close, exact, padded
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

f16, f32, f64, i32, u8, u32, u64 = np.float16, np.float32, np.float64, np.int32, np.uint8, np.uint32, np.uint64


def colour_grade(rng: Generator, size: Size) -> Case:
    w, h = size((1600, 1000), (30, 20))
    image, exposure, saturation = rng.random((h, w, 4), f32) ** 2, 0.4, 0.3
    to_xyz = f32([[0.45, 0.4, 0.15], [0.22, 0.72, 0.06], [0.02, 0.12, 0.86]])
    to_rgb, curve = np.linalg.inv(to_xyz), np.linspace(0, 1, 1024, dtype=f32) ** 0.8
    xyz = image[..., :3].astype(float) * 2**exposure @ to_xyz.T
    x, y, z = np.moveaxis(np.where(xyz > 216 / 24389, np.cbrt(xyz), (24389 / 27 * xyz + 16) / 116), -1, 0)
    light, a, b = 1.16 * y - 0.16, 500 * (x - y), 200 * (y - z)
    light = np.interp(light, np.linspace(0, 1, 1024), curve) + 0.25 * np.log(light.clip(1))
    y, boost = (light + 0.16) / 1.16, 1 + saturation / (1 + np.hypot(a, b) / 50)
    t = np.stack([y + a * boost / 500, y, y - b * boost / 200], -1)
    rgb = (np.where(t > 6 / 29, t**3, (116 * t - 16) * 27 / 24389) @ to_rgb.T).clip(0, 1)
    want = image.copy()
    want[..., :3] = np.where(rgb <= 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
    settings = f32([*to_xyz.flat, *to_rgb.flat, exposure, saturation])
    return Case([image, curve, settings, i32(w), i32(h)], (padded(w, 16), padded(h, 8)), None, want, close(2e-4))


def patch_denoise(rng: Generator, size: Size) -> Case:
    w, h = size((960, 540), (40, 24))
    image, strength = rng.integers(90, 150, (h, w), u8), f32(2e-4)
    wide, sums, weights = np.pad(image, 4, "reflect").astype(f32), np.zeros((h, w)), np.zeros((h, w))
    for y, x in itertools.product(range(7), repeat=2):
        other = wide[y : y + h + 2, x : x + w + 2]
        squares = (wide[3:-3, 3:-3] - other) ** 2
        weight = np.exp(-strength * sum(squares[j : j + h, i : i + w] for j, i in np.ndindex(3, 3)))
        sums += weight * other[1:-1, 1:-1]
        weights += weight
    args = [image, i32(w), i32(h), strength]
    return Case(args, (padded(w, 16), padded(h, 16)), (16, 16), f32(sums / weights), close(1e-5))


def gas_dynamics(rng: Generator, size: Size) -> Case:
    nx, ny = size((1000, 700), (20, 12))
    density, pressure = rng.uniform(0.9, 1.1, (2, ny, nx))
    velocity = np.array(np.meshgrid(*[1.6 * np.sin(np.arange(n) * 2 * np.pi / n) for n in (nx, ny)]))
    now = f32([density, *(density * velocity), pressure / 0.4 + 0.5 * density * (velocity**2).sum(0)])

    def physical(s: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        p, speed = 0.4 * (s[3] - 0.5 * (s[1] ** 2 + s[2] ** 2) / s[0]), s[1 + axis] / s[0]
        flux = speed * s
        flux[1 + axis] += p
        flux[3] += p * speed
        return flux, speed, np.sqrt(1.4 * p / s[0])

    u = now.astype(float)
    want = u.copy()
    for axis in range(2):
        below, above = u - np.roll(u, 1, 2 - axis), np.roll(u, -1, 2 - axis) - u
        slope = np.where(below * above <= 0, 0, np.where(abs(below) < abs(above), below, above))
        left, right = np.roll(u + slope / 2, 1, 2 - axis), u - slope / 2
        (fl, vl, cl), (fr, vr, cr) = physical(left, axis), physical(right, axis)
        slowest, fastest = np.minimum(vl - cl, vr - cr).clip(None, 0), np.maximum(vl + cl, vr + cr).clip(0)
        flux = (fastest * fl - slowest * fr + slowest * fastest * (right - left)) / (fastest - slowest)
        want += 0.1 * (flux - np.roll(flux, -1, 2 - axis))
    return Case([now, i32(nx), i32(ny), f32(0.1)], (padded(nx, 32), padded(ny, 4)), (32, 4), f32(want), close(1e-5))


def charge_spread(rng: Generator, size: Size) -> Case:
    n, side = size((60_000, 72), (100, 9))
    particles = f32(np.column_stack([rng.uniform(-4, 12, (n, 3)), rng.choice([-0.8, 0.4, 0.4, 0], n)]))
    particles = particles[np.lexsort(np.floor(particles[:, 2::-1] % 8).T)]
    corner, t = np.divmod(particles[:, :3].astype(float) / 8 % 1 * side, 1)
    weights = np.array([(1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, -3 * t**3 + 3 * t**2 + 3 * t + 1, t**3]) / 6
    want = np.zeros((side,) * 3)
    for a, b, c in np.ndindex(4, 4, 4):
        places = tuple(((corner.astype(int) + [a, b, c]) % side).T)
        np.add.at(want, places, particles[:, 3] * weights[a, :, 0] * weights[b, :, 1] * weights[c, :, 2])
    return Case([particles, i32(n), i32(side), f32(1 / 8)], (size(4096, 64),), (64,), f32(want), close(1e-4))


def voxel_rays(rng: Generator, size: Size) -> Case:
    side, pixels = size((96, 384), (12, 16))
    clouds = (rng.random((side // 4,) * 3) < 0.15).repeat(4, 0).repeat(4, 1).repeat(4, 2)
    voxels, materials = u8(clouds * rng.integers(1, 16, clouds.shape)), rng.random((16, 4), f32)
    materials[0] = 0
    px, py = (grid.ravel() for grid in np.meshgrid(range(pixels), range(pixels)))
    direction = np.column_stack([(px + 0.37) / pixels - 0.5, (py + 0.61) / pixels - 0.5, np.full(px.size, 0.8)])
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    origin = np.array([side / 2 + 0.3, side / 2 + 0.4, 0.5])
    cell = np.tile(origin.astype(int), (px.size, 1))
    walls, rays = (cell + (direction > 0) - origin) / direction, np.arange(px.size)
    colour, light, travelled = np.zeros((px.size, 3)), np.ones(px.size), np.zeros(px.size)
    while rays.size:
        axis = walls[rays].argmin(1)
        material = materials[voxels[tuple(cell[rays, ::-1].T)]]
        passes = np.exp(-material[:, 3] * (walls[rays, axis] - travelled[rays]))
        colour[rays] += (light[rays] * (1 - passes))[:, None] * material[:, :3]
        light[rays] *= passes
        travelled[rays] = walls[rays, axis]
        walls[rays, axis] += abs(1 / direction[rays, axis])
        cell[rays, axis] += np.where(direction[rays, axis] < 0, -1, 1)
        rays = rays[(light[rays] > 0.002) & (cell[rays, axis] >= 0) & (cell[rays, axis] < side)]
    want = f32(np.column_stack([colour, 1 - light]))
    return Case([voxels, materials, i32(side), i32(pixels)], (pixels, pixels), (8, 8), want, close(5e-3))


def prime_transform(rng: Generator, size: Size) -> Case:
    batch, prime = size(2048, 2), 2**64 - 2**32 + 1
    signal = rng.integers(0, prime, (batch, 512), u64)
    roots = np.array([pow(7, (prime - 1) // 512 * k, prime) for k in range(256)], object)

    def transform(x: np.ndarray) -> np.ndarray:
        if x.shape[1] == 1:
            return x
        even, odd = transform(x[:, ::2]), transform(x[:, 1::2]) * roots[:: 512 // x.shape[1]]
        return np.hstack([even + odd, even - odd]) % prime

    want = transform(signal.astype(object)).astype(u64)
    return Case([signal, roots.astype(u64), Local(512 * 8)], (batch * 128,), (128,), want, exact)


def packed_convolution(rng: Generator, size: Size) -> Case:
    w, h, blocks = size((110, 84, 16), (10, 6, 2))
    image, bias = rng.random((blocks, h, w, 4), f32), rng.random((blocks, 4), f32)
    weights = (rng.random((blocks, blocks, 3, 3, 4, 4), f32) - f32(0.5)) / 2
    windows = sliding_window_view(np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2))
    want = (np.einsum("byxirs,obrsij->oyxj", windows, weights, optimize=True) + bias[:, None, None]).clip(0, 6)
    args = [image, weights, bias, i32(w), i32(h), i32(blocks)]
    return Case(args, (padded(w, 16) // 4, h, blocks), None, np.ascontiguousarray(want), close(1e-5))


def rc4_streams(_rng: Generator, size: Size) -> Case:
    n, first = size(1 << 16, 64), 0x12_3456_FFF0
    keys = (first + np.arange(n, dtype=u64)).view(u8).reshape(n, 8)
    box, own = np.tile(np.arange(256, dtype=u8)[:, None], n), np.arange(n)
    j = np.zeros(n, u8)
    for i in range(256):
        j += box[i] + keys[:, i % 5]
        box[j, own], box[i] = box[i].copy(), box[j, own]
    j, want = np.zeros(n, u8), np.zeros((n, 16), u8)
    for i in range(1, 17):
        j += box[i]
        box[j, own], box[i] = box[i].copy(), box[j, own]
        want[:, i - 1] = box[box[i] + box[j, own], own]
    return Case([u64(first)], (n,), (64,), want, exact)


def salted_hashes(rng: Generator, size: Size) -> Case:
    n, rounds = size((8192, 30), (32, 4))
    words = np.zeros(n + 1, [("length", u32), ("text", u8, 28)])
    words["length"], words["text"] = rng.integers(6, 29, n + 1), rng.integers(33, 127, (n + 1, 28))
    words["length"][0] = 18
    salt, *passwords = (text[:length].tobytes() for length, text in words)

    def stretched(password: bytes) -> bytes:
        digest = bytes(20)
        for turn in range(rounds):
            first, last = (password, digest) if turn % 2 else (digest, password)
            digest = hashlib.sha1(first + (salt if turn % 3 else b"") + last).digest()
        return digest

    want = np.frombuffer(b"".join(map(stretched, passwords)), u8)
    return Case([words[1:], words[:1], u32(rounds)], (n,), None, want, exact)


def trial_factors(rng: Generator, size: Size) -> Case:
    n, first, exponent = size(1 << 17, 64), 1 << 58, 332_192_831
    survivors = np.cumsum(rng.integers(1, 40, n)).astype(u32)
    residues = (pow(2, exponent, 2 * (first + int(k)) * exponent + 1) for k in survivors)
    want = np.frombuffer(b"".join(residue.to_bytes(16, "little") for residue in residues), u64)
    return Case([survivors, u64(first), u32(exponent)], (n,), (64,), want, exact)


def cached_attention(rng: Generator, size: Size) -> Case:
    caches, sharing, tokens = size((32, 4, 3000), (2, 2, 70))
    queries = rng.standard_normal((caches, sharing, 64), f32)
    keys, values = rng.standard_normal((2, caches, tokens, 64), f32).astype(f16)
    scores = np.exp(queries @ f32(keys).swapaxes(1, 2) / 8, dtype=float)
    want = f32(scores @ f32(values) / scores.sum(2, keepdims=True))
    args = [queries, keys, values, Local(4 * tokens), i32(tokens), i32(sharing), f32(1 / 8)]
    return Case(args, (caches * sharing * 64,), (64,), want, close(1e-4))


def nerve_cells(rng: Generator, size: Size) -> Case:
    (n, steps), dt, celsius = size((20_000, 50), (50, 5)), 0.01, 12.0
    before = np.column_stack([rng.uniform(-75, -45, n), rng.uniform(0.8, 1.2, (n, 3)) * [0.05, 0.6, 0.32]])
    cells = rng.uniform(0.8, 1.2, (n, 4)) * [120, 36, 0.3, 10]
    (sodium, potassium, leak, stimulus), v, gates = cells.T, before[:, 0], before[:, 1:].T

    def rising(x: np.ndarray) -> np.ndarray:
        return -x / np.expm1(-x)

    for _ in range(steps):
        current = sodium * gates[0] ** 3 * gates[1] * (v - 50) + potassium * gates[2] ** 4 * (v + 77) + leak * (v + 54.4)
        opening = np.array([rising((v + 40) / 10), 0.07 * np.exp(-(v + 65) / 20), 0.1 * rising((v + 55) / 10)])
        closing = np.array([4 * np.exp(-(v + 65) / 18), 1 / (1 + np.exp(-(v + 35) / 10)), 0.125 * np.exp(-(v + 65) / 80)])
        settled = opening / (opening + closing)
        gates = settled + (gates - settled) * np.exp(-dt * 3 ** ((celsius - 6.3) / 10) * (opening + closing))
        v = v + dt * (stimulus - current)
    args = [before, cells, i32(n), i32(steps), f64(dt), f64(celsius)]
    return Case(args, (padded(n, 64),), (64,), np.ascontiguousarray(np.column_stack([v, *gates])), close(1e-8))


def pointwise_layer(rng: Generator, size: Size) -> Case:
    pixels, inputs, outputs = size((112 * 112, 128, 256), (36, 8, 16))
    image, biases = rng.standard_normal((inputs // 4, pixels, 4), f32), rng.standard_normal(outputs, f32)
    weights = rng.standard_normal((outputs // 8, inputs, 8), f32) / 4
    sums = image.swapaxes(0, 1).reshape(pixels, inputs) @ weights.swapaxes(0, 1).reshape(inputs, outputs) + biases
    want = np.ascontiguousarray(sums.clip(0, 6).reshape(pixels, -1, 4).swapaxes(0, 1))
    args = [image, weights, biases, i32(pixels), i32(inputs // 4), f32(6)]
    return Case(args, (padded(pixels // 4, 16), outputs // 8), (16, 2), want, close())


def embedding_search(rng: Generator, size: Size) -> Case:
    rows, blocks, group = size(16_000, 10), 48, 16
    scales, values = f16(rng.uniform(0.001, 0.01, (rows, blocks, 1))), rng.integers(-127, 128, (rows, blocks, 32), np.int8)
    query = rng.standard_normal(blocks * 32, f32)
    stored, want = np.concatenate([scales.view(np.int8), values], 2), (f32(scales) * values).reshape(rows, -1) @ query
    return Case([stored, query, Local(4 * group), i32(blocks)], (rows * group,), (group,), want, close())


def spectrogram(rng: Generator, size: Size) -> Case:
    frames, hop, window = size(12_000, 6), 128, f32(np.hanning(256))
    samples = rng.integers(-2000, 2000, (frames + 1) * hop, np.int16)
    want = f32(abs(np.fft.rfft(sliding_window_view(samples, 256)[::hop] * window)[:, :128]) ** 2)
    return Case([samples, window, i32(hop)], (frames * 64,), (64,), want, close())
