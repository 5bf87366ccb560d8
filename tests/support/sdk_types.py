"""Checks a captured request against its provider's own SDK types, so that a mock cannot merely agree with us.

Bedrock is not here: botocore checks each request against Amazon's API model before it sends it.
"""

import collections.abc
import types
from functools import cache
from typing import Any, Literal, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict


def problems_in(request):
    """What the SDK's types do not allow in a request that `CannedApi` saw."""
    path, body = request.path.partition("?")[0], request.body
    if path.endswith("/chat/completions"):
        return chat_problems(body)
    if path.endswith("/responses"):
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

        return mismatches(body, ResponseCreateParamsStreaming)
    if path.endswith("/messages"):
        from anthropic.types.message_create_params import MessageCreateParamsStreaming

        # The SDK has dropped `temperature`, which the API still takes for older models.
        return mismatches({k: v for k, v in body.items() if k != "temperature"}, MessageCreateParamsStreaming)
    return _gemini_problems(body) if path.endswith("GenerateContent") else []


def chat_problems(body):
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    return mismatches(body, CompletionCreateParamsStreaming)


def _gemini_problems(body):
    from google.genai import types as google
    from pydantic import TypeAdapter, ValidationError

    fields = {
        "contents": list[google.Content],
        "systemInstruction": google.Content,
        "tools": list[google.Tool],
        "generationConfig": google.GenerationConfig,
        "safetySettings": list[google.SafetySetting],
        "labels": dict[str, str],
    }
    found = [f"{name} is unknown" for name in body.keys() - fields.keys()]
    for name in body.keys() & fields.keys():
        try:
            TypeAdapter(fields[name]).validate_python(body[name])
        except ValidationError as error:
            found.append(f"{name}: {error}")
    return found


def mismatches(value, kind, at="body"):
    """Pydantic would let unknown keys pass, and read an `Iterable` only when asked to."""
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if kind in (Any, object):
        return []
    if origin in (Union, types.UnionType):
        # If no choice fits, the one with the deepest complaint is likeliest to have been meant.
        choices = [mismatches(value, choice, at) for choice in arguments]
        return max(choices, key=lambda found: (len(found) == 1, found[0].count("."))) if all(choices) else []
    if origin is Literal:
        return [] if value in arguments else [f"{at} is not one of {arguments}"]
    if is_typeddict(kind) and isinstance(value, dict):
        fields, required = _fields(kind)
        found = [f"{at}.{name} is missing" for name in required - value.keys()]
        for name, item in value.items():
            found += mismatches(item, fields[name], f"{at}.{name}") if name in fields else [f"{at}.{name} is unknown"]
        return found
    if origin in (dict, collections.abc.Mapping) and isinstance(value, dict):
        return [found for name, item in value.items() for found in mismatches(item, arguments[1], f"{at}.{name}")]
    if isinstance(value, list) and (origin in (list, collections.abc.Iterable, collections.abc.Sequence)):
        return [found for n, item in enumerate(value) for found in mismatches(item, arguments[0], f"{at}.{n}")]
    fits = type(value) is kind or (kind is float and type(value) is int)
    return [] if fits else [f"{at} is not {kind}"]


@cache
def _fields(kind):
    marked = get_type_hints(kind, include_extras=True)
    required = {name for name, hint in marked.items() if str(get_origin(hint)).endswith(".Required")}
    return get_type_hints(kind), required
