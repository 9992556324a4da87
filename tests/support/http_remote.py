"""`git http-backend` on loopback, behind basic auth, as a host runs it."""

import base64
import os
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "s3cr3t-t0ken-0123456789abcdef"


def auth_header(token=TOKEN):
    return "AUTHORIZATION: basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self._body()
        given = self.headers.get_all("Authorization") or []
        if len(given) > 1:
            return self._answer(400)
        if not given or not base64.b64decode(given[0].split()[1]).endswith(f":{TOKEN}".encode()):
            return self._answer(401, [("WWW-Authenticate", 'Basic realm="git"')])
        fault = self.server.fault(self.path) if self.command == "POST" else None
        if fault == "unavailable":
            return self._answer(503)
        if fault == "drop midway":
            body = body[: len(body) // 2]
        output = b"" if fault == "drop before" else self._backend(body, fault or "")
        if fault and fault.startswith("drop"):
            return self.connection.shutdown(socket.SHUT_RDWR)
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.server.bytes_sent += len(content)
        return self._answer(int(headers.pop("Status", "200").split()[0]), headers.items(), content)

    do_POST = do_GET

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().strip() or b"0", 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _backend(self, body, fault):
        path, _, query = self.path.partition("?")
        encoding = self.headers.get("Content-Encoding", "")
        if encoding and not self.server.inflates:
            self.server.requests_not_inflated += 1
            encoding = ""
        env = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "FAULT": fault,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": "" if self.server.old_protocol else self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REMOTE_USER": "tester",
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": encoding,
        }
        # With no room for a file, as on a full disk.
        limited = ["sh", "-c", 'ulimit -f 0; trap "" XFSZ; exec "$@"', "sh"] if fault == "disk full" else []
        command = [*limited, "git", "http-backend"]
        return subprocess.run(command, input=body, env=os.environ | env, capture_output=True).stdout

    def _answer(self, status, headers=(), content=b""):
        with suppress(OSError):  # The client may have been killed.
            self.send_response(status)
            for name, value in [*headers, ("Content-Length", str(len(content)))]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *args):
        pass


@contextmanager
def serving(root):
    """Serve the repositories in a folder. Set `fault` to a function from a POST's path to what goes wrong."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.root, server.bytes_sent, server.old_protocol = root, 0, False
        server.inflates, server.requests_not_inflated = True, 0
        server.fault = lambda path: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
