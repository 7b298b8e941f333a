"""A language model behind an OpenAI-compatible chat server, as an agent."""

import os
import random
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from chinchon_env import text
from chinchon_env.errors import InputError
from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import openai

_RETRIES = 8  # the client backs off between them, and honours Retry-After
_SECONDS_TO_GREET = 20


class ChatAgent:
    """What `openai:MODEL` plays. Each decision is a new conversation: the rules, then a prompt.

    It is not asked at forced moves. A bad answer is explained once, and after a second one a random
    legal move is played.

    Args:
        model: its name on the server at `OPENAI_BASE_URL`, whose key is `OPENAI_API_KEY`.
        env: any environment of the game.
        seed: of the random moves.
        request: more arguments for each request, such as `temperature` or `max_tokens`.
    """

    def __init__(self, model: str, env: Any, seed: int, **request: Any) -> None:
        self._request, self._rules = {"model": model, **request}, text.rules(env)
        self._random = random.Random(seed)
        self._figures = {"calls": 0, "tokens": 0, "unreadable": 0}
        _client()

    def reset(self) -> None:
        """It keeps nothing of an episode. With this method, it is given its seat's view."""

    def act(self, obs: Mapping[str, Any]) -> str:
        """The name of a legal move for `obs["view"]`."""
        view = obs["view"]
        messages = [_said("system", self._rules), _said("user", text.prompt(view))]
        for _ in range(2 if len(view["legal"]) > 1 else 0):
            answer = self._ask(messages)
            try:
                return text.parse(answer, view)
            except ValueError as cause:
                self._figures["unreadable"] += 1
                moves = ", ".join(f"[{move}]" for move in view["legal"])
                again = f"That cannot be played: {cause}. Answer with one of these: {moves}"
                messages += [_said("assistant", answer), _said("user", again)]
        return self._random.choice(view["legal"])

    def figures(self) -> dict[str, int]:
        """The `calls` that were answered, their `tokens`, and the `unreadable` answers."""
        return dict(self._figures)

    def _ask(self, messages: list[Any]) -> str:
        client = _client()
        try:
            reply = client.chat.completions.create(messages=messages, **self._request)
            answer = reply.choices[0].message.content
        except openai.APIError as error:
            raise _failure(client, error) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(f"{_server(client)} gave no chat completion") from None
        self._figures["calls"] += 1
        self._figures["tokens"] += getattr(reply.usage, "total_tokens", None) or 0
        return answer if isinstance(answer, str) else ""


def _said(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def greet_server() -> None:
    """Raise if the server is down or refuses the key. It need not be able to list its models."""
    client = _client()
    try:
        client.with_options(max_retries=1, timeout=_SECONDS_TO_GREET).get("/models", cast_to=str)
    except (openai.APIConnectionError, openai.AuthenticationError) as error:
        raise _failure(client, error) from None
    except openai.APIError:
        pass


def _client() -> openai.OpenAI:
    """There is no default address, so nothing goes to a server that the user has not named."""
    address, key = (
        os.environ.get(f"OPENAI_{name}", "").strip() for name in ("BASE_URL", "API_KEY")
    )
    if not address.lower().startswith(("http://", "https://")):
        raise InputError(
            "set OPENAI_BASE_URL to the chat server's address, such as http://localhost:8000/v1"
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError("OPENAI_API_KEY has a character that no key has")
    return _client_of(address, key or "no-key", os.getpid())


@cache
def _client_of(address: str, key: str, process: int) -> openai.OpenAI:
    """A forked `process` must not share its parent's connections."""
    return openai.OpenAI(base_url=address, api_key=key, max_retries=_RETRIES)


def _server(client: openai.OpenAI) -> str:
    address = urlsplit(str(client.base_url))
    return f"the chat server at {address.netloc.rpartition('@')[2]}{address.path}"


def _failure(client: openai.OpenAI, error: openai.APIError) -> InputError:
    """A server may quote the key, or a part of it, so its words are not passed on as they are."""
    if isinstance(error, openai.APIConnectionError):
        return InputError(f"{_server(client)} does not answer: is OPENAI_BASE_URL right?")
    if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
        return InputError(f"{_server(client)} refuses the key in OPENAI_API_KEY")
    status = getattr(error, "status_code", "none")
    cause = str(error.body or error.message).replace(client.api_key, "[the key]")[:300]
    return InputError(f"{_server(client)} failed with status {status}: {cause!r}")
