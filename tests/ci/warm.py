"""The `benchpages` command, forked from a process that has done the imports: they cost more than its work.

Run as a script, this is that process. The tests that install benchpages start the command itself.
"""

import json
import os
import pkgutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module

CLIENT = """#!{python} -IS
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect({address!r})
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(json.dumps([sys.argv, os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    sys.exit(server.recv(1)[0])
"""


@contextmanager
def warm_command(folder):
    """Yields the path of the command."""
    command, address = folder / "benchpages", str(folder / "socket")
    command.write_text(CLIENT.format(python=sys.executable, address=address))
    command.chmod(0o755)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        number = listener.fileno()
        server = subprocess.Popen([sys.executable, "-P", __file__, str(number)], pass_fds=[number])
    with server:
        try:
            yield command
        finally:
            server.kill()


def _serve(listener):
    package = import_module("benchpages")
    for module in pkgutil.walk_packages(package.__path__, "benchpages."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    while True:
        with listener.accept()[0] as client:
            if not (child := os.fork()):
                _become_command(client)
            client.sendall(bytes([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) % 256]))


def _become_command(client):
    for target, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(stream, target)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", buffering=1) for number in (1, 2))
    sys.argv, folder, variables = json.loads(client.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    try:
        import_module("benchpages.cli.main").main()
    except SystemExit as stop:
        sys.stdout.flush()
        # Tearing down all those modules would cost as much as importing them.
        os._exit(stop.code)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
