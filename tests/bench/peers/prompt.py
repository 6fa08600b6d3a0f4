"""A program with a prompt, which says when the first byte of each line reached it."""

import os
import time
import tty

if __name__ == "__main__":
    tty.setraw(0)
    os.write(1, b"> ")
    while data := os.read(0, 4096):
        first = time.monotonic()
        while not data.endswith(b"\r"):
            os.write(1, data)
            data = os.read(0, 4096)
        os.write(1, data + b"\nreceived at %f\r\n> " % first)
