#!/usr/bin/env python3
"""Locks, edits and updates seeded random graphs of flakes with kiln and with stock Nix.

After each step both must have failed, or have written the same bytes and give every input the same
value. All flakes are on this machine. Case N of a seed is always the same.
"""

import argparse
import difflib
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

NAMES = ["a", "b", "c", "a_2", "root"]
OUTPUTS = """inputs: {
  show = let
    show = depth: input: removeAttrs input [ "inputs" "outputs" "outPath" "show" ] // {
      path = toString input;
      sourceInfo = removeAttrs input.sourceInfo [ "outPath" ];
      inputs =
        builtins.mapAttrs (_: show (depth - 1)) (if depth > 0 then input.inputs or { } else { });
    };
  in show 3 inputs.self;
}"""


def lines_of(result):
    status, printed, lock = result
    return [f"status {status}", *printed.decode().split(","), *(lock or b"").decode().splitlines()]


class Difference(Exception):
    pass


class Unanswered(Exception):
    pass


class Case:
    def __init__(self, args, number, folder, tally):
        self.rng = random.Random(f"{args.seed}/{number}")
        self.folder = folder
        self.tally = tally
        self.in_git = [self.rng.random() < 0.4 for _ in range(4)]
        self.declared = {}
        self.clock = 1700000000
        self.log = []
        shared = ["--offline", "--no-eval-cache"]
        self.tools = [
            [args.nix, *shared, "--store", folder / "nix", "--option", "fsync-metadata", "false"],
            [args.kiln, *shared, "--store", folder / "kiln", "--skip-sync"],
        ]

    def address(self, index):
        """A flake may only use those after it."""
        target = self.rng.randrange(index + 1, 4)
        scheme = "git+file://" if self.in_git[target] else "path:"
        return f"{scheme}{self.folder}/{target}" + self.rng.choice(["", "", "", "?dir=sub"])

    def declare(self, index, name, in_subfolder):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.15 and name != "a":
            return [f'{name}.follows = "{rng.choice(["", "a", "a", "a", "a/a"])}";']
        if index == 3 and roll < 0.9:
            return [f'{name} = {{ url = "path:{self.folder}/files"; flake = false; }};']
        if roll < 0.22 or index == 3:
            places = ["../data"] if in_subfolder else ["./sub", "path:sub", "path:./data"]
            place = rng.choice(places)
            return [f'{name} = {{ url = "{place}"; flake = {str("sub" in place).lower()}; }};']
        lines = [f'{name}.url = "{self.address(index)}";']
        if rng.random() < 0.15:
            return [*lines, f"{name}.flake = false;"]
        for inner in rng.sample(["a", "b", "c.inputs.a"], rng.choice([0, 0, 1, 2])):
            follows = f'follows = "{rng.choice(["", "a", "a"])}"'
            wish = rng.choice([follows, follows, f'url = "{self.address(index)}"'])
            lines.append(f"{name}.inputs.{inner}.{wish};")
        return lines

    def write(self, index):
        """Writes a flake, keeping most of the inputs that it had."""
        top = self.folder / str(index)
        for place in top, top / "sub":
            inputs = self.declared.setdefault(place, {})
            for name in NAMES:
                if not inputs or self.rng.random() < 0.3:
                    wanted = self.rng.random() < {"a": 1, "b": 0.8}.get(name, 0.2)
                    inputs[name] = self.declare(index, name, place != top) if wanted else []
            text = " ".join(line for lines in inputs.values() for line in lines)
            place.mkdir(exist_ok=True)
            (place / "flake.nix").write_text(f"{{ inputs = {{ {text} }}; outputs = {OUTPUTS}; }}")
            self.log.append(f"{place.relative_to(self.folder)}: {text}")
        (top / "data").write_text(str(self.clock))
        self.settle(index)

    def settle(self, index):
        top = self.folder / str(index)
        self.clock += 1000
        if self.in_git[index]:
            git = "git -c user.name=a -c user.email=a -c init.defaultBranch=main"
            script = f"{git} init -q && {git} add -A && {git} commit -qm a --allow-empty"
            dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], f"{self.clock} +0000")
            subprocess.run(script, shell=True, cwd=top, env=os.environ | dates, check=True)
        else:
            for path in top, *top.rglob("*"):
                os.utime(path, (self.clock, self.clock))

    def both(self, index, *arguments):
        lock = self.folder / str(index) / "flake.lock"
        before = lock.read_bytes() if lock.exists() else None
        self.log.append(f"in {index}: {' '.join(arguments)}")
        results, complaints = [], []
        for tool in self.tools:
            if results and results[0][2] != before:
                lock.write_bytes(before) if before else lock.unlink()
            run = subprocess.run([*tool, *arguments], cwd=lock.parent, capture_output=True)
            results.append(
                (run.returncode, run.stdout, lock.read_bytes() if lock.exists() else None)
            )
            complaints.append(run.stderr.decode()[-600:])
        # Nix may take a relative path from the wrong flake, and then fails in one of these ways.
        is_lost = "circular import" in complaints[0] or "valid store path" in complaints[0]
        if results[0][0] and not results[1][0] and is_lost:
            raise Unanswered
        if results[0] != results[1]:
            changes = difflib.unified_diff(*map(lines_of, results), "Nix", "kiln", lineterm="")
            raise Difference("\n".join([*self.log, *complaints, *list(changes)[:40]]))
        self.tally["same failure" if results[0][0] else "same result"] += 1

    def step(self):
        rng = self.rng
        name = rng.choice(["a", "b", "a/a", "a/b", "b/a"])
        override = ["--override-input", name, self.address(0)]
        self.both(
            0, "eval", "--json", "--no-write-lock-file", ".#show", *rng.choice([[], override])
        )
        lasting = ["--override-input", name[0], self.address(0)]
        commands = [["lock"], ["lock"], ["update"], ["update", name], ["lock", *lasting]]
        self.both(0, "flake", *rng.choice(commands))
        self.settle(0)
        self.both(0, "eval", "--json", "--no-write-lock-file", ".#show")

    def run(self):
        (self.folder / "files").write_text("files")
        for index in 3, 2, 1, 0:
            self.write(index)
            if index and self.rng.random() < 0.6:
                self.both(index, "flake", "lock")
                self.settle(index)
        for _ in range(3):
            self.step()
            self.write(self.rng.choice([0, 0, 1, 2, 3]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kiln", required=True, help="the absolute path of kiln")
    parser.add_argument("--nix", required=True, help="the absolute path of stock Nix's `nix`")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=10)
    args = parser.parse_args()
    tally = dict.fromkeys(["same result", "same failure", "unanswered by Nix", "different"], 0)
    for number in range(args.first, args.first + args.count):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_CACHE_HOME"] = scratch + "/cache"
            try:
                Case(args, number, Path(scratch), tally).run()
            except Unanswered:
                tally["unanswered by Nix"] += 1
            except Difference as difference:
                tally["different"] += 1
                print(f"case {number}:\n{difference}\n", flush=True)
    print(", ".join(f"{count} {what}" for what, count in tally.items()))
    # If most steps fail on both sides, agreement proves nothing.
    return 1 if tally["different"] or tally["same result"] < tally["same failure"] else 0


if __name__ == "__main__":
    sys.exit(main())
