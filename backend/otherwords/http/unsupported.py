"""Fields of other servers that would change the answer, and that this one cannot honour."""

from collections.abc import Mapping
from typing import Any

from otherwords.http.errors import ApiError
from otherwords.http.shapes import encode

# Each with the values at which it does nothing. A field that only tunes one of these, such as
# `mirostat_tau` or `dry_base`, does nothing by itself.
_NEUTRAL: dict[str, list[object]] = {
    # OpenAI's
    "audio": [],
    "function_call": ["none", "auto"],
    "functions": [[]],
    "modalities": [["text"], []],
    "moderation": [],
    "reasoning_effort": [],
    "response_format": [{"type": "text"}, {}],
    "suffix": [""],
    "tool_choice": ["none", "auto"],
    "tools": [[]],
    "verbosity": ["medium"],
    "web_search_options": [],
    # llama.cpp's
    "adaptive_target": [-1],
    "add_generation_prompt": [True],
    "chat_template": [],
    "dry_multiplier": [0],
    "dynatemp_range": [0],
    "grammar": [""],
    "image_data": [[]],
    "json_schema": [],
    "lora": [[]],
    "min_keep": [0, 1],
    "mirostat": [0],
    "mirostat_mode": [0],
    "n_cmpl": [1],
    "n_indent": [0],
    "post_sampling_probs": [False],
    "reasoning_budget": [-1],
    "reasoning_format": ["none"],
    "response_fields": [[]],
    "samplers": [],
    "t_max_predict_ms": [0, -1],
    "tfs_z": [1],
    "top_n_sigma": [0, -1],
    "typical_p": [1],
    "xtc_probability": [0],
    # vLLM's
    "add_special_tokens": [],
    "allowed_token_ids": [],
    "bad_words": [[]],
    "guided_choice": [],
    "guided_grammar": [],
    "guided_json": [],
    "guided_regex": [],
    "include_stop_str_in_output": [False],
    "min_tokens": [0],
    "prompt_logprobs": [],
    "repetition_penalty": [1],
    "skip_special_tokens": [True],
    "stop_token_ids": [[]],
    "structured_outputs": [],
    "truncate_prompt_tokens": [],
    "use_beam_search": [False],
}


def refuse_unsupported(body: Mapping[str, Any], *, can_echo: bool) -> None:
    samples = body.get("n")
    neutral = _NEUTRAL.copy()
    neutral["best_of"] = [samples if isinstance(samples, int) else 1]
    if body.get("repeat_penalty", 1) != 1:
        neutral["repeat_last_n"] = [64]
    if not can_echo:
        neutral["echo"] = [False]
    for name, allowed in neutral.items():
        if name in body and body[name] not in allowed:
            otherwise = f", or set it to {encode(allowed[0])}" if allowed else ""
            raise ApiError(
                f"{name} is not supported, and ignoring it would change the answer; "
                f"leave it out{otherwise}",
                field=name,
                code="unsupported_parameter",
            )
