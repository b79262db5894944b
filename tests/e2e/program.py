"""Runs the shardplan binary and reads what it writes."""
import csv
import io
import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def flags(**settings):
    """Turns seq_len=4096, reshard=False into --seq-len 4096 --reshard false."""
    words = []
    for name, value in settings.items():
        text = str(value).lower() if isinstance(value, bool) else str(value)
        words += ["--" + name.replace("_", "-"), text]
    return words


def parse_csv(text, delimiter=","):
    """The rows of CSV text, each a dict of strings."""
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter))


def read_csv(path, delimiter=","):
    return parse_csv(Path(path).read_bytes().decode("utf-8-sig"), delimiter)


class Program:
    """The binary, run in one folder. Keywords that a method does not name are settings."""

    def __init__(self, path, folder):
        self.path = path
        self.folder = folder

    def __call__(self, *args, status=0, stdin="", env=None, **settings):
        """Returns the finished process. Its exit status must be `status`, or one of a tuple of them."""
        command = [str(self.path), *map(str, args), *flags(**settings)]
        done = subprocess.run(command, cwd=self.folder, input=stdin, env=env, capture_output=True,
                              encoding="utf-8", timeout=600)
        allowed = status if isinstance(status, tuple) else (status,)
        assert done.returncode in allowed, f"{' '.join(command)} exited {done.returncode}:\n{done.stderr}"
        return done

    def eval(self, *args, status=(0, 1), **settings):
        """Every column of one plan, whether or not it fits."""
        return json.loads(self("eval", *args, "--json", status=status, **settings).stdout)

    def sweep(self, *args, status=0, **settings):
        """The ranked rows."""
        return parse_csv(self("sweep", *args, status=status, **settings).stdout)

    def refusal(self, *args, **settings):
        """The message of a run that must end as bad input."""
        return self(*args, status=2, **settings).stderr
