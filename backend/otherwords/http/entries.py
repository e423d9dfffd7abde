"""Records as the entries of a `logprobs` field."""

from otherwords.http.parts import Part
from otherwords.http.shapes import Entry, TextLogprobs, Token
from otherwords.records import Alternative, Record


def entry(record: Record) -> Entry:
    """As OpenAI's chat and llama-server give it."""
    return {**_token(record), "top_logprobs": [_token(each) for each in record.alternatives]}


def _token(token: Alternative) -> Token:
    return {
        "id": token.id,
        "token": token.bytes.decode(errors="backslashreplace"),
        # A control token adds nothing to the content, which the entries' bytes must join to.
        "bytes": [] if token.control else list(token.bytes),
        "logprob": token.logprob,
        "logit": token.logit,
    }


def text_logprobs(part: Part) -> TextLogprobs:
    """As OpenAI's text completions give them."""
    return {
        "tokens": [_name(record) for record in part.records],
        "token_logprobs": [record.logprob for record in part.records],
        "top_logprobs": [_by_name(record) for record in part.records],
        "text_offset": list(part.offsets),
    }


def _by_name(record: Record) -> dict[str, float] | None:
    """The alternatives, likeliest first, and the token itself if it is not among them."""
    if record.logprob is None:
        return None
    own, top = _name(record), {}
    for each in record.alternatives:
        name = _name(each)
        if each.id != record.id and (name == own or name in top):
            name = f"token_id:{each.id}"  # Two tokens may have one text, but not one key.
        if each.logprob is not None:
            top[name] = each.logprob
    return top | {own: record.logprob}


def _name(token: Alternative) -> str:
    try:
        return token.bytes.decode()
    except UnicodeDecodeError:
        return "bytes:" + "".join(f"\\x{byte:02x}" for byte in token.bytes)
