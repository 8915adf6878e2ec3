"""Child processes that a test can kill, freeze and start again."""

import contextlib
import signal
import socket
import subprocess
import time

import psutil


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, what="the condition", seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return value


class Process:
    """A command whose output goes to the file `log`. `options` are those of `Popen`."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, log, **options):
        self.command, self.log, self._options = [str(word) for word in command], log, options
        self.popen = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_error):
        self.stop()

    def ready(self):
        return True

    def launch(self):
        """Start without waiting."""
        with self.log.open("a") as log:
            self.popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )
        return self

    def wait_until_ready(self):
        try:
            until(lambda: not self.running() or self.ready(), self.command[0])
        except BaseException:
            self.kill()
            raise
        if not self.running():
            raise ChildProcessError(f"{self.command[0]} exited:\n{self.output()}")
        return self

    def start(self):
        return self.launch().wait_until_ready()

    def running(self):
        return self.popen is not None and self.popen.poll() is None

    def output(self):
        return self.log.read_text()

    def kill(self):
        """`kill -9`, of its children too."""
        self._signal_family(signal.SIGKILL)
        self.popen.wait()

    @contextlib.contextmanager
    def frozen(self):
        family = self._signal_family(signal.SIGSTOP)
        try:
            yield
        finally:
            _signal(family, signal.SIGCONT)

    def stop(self, seconds=20):
        """Ask it to stop, and kill it if it does not. Its exit status, if it was running."""
        if not self.running():
            return None
        self.popen.send_signal(self.stop_signal)
        try:
            self.popen.wait(seconds)
        except subprocess.TimeoutExpired:
            self.kill()
        return self.popen.returncode

    def _signal_family(self, number):
        if not self.running():
            return []
        parent = psutil.Process(self.popen.pid)
        parent.suspend()  # so that no child is born between the listing and the signal
        family = [parent, *parent.children(recursive=True)]
        _signal(family, number)
        return family


def _signal(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)
