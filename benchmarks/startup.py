"""How soon the command and the package are ready: `python benchmarks/startup.py [--quick]`."""

import statistics
import subprocess
import sys
import time

TARGET_SECONDS = 0.3
COMMANDS = {
    "tilewalk --help": ("-m", "tilewalk", "--help"),
    "tilewalk run --help": ("-m", "tilewalk", "run", "--help"),
    "import tilewalk": ("-c", "import tilewalk"),
}


def seconds(arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


if __name__ == "__main__":
    repeats = 3 if "--quick" in sys.argv else 21
    for name, arguments in COMMANDS.items():
        median = statistics.median(seconds(arguments) for _ in range(repeats))
        print(f"{name:22}{median:.3f} s (target: under {TARGET_SECONDS} s)")
