"""Remote devices over a real ssh, and the MPI example, on the two hosts of hosts.sh."""

import argparse
import os
import shlex
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLUSTER = Path(os.environ["CLUSTER"])
SSH = shlex.split(os.environ["SSH"])
# What the docs promise, with the default timeout.
PATIENCE_SECONDS = 15
PROBE_FAILED = 3
WRITE_BYTES = 256 << 20


def processes() -> dict[int, str]:
    """The living processes of both hosts, by their ids. The hosts have a space of ids to themselves."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            found[int(folder.name)] = (folder / "cmdline").read_text().replace("\0", " ").strip()
        except OSError:
            continue
    return {number: words for number, words in found.items() if words}


def await_true(condition: Callable[[], object], deadline: float) -> bool:
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def cable(state: str) -> None:
    """Breaks it at the far side, so that this side hears nothing of it."""
    subprocess.run(["ip", "-netns", "far", "link", "set", "cable", state], check=True)
    subprocess.run(["ip", "neighbour", "flush", "all"], check=True)


def interrupt(build: Path, task: str, victim: str) -> bool:
    far, near = "", {}
    if task == "build":
        far = f"EPICL_GCC={CLUSTER}/endless-gcc EPICL_CPU_BACKEND=gcc EPICL_CACHE=0"
        near = {"EPICL_GCC": "/nowhere"}
    before = processes()
    environment = os.environ | near | {"EPICL_REMOTE_COMMAND": f"exec env {far} {build}/epicl"}
    probe = subprocess.Popen([CLUSTER / "probe", task], env=environment, stdout=subprocess.PIPE)
    assert probe.stdout and probe.stdout.readline() == b"busy\n"
    if task == "build":
        assert await_true(lambda: "sleep 600" in processes().values(), time.monotonic() + 60)
    else:
        time.sleep(2)
    start = time.monotonic()
    if victim == "link":
        cable("down")
    elif victim == "client":
        probe.kill()
    else:
        (server,) = (number for number, words in processes().items() if words == f"{build}/epicl serve")
        os.kill(server, signal.SIGKILL)

    def left() -> dict[int, str]:
        # sshd keeps its own end of a dead link until TCP gives up.
        new = {number: words for number, words in processes().items() if number not in before}
        return {number: words for number, words in new.items() if victim != "link" or not words.startswith("sshd")}

    await_true(lambda: probe.poll() is not None, start + PATIENCE_SECONDS)
    told = time.monotonic() - start
    is_right = probe.poll() == (-signal.SIGKILL if victim == "client" else PROBE_FAILED)
    is_right &= await_true(lambda: not left(), start + PATIENCE_SECONDS)
    print(
        f"{'ok  ' if is_right else 'FAIL'} {victim} lost in a {task}: exit {probe.poll()} after {told:.1f} s, "
        f"{left() or 'no process'} left after {time.monotonic() - start:.1f} s"
    )
    cable("up")
    return is_right


def losses(build: Path) -> bool:
    endless = CLUSTER / "endless-gcc"
    endless.write_text('#!/bin/sh\ncase "$*" in *-shared*) exec sleep 600 ;; esac\nexec gcc "$@"\n')
    endless.chmod(0o755)
    cases = [(task, victim) for victim in ("server", "client", "link") for task in ("build", "copy", "launch")]
    return sum(interrupt(build, task, victim) for task, victim in cases) == len(cases)


def mpi(build: Path) -> bool:
    subprocess.run(["mpicc", "-O2", HERE / "../../demo/primes.c", "-o", CLUSTER / "primes", "-lOpenCL"], check=True)
    # Notes each kernel that it compiles.
    counting, compiled = CLUSTER / "counting-gcc", CLUSTER / "compiled"
    counting.write_text(f'#!/bin/sh\ncase "$*" in *-shared*) echo >>{compiled} ;; esac\nexec gcc "$@"\n')
    counting.chmod(0o755)
    settings = {"OCL_ICD_VENDORS": build / "libepicl.so", "EPICL_GCC": counting, "EPICL_CACHE_DIR": CLUSTER / "cache"}
    settings_given = [word for name, value in settings.items() for word in ("-x", f"{name}={value}")]
    options = "--allow-run-as-root --host near:2,far:2 --bind-to hwthread:overload-allowed --mca btl tcp,self"
    command = ["mpirun", *options.split(), "--mca", "plm_rsh_agent", shlex.join(SSH), *settings_given]
    command += ["-x", "EPICL_CPU_BACKEND=gcc", "-x", "EPICL_REMOTE=", f"{CLUSTER}/primes", "cpu", "200000"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=300, check=False).stdout
    compilations = compiled.read_text().count("\n") if compiled.exists() else 0
    is_right = "17984 primes below 200000: right" in output and compilations == 1
    is_right &= all(output.count(f"on {host}, with 1 compute units") == 2 for host in ("near", "far"))
    print(f"{output}{'ok  ' if is_right else 'FAIL'} four bound ranks on two hosts, {compilations} run of gcc")
    return is_right


def numa(_: Path) -> bool:
    """Shows the driver a machine whose processors lie on two nodes, and sees where each worker may run."""
    processors = sorted(os.sched_getaffinity(0))
    nodes = [processors[: len(processors) // 2], processors[len(processors) // 2 :]]
    for number, members in enumerate(nodes):
        (CLUSTER / f"node/node{number}").mkdir(parents=True)
        (CLUSTER / f"node/node{number}/cpulist").write_text(",".join(map(str, members)))
    (CLUSTER / "node/online").write_text("0-1")
    system = "/sys/devices/system/node"
    subprocess.run(["mount", "--bind", CLUSTER / "node", system], check=True)
    environment = os.environ | {"EPICL_REMOTE": "", "EPICL_CPU_THREADS": str(len(processors))}
    probe = subprocess.Popen([CLUSTER / "probe", "local"], env=environment, stdout=subprocess.PIPE)

    def homes() -> list[list[int]]:
        workers = [task for task in Path(f"/proc/{probe.pid}/task").iterdir() if "worker" in (task / "comm").read_text()]
        return sorted(sorted(os.sched_getaffinity(int(task.name))) for task in workers)

    # The first share is the caller's.
    expected = [members for members in nodes for _ in members][1:]
    is_right = await_true(lambda: homes() == expected, time.monotonic() + 60)
    listing = subprocess.run(["clinfo", "--raw"], env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    is_right &= "CL_DEVICE_AFFINITY_DOMAIN_NUMA" in listing
    print(f"{'ok  ' if is_right else 'FAIL'} on the nodes {nodes}, workers keep to {homes()}")
    probe.kill()
    probe.wait()
    subprocess.run(["umount", system], check=True)
    return is_right


def ssh_times(ssh: list[str], rounds: int) -> float:
    """The median time for a byte to come back from `cat`."""
    with subprocess.Popen([*ssh, "far", "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cat:
        assert cat.stdin and cat.stdout
        times = []
        for _ in range(rounds):
            start = time.perf_counter()
            cat.stdin.write(b".")
            cat.stdout.read(1)
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def ssh_write_seconds() -> float:
    """Without the time to connect."""
    command = [*SSH, "far", "echo; cat >/dev/null; echo"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cat:
        assert cat.stdin and cat.stdout
        data = bytes(WRITE_BYTES)
        cat.stdout.readline()
        start = time.perf_counter()
        cat.stdin.write(data)
        cat.stdin.close()
        cat.stdout.readline()
        return time.perf_counter() - start


def times(_: Path) -> bool:
    def probe(**settings: str) -> list[float]:
        return list(map(float, subprocess.check_output([CLUSTER / "probe", "times"], env=os.environ | settings).split()))

    single, _queued, written = probe()
    print(f"a launch and clFinish: {single / ssh_times(SSH, 101):.2f} of ssh's round trips")
    print(f"a write of 256 MB: {min(ssh_write_seconds() for _ in range(3)) / written:.0%} of ssh's rate")
    delayed = [*SSH, "-o", f"ProxyCommand={sys.executable} {HERE}/delay.py %h %p 0.01"]
    single, queued, _written = probe(EPICL_REMOTE_SHELL=shlex.join(delayed), PROBE_SKIPS_WRITES="1")
    round_trip = ssh_times(delayed, 21)
    print(f"with 10 ms of delay each way, a launch and clFinish: {single / round_trip:.2f} round trips")
    print(f"with that delay, 1,000 launches: {queued:.3f} s, or {queued / round_trip:.1f} round trips")
    return True


def main() -> int:
    parts = {part.__name__: part for part in (losses, mpi, numa, times)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of libepicl.so and epicl")
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    os.environ.update(OCL_ICD_VENDORS=f"{build}/libepicl.so", EPICL_CACHE_DIR=f"{CLUSTER}/cache")
    os.environ.update(EPICL_REMOTE="far", EPICL_REMOTE_SHELL=shlex.join(SSH), EPICL_REMOTE_COMMAND=f"{build}/epicl")
    subprocess.run(["gcc", "-O2", HERE / "probe.c", "-o", CLUSTER / "probe", "-lOpenCL"], check=True)
    return sum(not parts[name](build) for name in arguments.parts)


sys.exit(main())
