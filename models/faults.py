"""Reads what a server said when it refused a request: whether to wait, to ask differently, or to tell the user."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from .chat import ContextOverflow, ModelError, ModelRefused, ModelUnavailable, QuotaSpent, RequestRejected
from .connection import Address
from .wire import ClientFault, Rejection, StreamError

_QUOTA = (
    r"insufficient[_ ](quota|credits?|balance|funds)|credit balance is too low|billing[_ ]hard[_ ]limit"
    r"|exceeded your current quota|out of credits|budget has been exceeded|reached your specified api usage limits"
)
_NO_QUOTA = r"\blimit:? 0\b(?!\.\d)|perday"  # Google names a wait for these too, though no wait will help
_RATE_LIMIT = r"rate.?limit|too many requests|throttl|quota"
# Each provider has its own sentence, so this looks for the parts: what is measured, and that there is too much of it.
_SIZE = r"(context|(?<![a-z])prompt|input (is|length|token)|token (limit|count)|model.length|request.(is.)?too)"
_EXCESS = r"(exceed|too.(long|large)|(longer|greater|larger) than|overflow)"
_TOO_LONG = (
    rf"{_SIZE}.{{0,80}}{_EXCESS}|{_EXCESS}.{{0,80}}{_SIZE}|request.too.large|too many (input )?tokens"
    r"|maximum (context|prompt|model) length|context length (of|is) only|reduce the length|range of input length"
    r"|tokens \+ `max_new_tokens`|configured context size|prompt ?超长"
)
_WINDOWS = (
    r"\(tpm\): limit (\d+)",
    r"(?:context length is(?: only)?|context length of only|model length of|prompt length is) (\d+)",
    r'"n_ctx": (\d+)',
    r"context (?:size|length) \((\d+)",
    r"> (\d+)",
    r"tokens allowed \(?(\d+)",
    r"limit of (\d+) tokens",
    r"token limit: (\d+)",
    r"input length should be \[1, ?(\d+)",
    r"`max_new_tokens` must be <= (\d+)",
)
_MOST_OUTPUT = r"max_?(?:output|completion|)_?tokens.*?(?:at most|less than or equal to|<=|\d >|\[1,|limit of) `?(\d+)"
_CONTENT = r"image|flagged|moderation|content.?(filter|policy)"  # some servers answer these with 403 or 500
_UNREADABLE_CALL = r"tool_use_failed|output_parse_failed|json_validate_failed|error parsing tool call"
_BLIND = (
    r"support(s|ed)? (image|vision|multi.?modal)(?! (format|type))|not a (multi.?modal|vision) model"
    r"|unknown variant `image"
    r"|(image.(inputs?|url)|images|vision|multi.?modal)\W? (is |are )?(not|only) (supported|enabled)"
)
_BAD_KEY = r"api[_ ]key.{0,12}(not valid|invalid|expired)|(invalid|incorrect).{0,3}api[_ -]key"
_NO_MODEL = (
    r"model_not_found|deploymentnotfound|(invalid|unknown|no such|not a valid) model|model.{0,80}not (found|exist)"
)
_REFUSAL = (
    r"unsupported|not support|n't support|unrecogni[sz]ed|unknown|unexpected|not (permitted|allowed|enabled|available)"
    r"|extra.(inputs|forbidden)|invalid|unavailable|deprecated|must be|only|requires|failed to"
)

# What a server complains of, and the quirk that avoids it. The first that is new is taken.
_COMPLAINTS = (
    (r"v1/responses|responses api", "responses"),
    (_BLIND, "no_images"),
    (r"roles must alternate|unexpected role 'user' after|successive user", "alternate"),
    (r"system role not supported|developer instruction is not enabled|does not support 'system'", "no_system_role"),
    (r"missing.{0,20}thought.signature", "fill_signature"),
    (r"missing.{0,12}reasoning_content|reasoning_content.{0,60}(is missing|must be passed)", "fill_reasoning"),
)
_REFUSED_FIELDS = (
    (r"max_tokens.*max_completion_tokens", "max_completion_tokens"),
    (r"max_completion_tokens", "max_tokens"),
    (r"stream_options|include_usage", "no_stream_options"),
    (r"temperature", "no_temperature"),
    (r"reasoning.effort|support thinking|\beffort\b|thinking.(level|config)|adaptive thinking", "no_reasoning_effort"),
    (r"reasoning.summar", "no_summary"),
    (r"reasoning_content|reasoning_details|extra_content|['\".]reasoning['\"]", "no_kept"),
    (r"response_format|json.schema|output_config.format|structured output", "no_schema"),
    (r"grammar", "no_grammar"),
    (r"\bstop\b", "no_stop"),
)
_NO_TOOLS = (
    r"(not|n't) support (tools|tool.(use|call)|function.call)|enable-auto-tool-choice|tools param requires"
    r"|\b(tools?|tool.(use|calling|calls)|function.calling)\W{0,2} (is |are )?(not |un)(currently )?(supported|enabled)"
    r"|no endpoints found that support tool|(unsupported|unrecognized|unknown) [a-z ]+:? \W?tools\b(?![\[.])"
)


def quirk_for(rejection: Rejection, known: frozenset[str]) -> str | None:
    """A way to ask that this server might accept. llama.cpp reports a template's complaints as 500."""
    said = _said(rejection)
    if rejection.status not in (400, 404, 422, 500, 501) or re.search(f"{_QUOTA}|{_BAD_KEY}", said):
        return None
    most = re.search(_MOST_OUTPUT, said) if not re.search("context (length|limit|window)", said) else None
    if not most and _is_too_long(rejection.status, said):
        return None
    quirks = [quirk for pattern, quirk in _COMPLAINTS if re.search(pattern, said)]
    if re.search(_NO_TOOLS, said):
        quirks.append("no_tools")
    if most:
        quirks.append(f"max_output={most[1]}")
    elif re.search(_REFUSAL if rejection.status != 500 else "not supported|unsupported", said):
        quirks += [quirk for pattern, quirk in _REFUSED_FIELDS if re.search(pattern, said)]

    return next((quirk for quirk in quirks if quirk not in known), None)


