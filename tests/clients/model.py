"""A model on loopback that makes scripted tool calls, in the four APIs that clients speak."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "Finished."
# Claude Code and Codex offer tools even when they ask for a summary.
_ASKS_FOR_SUMMARY = ("create a detailed summary", "CONTEXT CHECKPOINT COMPACTION")


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict | str
    namespace: str | None = None
    context_tokens: int = 100  # A client compacts when this nears its window.


def _anthropic(call, number):
    usage = {"input_tokens": call.context_tokens if call else 100, "output_tokens": 5}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    if call:
        empty = {"type": "tool_use", "id": f"toolu_{number}", "name": call.tool, "input": {}}
        filling = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    else:
        empty, filling = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    yield {"type": "content_block_start", "index": 0, "content_block": empty}
    yield {"type": "content_block_delta", "index": 0, "delta": filling}
    yield {"type": "content_block_stop", "index": 0}
    reason = "tool_use" if call else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _openai_responses(call, number):
    item = {"call_id": f"call_{number}", "name": call and call.tool}
    if not call:
        text = {"type": "output_text", "text": ANSWER}
        item = {"type": "message", "role": "assistant", "content": [text]}
    elif isinstance(call.arguments, str):
        item |= {"type": "custom_tool_call", "input": call.arguments}
    else:
        item |= {"type": "function_call", "namespace": call.namespace}
        item["arguments"] = json.dumps(call.arguments)
    read = call.context_tokens if call else 100
    usage = {"input_tokens": read, "output_tokens": 5, "total_tokens": read + 5}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def _openai_chat(call, number):
    message = {"role": "assistant", "content": None if call else ANSWER}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        made = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        message["tool_calls"] = [made]
    read = call.context_tokens if call else 100
    reason = "tool_calls" if call else "stop"
    yield {
        "id": f"chat_{number}",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "delta": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": read, "completion_tokens": 5, "total_tokens": read + 5},
    }


def _gemini(call, number):
    part = {"functionCall": {"name": call.tool, "args": call.arguments}} if call else None
    content = {"role": "model", "parts": [part or {"text": ANSWER}]}
    yield {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": call.context_tokens if call else 100},
    }


_APIS = {
    "/messages": _anthropic,
    "/responses": _openai_responses,
    "/chat/completions": _openai_chat,
    "enerateContent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        events = list(api(*self.server.take(body)))
        streams = body.get("stream") or "stream" in path
        whole = json.dumps(events[-1]).replace('"delta":', '"message":')
        text = "".join(map(_server_sent, events)) if streams else whole
        text += "data: [DONE]\n\n" if streams and api is _openai_chat else ""
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode("ascii"))

    def log_message(self, *_):
        """The requests themselves are kept."""


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class _Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests = [], []
        self._count, self._lock = 0, threading.Lock()

    def take(self, body):
        """The next call, if any. A request for a title or a summary is no turn, and gets text."""
        latest = json.dumps((body.get("messages") or body.get("input") or [])[-2:])
        is_turn = body.get("tools") and not any(words in latest for words in _ASKS_FOR_SUMMARY)
        with self._lock:
            self._count += 1
            if is_turn:
                self.requests.append(body)
            return (self.script.pop(0) if is_turn and self.script else None), self._count


@contextmanager
def scripted_model():
    with _Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
