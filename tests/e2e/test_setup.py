"""scripts/setup against stand-ins for the package manager. Its path holds no real one."""
import shutil
import subprocess

import pytest

from program import ROOT


@pytest.fixture
def setup(tmp_path):
    """Runs the script on a pretended machine, and returns the process and the commands that it ran."""
    log = tmp_path / "log"

    def stand_in(name, body):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    def run(level, missing=(), unknown=(), uid=0, sudo=False):
        for tool in ("bash", "env", "uname"):
            (tmp_path / tool).symlink_to(shutil.which(tool))
        stand_in("id", f"echo {uid}")
        stand_in("dpkg-query", f'case " {" ".join(missing)} " in *" $4 "*) exit 1;; esac; echo installed')
        stand_in("apt-cache", f'case " {" ".join(unknown)} " in *" $2 "*) exit 100;; esac')
        stand_in("apt-get", f'echo "apt-get $*" >>"{log}"')
        if sudo:
            stand_in("sudo", f'printf "sudo " >>"{log}"; exec "$@"')
        log.touch()
        done = subprocess.run([ROOT / "scripts/setup", level], env={"PATH": str(tmp_path)}, text=True,
                              capture_output=True)
        return done, log.read_text().splitlines()

    return run


def test_nothing_is_run_when_nothing_is_missing(setup):
    done, commands = setup("ci", uid=1000)
    assert (done.returncode, done.stdout + done.stderr, commands) == (0, "", [])


@pytest.mark.parametrize("level, wanted", [("build", "libcsv-dev"), ("test", "libcsv-dev libcmocka-dev"),
                                           ("ci", "libcsv-dev libcmocka-dev slurmd chromium")])
def test_a_level_installs_only_what_it_lacks(setup, level, wanted):
    done, commands = setup(level, missing=["libcsv-dev", "libcmocka-dev", "slurmd", "chromium"])
    assert (done.returncode, done.stdout) == (0, "")
    assert commands[0].startswith("apt-get") and commands[0].endswith(" update")
    assert commands[1].endswith(f"--no-install-recommends {wanted}")


def test_a_user_goes_through_sudo(setup):
    done, commands = setup("build", missing=["cmake"], uid=1000, sudo=True)
    assert done.returncode == 0
    assert [command.startswith("sudo apt-get") for command in commands] == [True, True]


def test_a_user_without_sudo_is_told_the_command(setup):
    done, commands = setup("build", missing=["cmake"], uid=1000)
    assert (done.returncode, commands) == (1, [])
    assert "as root, run: apt-get install cmake" in done.stderr


def test_a_release_without_the_webassembly_runtime_gets_the_rest(setup):
    done, commands = setup("page", missing=["lld", "wasi-libc"], unknown=["wasi-libc"])
    assert done.returncode == 0 and "no wasi-libc" in done.stderr
    assert commands[1].endswith("--no-install-recommends lld")
