"""Llama and GPT-2 as transformers computes them, in NumPy, straight from the stored weights."""

import math

import numpy as np


def llama_logprobs(config, weights, ids):
    """One row for each position."""
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    head = config.get("head_dim", config["hidden_size"] // heads)
    angles = np.outer(np.arange(len(ids)), list(_frequencies(config, head)))
    angles = np.concatenate([angles, angles], axis=-1)

    def norm(x, name):
        scale = weights[f"{name}.weight"]
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * scale

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T

    def rotate(x):
        first, second = np.split(x, 2, axis=-1)
        return x * np.cos(angles) + np.concatenate([-second, first], axis=-1) * np.sin(angles)

    x = weights["model.embed_tokens.weight"][ids].astype(float)
    for n in range(config["num_hidden_layers"]):
        at = f"model.layers.{n}"
        y = norm(x, f"{at}.input_layernorm")
        q, k, v = (_heads(linear(y, f"{at}.self_attn.{name}_proj"), head) for name in "qkv")
        k, v = (np.repeat(each, heads // kv_heads, axis=0) for each in (k, v))
        x = x + linear(_attend(rotate(q), rotate(k), v), f"{at}.self_attn.o_proj")
        y = norm(x, f"{at}.post_attention_layernorm")
        gate, up = linear(y, f"{at}.mlp.gate_proj"), linear(y, f"{at}.mlp.up_proj")
        x = x + linear(gate / (1 + np.exp(-gate)) * up, f"{at}.mlp.down_proj")
    output = "lm_head" if "lm_head.weight" in weights else "model.embed_tokens"
    return _log_softmax(linear(norm(x, "model.norm"), output))


def gpt2_logprobs(config, weights, ids):
    weights = {name.removeprefix("transformer."): values for name, values in weights.items()}

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def conv(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["wte.weight"][ids].astype(float) + weights["wpe.weight"][: len(ids)]
    for n in range(config["n_layer"]):
        qkv = np.split(conv(norm(x, f"h.{n}.ln_1"), f"h.{n}.attn.c_attn"), 3, axis=-1)
        qkv = [_heads(each, config["n_embd"] // config["n_head"]) for each in qkv]
        x = x + conv(_attend(*qkv), f"h.{n}.attn.c_proj")
        y = conv(norm(x, f"h.{n}.ln_2"), f"h.{n}.mlp.c_fc")
        y = 0.5 * y * (1 + np.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3)))
        x = x + conv(y, f"h.{n}.mlp.c_proj")
    return _log_softmax(norm(x, "ln_f") @ weights["wte.weight"].T)


def _frequencies(config, head):
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    base = rope.get("rope_theta", config.get("rope_theta", 10_000))
    kind = rope.get("rope_type", rope.get("type"))
    for frequency in 1 / base ** (np.arange(0, head, 2) / head):
        if kind == "linear":
            yield frequency / rope["factor"]
        elif kind == "llama3":
            yield _llama3_frequency(frequency, rope)
        else:
            yield frequency


def _llama3_frequency(frequency, rope):
    wavelength, context = 2 * math.pi / frequency, rope["original_max_position_embeddings"]
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    if wavelength < context / high:
        return frequency
    if wavelength > context / low:
        return frequency / rope["factor"]
    smooth = (context / wavelength - low) / (high - low)
    return (1 - smooth) * frequency / rope["factor"] + smooth * frequency


def _heads(x, size):
    return x.reshape(len(x), -1, size).swapaxes(0, 1)  # (head, position, size)


def _attend(q, k, v):
    scores = q @ k.swapaxes(1, 2) / math.sqrt(q.shape[-1])
    scores = np.where(np.tri(q.shape[1], dtype=bool), scores, -np.inf)
    return (np.exp(_log_softmax(scores)) @ v).swapaxes(0, 1).reshape(q.shape[1], -1)


def _log_softmax(x):
    x = x - x.max(-1, keepdims=True)
    return x - np.log(np.exp(x).sum(-1, keepdims=True))
