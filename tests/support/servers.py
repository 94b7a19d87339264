"""Real PostgreSQL and Redis servers on loopback."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.processes import free_port, running, wait_for_port, wait_until


@contextmanager
def postgresql():
    """Gives its URL."""
    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).resolve().parent
    # It refuses to run as root.
    options = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}
    with TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        if options:
            shutil.chown(folder, options["user"])
        setup = [
            programs / "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=test",
            "--encoding=UTF8",
            folder / "data",
        ]
        subprocess.run(setup, check=True, capture_output=True, **options)
        command = [programs / "postgres", "-D", folder / "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with running(command, folder / "log", **options) as server:
            probe = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_until(lambda: subprocess.run(probe, check=False).returncode == 0, server, "PostgreSQL ready")
            try:
                yield f"postgresql://test@127.0.0.1:{port}/postgres"
            finally:
                # Asked in the usual way, it would wait for every client to leave.
                server.send_signal(signal.SIGINT)


@contextmanager
def redis(folder):
    port = free_port()
    with running(
        ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], folder / "redis.log", cwd=folder
    ) as server:
        wait_for_port(port, server)
        yield f"redis://127.0.0.1:{port}/0"
