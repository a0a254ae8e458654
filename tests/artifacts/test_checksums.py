import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from budgetxfer.artifacts.store import connect


class OlderS3(BaseHTTPRequestHandler):
    """Refuses the checksum headers that it does not know, as several S3-compatible servers do."""

    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        self.server.stored = self.rfile.read(int(self.headers.get("Content-Length", 0))) or self.server.stored
        is_refused = any("checksum" in name.lower() for name in self.headers)
        body = self.server.stored if self.command == "GET" else b""
        body = b"<Error><Code>SignatureDoesNotMatch</Code></Error>" if is_refused else body
        self.send_response(403 if is_refused else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT

    def log_message(self, *arguments):
        pass


def test_only_aws_itself_gets_the_newer_checksums(monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    assert connect("s3://bucket").client.meta.config.request_checksum_calculation == "when_supported"
    with ThreadingHTTPServer(("127.0.0.1", 0), OlderS3) as server:
        server.stored = b""
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        store = connect("s3://bucket/prefix")
        store.write("a", b"data")
        assert store.read("a") == b"data"
        store.client.close()
        server.shutdown()
