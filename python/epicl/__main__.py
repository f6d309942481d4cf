"""Starts the `epicl` command, which lies in this package so that it can find the driver."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and so would a program that `epicl run` starts.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("epicl"), ["epicl", *sys.argv[1:]])


if __name__ == "__main__":
    main()
