"""`openai:MODEL`, on a stand-in server that is slow, rate-limits, fails and talks nonsense."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest

from chinchon_env import sasaki_v0, text
from chinchon_training import evaluate
from tests.scored_agents import Steady

KEY, MODEL = "sk-very-secret-0123456789", "openai:maker/small:1b"
FEW = {"against": "greedy", "game": "sasaki", "games": 8}
EVAL = ["eval", MODEL, "--against=greedy", "--game=sasaki", "--games=8"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(404, "no list")

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.reply(*self.server.answer(request["messages"]))

    def reply(self, status, content):
        key = self.headers["Authorization"].split()[-1]
        if key != KEY:
            status, content = 401, f"Incorrect key: {key}"
        body = {"choices": [{"message": {"content": content}}], "usage": {"total_tokens": 10}}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body if status == 200 else {"error": content}).encode())

    def log_message(self, *arguments):
        pass


def first_move(messages):
    move = re.search(r"\[.*?\]", messages[-1]["content"])[0]
    return 200, f"Not [pass:8], but **{move.upper()}** [1]"


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answer = [], first_move
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def play_of(entry):
    return entry | {"agent_figures": None}


def test_it_plays_its_answers_and_is_asked_only_where_it_has_a_choice(server):
    [entry] = evaluate(MODEL, **FEW)["results"]
    assert play_of(entry) == play_of(evaluate(Steady, **FEW)["results"][0])
    calls = len(server.requests)
    assert entry["agent_figures"] == {"calls": calls, "tokens": 10 * calls, "unreadable": 0}
    for request in server.requests:
        rules, prompt = (message["content"] for message in request["messages"])
        assert (request["model"], rules) == ("maker/small:1b", text.rules(sasaki_v0.env()))
        assert prompt.count("[") > 1


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_slow_and_failing_server_changes_no_result(server, jobs):
    expected, numbers = evaluate(MODEL, **FEW), count()

    def answer(messages):
        time.sleep(0.005)
        return {0: (429, "slow down"), 1: (503, "busy")}.get(next(numbers) % 9) or first_move(
            messages
        )

    server.answer = answer
    assert evaluate(MODEL, **FEW, concurrency=2, jobs=jobs) == expected


def test_a_bad_answer_is_explained_once(server):
    server.answer = lambda messages: first_move(messages) if messages[2:] else (200, "[play:2]")
    [entry] = evaluate(MODEL, **FEW)["results"]
    assert play_of(entry) == play_of(evaluate(Steady, **FEW)["results"][0])
    assert 2 * entry["agent_figures"]["unreadable"] == entry["agent_figures"]["calls"]
    assert "'play:2' is not the name of a move" in server.requests[1]["messages"][3]["content"]


@pytest.mark.parametrize("nonsense", [None, "<script>alert(1)</script> [__import__('os')]"])
def test_nonsense_gets_random_moves_and_is_counted(server, chinchon, tmp_path, nonsense):
    server.answer = lambda messages: (200, nonsense)
    files = [tmp_path / "page.html", tmp_path / "games"]
    status, printed, _ = chinchon(*EVAL, "--report", files[0], "--record", files[1])
    assert re.search(rf"agent's unreadable +{len(server.requests)}\n", printed) and status == 0
    assert max(len(request["messages"]) for request in server.requests) == 4
    for written in (printed, *(file.read_text() for file in files)):
        assert "alert(1)" not in written and KEY not in written


def test_a_server_s_faults_are_named_without_the_key(server, chinchon, monkeypatch, tmp_path):
    def fault(cause):
        status, _, error = chinchon(*EVAL, "--record", tmp_path / "games")
        assert (status, cause in error, "secret" in error) == (2, True, False), error

    server.answer = lambda messages: (400, f"no such model for {KEY}")
    fault("no such model for [the key]")
    server.requests.clear()
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-secret")
    fault("refuses the key")
    server.shutdown()
    server.server_close()
    fault(f"127.0.0.1:{server.server_port}/v1/ does not answer")
    assert not server.requests and not (tmp_path / "games").read_text()


def test_it_has_no_default_address(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setattr("openai.OpenAI", None)  # so that a fault here could reach no server
    with pytest.raises(ValueError, match="set OPENAI_BASE_URL"):
        evaluate(MODEL, **FEW)