def unreadable_call(rejection: Rejection, address: Address) -> str | None:
    """The server's words, if it could not parse what its own model wrote. That is a bad reply, not a bad request."""
    return _words(rejection, address) if re.search(_UNREADABLE_CALL, _said(rejection)) else None


def counts_the_reply(rejection: Rejection) -> bool:
    """Whether a request is too long with the room for its reply counted in, so that less room may be enough."""
    return bool(re.search(r"\btpm\b|tokens per min|max_\w*tokens|in the (output|completion)", _said(rejection)))


def explain(rejection: Rejection, address: Address, model: str, *, begun: bool = False) -> ModelError:
    status, said, host, words = rejection.status, _said(rejection), address.label, _words(rejection, address)
    wait = _retry_after(rejection.headers, said)
    if status == 429 and re.search(_NO_QUOTA, said):
        return QuotaSpent(
            f"The account at {host} has no quota for {model}, or none left today ({words}); "
            "turn on billing there or choose another model."
        )
    # Google words its limit for a minute as a spent quota, but says when to come back.
    if status == 402 or (re.search(_QUOTA, said) and ("insufficient_quota" in said or wait is None)):
        return QuotaSpent(f"The account at {host} has no credit left ({words}); add credit or choose another model.")
    if _is_too_long(status, said):
        window = next((int(found[1]) for pattern in _WINDOWS if (found := re.search(pattern, said))), None)
        return ContextOverflow(f"The request is too long for {model}: {words}.", window=window)
    if status in (403, 500) and re.search(_CONTENT, said):
        return RequestRejected(f"{host} refused what it was sent for {model} ({words}); try another model.")
    if status is None and "certificate" in said:
        return ModelRefused(f"The certificate of {host} is not trusted; for a private authority, set `ca_bundle`.")
    if status is None or status in (408, 409, 424, 425, 429, 498) or status >= 500:
        reached = begun or isinstance(rejection, StreamError)
        what = f"answered {status}" if status else "gave no complete reply" if reached else "cannot be reached"
        return ModelUnavailable(f"{host} {what}: {words}.", retry_after=wait)
    if isinstance(rejection, ClientFault):
        return RequestRejected(f"The call to {model} failed in its client ({words}); check that model's settings.")
    if status == 401 or re.search(_BAD_KEY, said):
        problem = "refused the API key" if address.key else "needs an API key"
        return ModelRefused(f"{host} {problem}; set a valid one in {address.key_source}.")
    if re.search(_NO_MODEL, said):
        return ModelRefused(f"{host} has no model called {model}; name one that it serves with --model.")
    if status == 403:
        return ModelRefused(f"{host} denied access to {model} ({words}); check the key in {address.key_source}.")
    if status in (404, 405) or status < 400:
        return ModelRefused(f"{host} does not serve the model {model} at this address; check --model and `base_url`.")
    return RequestRejected(f"{host} refused the request for {model} ({words}); check that model's settings.")


def _is_too_long(status: int | None, said: str) -> bool:
    """A request that is larger than a whole minute's tokens is too long, though it is refused as a rate limit."""
    if status == 413 or "request too large" in said:
        return True
    other = status == 429 or re.search(f"{_RATE_LIMIT}|deadline|time.?out|timed out", said)
    return not other and bool(re.search(_TOO_LONG, said))


def _words(rejection: Rejection, address: Address) -> str:
    return " ".join(address.masked(_message(rejection.body)).split())[:300].rstrip(".")


def _said(rejection: Rejection) -> str:
    """The message, and the codes beside it, but not a copy of our own request that validators attach."""
    error = _error(rejection.body)
    if isinstance(error, dict):
        fields = ("code", "type", "param", "n_ctx", "details", "metadata")
        codes = {name: error[name] for name in fields if error.get(name)}
        return f"{_message(rejection.body)} {json.dumps(codes, default=str)}".lower().replace("invalid_request", "")
    return _message(rejection.body).lower()


def _error(body: Any) -> Any:
    if isinstance(body, list) and body:
        body = body[0]
    return (body.get("error") or body.get("detail") or body) if isinstance(body, dict) else body


def _message(body: Any) -> str:
    error = _error(body)
    if isinstance(error, list):
        return "; ".join(f"{one.get('loc')}: {one.get('msg')}" for one in error if isinstance(one, dict))
    if isinstance(error, dict):
        error = error.get("message") or json.dumps(error, default=str)
    text = str(error or "no reason was given")[:4000]
    return re.sub(r"<[^>]*>", " ", text) if text.lstrip().startswith("<") else text


def _retry_after(headers: Mapping[str, str], said: str) -> float | None:
    given = {name.lower(): value for name, value in headers.items()}
    hinted = re.search(r'(?:retrydelay": "|retry in |try again in )([\d.]+)s', said)
    for value, unit in (given.get("retry-after-ms"), 0.001), (given.get("retry-after"), 1), (hinted and hinted[1], 1):
        try:
            if value and math.isfinite(seconds := float(value) * unit):
                return max(0.0, seconds)
        except ValueError:
            if date := parsedate_tz(value or ""):
                return max(0.0, mktime_tz(date) - time.time())
    return None
