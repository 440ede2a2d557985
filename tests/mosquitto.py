"""A real Mosquitto on loopback."""

import getpass
import socket
import subprocess
import time


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    """The condition's first true result. The limit is generous: it only ends a failing test."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Mosquitto:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process = None
        folder.mkdir(exist_ok=True)

    def start(self, settings="allow_anonymous true"):
        config = self.folder / "mosquitto.conf"
        config.write_text(f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{settings}\n")
        with (self.folder / "mosquitto.log").open("a") as log:
            self.process = subprocess.Popen([self.program, "-c", config], stderr=log)
        wait_until(lambda: listening(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()
