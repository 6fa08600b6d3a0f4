"""Runs a command that waits, beside the test."""

import subprocess

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def waiting(product, *arguments, says):
    """Starts a command, and returns it once it has said on stderr that it waits for this."""
    process = product.start(*arguments, "--timeout", "90", **PIPES)
    return has_said(process, says)


def has_said(process, words):
    said = ""
    while words not in said:
        line = process.stderr.readline()
        assert line, said
        said += line
    return process


def ended(process, status=0):
    """Returns the command's stdout, and then the rest of its stderr."""
    process.wait(100)
    output, errors = process.stdout.read(), process.stderr.read()
    assert process.returncode == status, output + errors
    return output + errors
