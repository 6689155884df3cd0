"""One loopback server that plays the model's provider and receives OTLP."""

import base64
import json
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from harness import model
from harness.scenario import Scenario

SIGNALS = {"/v1/traces": ExportTraceServiceRequest, "/v1/logs": ExportLogsServiceRequest}


class Server(ThreadingHTTPServer):
    scenario: Scenario

    def __init__(self, endpoint: str) -> None:
        """`endpoint`, if not empty, is a collector that gets each export unchanged and at once."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint = endpoint
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exports: dict[str, list[str]] = {}
        self.faults: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def receive(self, path: str, body: bytes) -> None:
        request = MessageToDict(SIGNALS[path].FromString(body), use_integers_for_enums=True)
        line = json.dumps(json.loads(json.dumps(request), object_hook=_hex_ids), separators=(",", ":"))
        self.exports.setdefault(path, []).append(line)
        if self.endpoint:
            export = urllib.request.Request(self.endpoint + path, body, {"Content-Type": "application/x-protobuf"})
            try:
                urllib.request.urlopen(export, timeout=30).close()
            except OSError as error:
                self.faults.append(f"export to {self.endpoint}: {error}")


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        body, path = self._body(), self.path.partition("?")[0]
        turn = self.server.scenario.next_turn
        if path in SIGNALS:
            self.server.receive(path, body)
            self._reply("application/x-protobuf", "")
        elif path.endswith("/chat/completions"):
            stream, texts = json.loads(body).get("stream", False), self.server.scenario.texts
            reply = json.dumps(model.chat_completion(turn(), stream, texts.pop(0) if texts else model.ANSWER))
            if stream:
                self._reply("text/event-stream", f"data: {reply}\n\ndata: [DONE]\n\n")
            else:
                self._reply("application/json", reply)
        elif path.endswith("/responses"):
            self._reply("application/json", json.dumps(model.response(turn())))
        elif path.endswith(":generateContent"):
            self._reply("application/json", json.dumps(model.gemini(turn())))
        elif path.endswith("/messages"):
            events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in model.anthropic_events(turn()))
            self._reply("text/event-stream", "".join(events))
        else:
            self.send_error(404)

    def _body(self) -> bytes:
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def _reply(self, content_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not worth a line each."""


def _hex_ids(fields: dict[str, object]) -> dict[str, object]:
    """OTLP/JSON has ids in hex, where protobuf's own JSON has base64."""
    for key in ("traceId", "spanId", "parentSpanId"):
        if isinstance(value := fields.get(key), str):
            fields[key] = base64.b64decode(value).hex()
    return fields
