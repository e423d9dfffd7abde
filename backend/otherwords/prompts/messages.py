"""Read a list of messages in OpenAI's form."""

from collections.abc import Mapping

from otherwords.errors import OtherwordsError
from otherwords.prompts.chat import Message
from otherwords.prompts.text import check_text

_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_UNSUPPORTED = ("tool_calls", "function_call", "audio")
_PASSED_ON = ("name", "reasoning_content")


def read_messages(given: object) -> tuple[list[Message], str]:
    """The messages to reply to, and the reply's start, which is a last assistant message."""
    messages = read_conversation(
        [{"role": "user", "content": given}] if isinstance(given, str) else given
    )
    start = messages.pop().content if messages[-1].role == "assistant" else ""
    assert isinstance(start, str)
    if not messages:
        raise OtherwordsError(
            "messages has only the reply's start; put a user or system message before it",
            field="messages",
        )
    return messages, start


def read_conversation(given: object) -> list[Message]:
    """Every message, each with plain text as its content."""
    if not isinstance(given, list | tuple) or not given:
        raise OtherwordsError(
            'messages must be a list of one or more {"role": …, "content": …}, '
            f"got {given!r:.60}",
            field="messages",
        )
    return [_message(each, f"messages[{index}]") for index, each in enumerate(given)]


def _message(given: object, field: str) -> Message:
    if not isinstance(given, Mapping):
        raise OtherwordsError(
            f'{field} must be {{"role": …, "content": …}}, got {given!r:.60}', field=field
        )
    role = given.get("role")
    if not isinstance(role, str) or role not in _ROLES:
        raise OtherwordsError(
            f"{field}.role must be system, developer, user or assistant, got {role!r:.60}",
            field=f"{field}.role",
        )
    for key in _UNSUPPORTED:
        if given.get(key):
            raise OtherwordsError(
                f"{field}.{key} is not supported; send text only", field=f"{field}.{key}"
            )
    extras = {key: check_text(given[key], f"{field}.{key}") for key in _PASSED_ON if given.get(key)}
    return Message(_ROLES[role], _content(given.get("content"), f"{field}.content"), extras)


def _content(given: object, field: str) -> str:
    if not isinstance(given, list | tuple):
        return check_text(given, field)
    texts = []
    for index, part in enumerate(given):
        kind = part.get("type") if isinstance(part, Mapping) else part
        if not isinstance(part, Mapping) or kind != "text":
            raise OtherwordsError(
                f'{field}[{index}] must be a part of type "text", got {kind!r:.60}; '
                "images, audio and files are not supported",
                field=f"{field}[{index}]",
            )
        texts.append(check_text(part.get("text"), f"{field}[{index}].text"))
    return "\n".join(texts)
