"""A simulated machine with three states, whose cycles vary in length by 30%."""

import numpy as np


def waveform(phase, state):
    """Three channels in different units. Each state's first channel rises through its mean at phase 0."""
    angle = 2 * np.pi * phase
    position = np.choose(state, [1.0, 1.2, 0.9]) * np.sin(angle) + np.choose(state, [0, 0.3, -0.25]) * np.sin(2 * angle)
    load = np.exp(-(((phase - np.choose(state, [0.3, 0.5, 0.7])) / 0.12) ** 2))
    return np.column_stack([position, 400 + 50 * load, 0.01 * np.cos(angle)])


def schedule(n_samples, rng, period=100):
    """Each cycle's start, and its state, which changes about every 20 cycles."""
    lengths = np.round(period * rng.uniform(0.7, 1.3, int(n_samples / period * 1.2) + 5)).astype(np.int64)
    changes = (rng.random(len(lengths)) < 0.05) * rng.integers(1, 3, len(lengths))
    return np.append(0, np.cumsum(lengths)) - period // 2, np.cumsum(changes) % 3


def samples(start, stop, starts, states, rng, noise=0.2):
    time = np.arange(start, stop)
    cycle = np.searchsorted(starts, time, side="right") - 1
    clean = waveform((time - starts[cycle]) / (starts[cycle + 1] - starts[cycle]), states[cycle])
    return clean + noise * np.array([1, 50, 0.01]) * rng.normal(size=clean.shape)


def recording(n_samples, rng, period=100, noise=0.2):
    starts, states = schedule(n_samples, rng, period)
    return samples(0, n_samples, starts, states, rng, noise), starts, states


def true_states(bounds, starts, states):
    return states[np.searchsorted(starts, bounds.mean(axis=1), side="right") - 1]
