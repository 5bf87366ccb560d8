"""Tells whose fault an SDK's exception is: the provider's, the network's or this side's."""

import json
import re
from collections.abc import Iterator

from langchain_core.exceptions import ContextOverflowError, IncompleteStreamError, ModelError
from pydantic import ValidationError

from ..wire import ClientFault, Rejection, StreamError

TIMED_OUT = "it timed out"
# Classes of httpx, aiohttp, urllib3, requests, botocore and google-auth, by name, since most are not installed.
_TIME_OUTS = {"TimeoutError", "TimeoutException", "Timeout", "ReadTimeoutError", "ModelTimeoutError"}
_NEVER_CONNECTED = {"ConnectTimeout", "ConnectTimeoutError"}
_NETWORK = {
    *("ConnectionError", "TransportError", "ClientConnectionError", "ClientPayloadError", "HTTPClientError"),
    *("ProtocolError", "SSLError", "DecodingError", "ModelConnectionError"),
}
# LangChain turns some errors that arrive inside a stream into a bare `ValueError`.
_PASSING = re.compile(r"rate.?limit|overload|server.?error|throttl|unavailable|quota|try again", re.IGNORECASE)
# These come from code on this side, even if they name an argument such as `rate_limiter`.
_MISTAKES = (TypeError, AttributeError, LookupError, ImportError, NameError, ValidationError)


def rejection_for(error: BaseException) -> Rejection:
    causes = list(_causes(error))
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    if "LocalProtocolError" in kinds:
        return ClientFault(error)
    if answer := next(filter(None, map(_providers_answer, causes)), None):
        return answer
    if kinds & _TIME_OUTS:
        return Rejection(None, "no connection was made in time" if kinds & _NEVER_CONNECTED else TIMED_OUT)
    if isinstance(error, IncompleteStreamError) or str(error) == "No generation chunks were returned":
        return Rejection(None, "the stream ended early")
    if any(isinstance(cause, json.JSONDecodeError) for cause in causes):
        return Rejection(None, "the stream was garbled")
    if kinds & _NETWORK:
        return Rejection(None, next(filter(None, map(str, reversed(causes))), "the connection was lost"))
    if isinstance(error, ContextOverflowError):
        return Rejection(413, str(error))
    sounds_passing = _PASSING.search(str(error)) and not isinstance(error, _MISTAKES)
    if (isinstance(error, ModelError) and error.is_retryable) or sounds_passing:
        return StreamError(str(error))
    return ClientFault(error)


def _providers_answer(error: BaseException) -> Rejection | None:
    response = getattr(error, "response", None)
    if isinstance(response, dict) and "Error" in response:  # botocore
        meta, code = response.get("ResponseMetadata", {}), response["Error"].get("Code") or ""
        status, headers = meta.get("HTTPStatusCode"), meta.get("HTTPHeaders")
        body = {"message": response["Error"].get("Message"), "code": code}
        status = 400 if code.lower() == "validationexception" else status
    else:
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        status, headers = status or getattr(response, "status_code", None), getattr(response, "headers", None)
        body = getattr(error, "body", None) or getattr(error, "details", None)
    if isinstance(status, int) and 300 <= status < 600:
        return Rejection(status, body if isinstance(body, dict | list | str) else str(error), headers)
    return StreamError(body) if isinstance(body, dict | list | str) else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
