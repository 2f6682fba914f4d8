"""A user's machine: a store, a home and projects on one small disk, and faults to bring on it."""

import collections
import json
import os
import random
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from disk import Disk

# As inject.c names them, with how often each is chosen.
FAULTS = {
    "kill": 25,
    "error": 18,
    "quota": 4,
    "short": 8,
    "torn": 10,
    "blocks": 13,
    "inodes": 2,
    "power": 12,
    "power-after-journal": 8,
}
FAULTS_IN_A_ROW = 5


class Broken(Exception):
    """kiln has not kept a promise."""


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Broken(complaint)


class Machine:
    def __init__(self, folder: Path, tools: Path, seed: str) -> None:
        self.disk = Disk(folder)
        self.tools = tools
        self.random = random.Random(seed)
        self.store = folder / "store"
        self.work = folder / "work"
        self.work.mkdir()
        self.variables = {
            "HOME": str(folder / "home"),
            "PATH": f"{tools}/bin:/usr/bin:/bin",
            "KILN_CONFIG": "/dev/null",
            "KILN_STORE": str(self.store),
            "KILN_MIRRORS": "file:///nowhere",
        }
        self.hashes: dict[str, str] = {}  # of every path that has ever been valid
        self.promised: set[str] = set()  # paths that a finished command gave, and a root holds
        self.calls: dict[str, int] = {}  # how many each activity made when it last ran whole
        self.undisturbed = True  # whether the last attempt could have removed any file
        self.counts: collections.Counter[tuple[str, str]] = collections.Counter()
        self.history: collections.deque[str] = collections.deque(maxlen=5)

    def run(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.work,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def kiln(self, *arguments: str) -> str:
        result = self.run([os.environ["KILN"], *arguments])
        expect(result.returncode == 0, f"kiln {' '.join(arguments)} failed: {result.stderr}")
        return result.stdout

    def check_store(self) -> set[str]:
        """Gives the valid paths. Each is whole, is what it always was, and has its references."""
        self.kiln("store", "verify", "--all", "--no-trust", "--quiet")
        records = json.loads(self.kiln("path-info", "--all", "--json"))
        for path, record in records.items():
            first = self.hashes.setdefault(path, record["narHash"])
            expect(record["narHash"] == first, f"{path} has other contents than before")
            expect(records.keys() >= set(record["references"]), f"{path} lacks a reference")
        expect(records.keys() >= self.promised, f"lost: {self.promised - records.keys()}")
        return set(records)

    def attempt(self, activity: str, arguments: list[str], fault: str, whole: bool) -> bool:
        """Returns whether kiln claimed success."""
        disk = self.disk
        number = self.random.randint(1, self.calls.get(activity, 0) * 21 // 20 + 1)
        place = [str(disk.folder), disk.device, str(disk.image)]
        command = [os.environ["KILN"], *arguments]
        result = self.run([str(self.tools / "inject"), *place, fault, str(number), *command])
        said = result.stderr
        self.history.append(f"{arguments}: {fault} at {number}: {result.stdout[-30:]!r} {said}")
        expect(result.returncode == 0, "it hung, or could not be traced")
        calls, struck, status = result.stdout.split()[-3:]
        self.undisturbed = not struck.startswith("unlink")
        if struck != "none":
            self.counts[activity, fault] += 1
        if status == "0" and whole:
            self.calls[activity] = int(calls)

        if struck in ("none", "exit"):
            expect(status == "0", "it failed without a fault")
        elif fault == "kill" or fault.startswith("power"):
            expect(status in ("0", "137") or fault != "kill", "it did not die of the kill")
        elif status != "0":
            expect(int(status) < 125 and "error:" in said, "it crashed, or failed without a word")
            expect("damaged" not in said, "it took a passing fault for damage")

        if fault.startswith("power"):
            disk.restart()
        filler = disk.folder / "filler"
        if filler.exists():
            # Garbage collection that has spent its reserve has none left if another takes it.
            if activity in ("build", "substitute") and self.random.random() < 0.3:
                self.kiln("store", "gc")
            shutil.rmtree(filler)
            disk.sync()
        return status == "0"

    def endure(self, activity: str, arguments: list[str], check: Callable[[bool], None]) -> None:
        """Runs the command until it succeeds, with a fault in each of its first few attempts. After
        each, `check` is told whether it has."""
        for attempt in range(FAULTS_IN_A_ROW + 1):
            fault = self.random.choices(list(FAULTS), list(FAULTS.values()))[0]
            if attempt == FAULTS_IN_A_ROW or activity not in self.calls:
                fault = "none"
            succeeded = self.attempt(activity, arguments, fault, whole=attempt == 0)
            check(succeeded)
            if succeeded:
                return
