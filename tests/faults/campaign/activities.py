"""What users do, each as a round that can be repeated for ever, with what must hold afterwards."""

import json
import os
import shutil
from pathlib import Path

from machine import Machine, expect

VARIANTS = 6


def snapshot(folder: Path) -> dict[str, object]:
    """Each name, with its target or its contents."""
    found: dict[str, object] = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != "kiln-meta"]
        for name in folders + files:
            path = Path(parent, name)
            found[str(path.relative_to(folder))] = (
                os.readlink(path)
                if path.is_symlink()
                else path.is_dir() or (os.access(path, os.X_OK), path.read_bytes())
            )
    return found


def differences(actual: dict[str, object], expected: dict[str, object]) -> list[str]:
    return sorted(name for name in actual | expected if actual.get(name) != expected.get(name))[:9]


class Store:
    """Builds or substitutes one of a few closures, and collects the one before."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.cache = f"file://{machine.disk.folder}.cache"
        self.closures = []
        for variant in range(VARIANTS):
            top = machine.kiln(*self.build(variant), "--no-link", "--print-out-paths").strip()
            machine.kiln("copy", "--no-require-sigs", "--to", self.cache, top)
            self.closures.append((top, set(machine.kiln("path-info", "-r", top).split())))
        machine.check_store()
        self.variant = 0
        machine.kiln(*self.build(0))
        machine.kiln("store", "gc")

    def build(self, variant: int) -> list[str]:
        return ["build", "-f", str(self.machine.tools / "default.nix"), f"top{variant}"]

    def round(self) -> None:
        machine = self.machine
        former, _ = self.closures[self.variant]
        self.variant = (self.variant + machine.random.randrange(1, VARIANTS)) % VARIANTS
        top, closure = self.closures[self.variant]
        link = machine.work / "result"

        def check_result(succeeded: bool) -> None:
            valid = machine.check_store()
            target = "/nix/store/" + link.readlink().name
            expect(target == top or (target == former and not succeeded), f"result is {target}")
            expect(target in valid, "result leads to a path that is not valid")

        machine.promised = set()
        if machine.random.random() < 0.4:
            machine.endure("build", self.build(self.variant), check_result)
        else:
            command = ["build", top, "--substituters", self.cache, "--no-require-sigs"]
            machine.endure("substitute", command, check_result)
        machine.promised = closure

        def check_collection(succeeded: bool) -> None:
            valid = machine.check_store()
            expect(not succeeded or former not in valid, "garbage is left")

        if machine.random.random() < 0.2:
            machine.endure("optimise", ["store", "optimise"], lambda _: machine.check_store())
        machine.endure("collect", ["store", "gc"], check_collection)
        if machine.random.random() < 0.2:
            self.check_tidy()

    def check_tidy(self) -> None:
        machine = self.machine
        machine.kiln("store", "gc")
        present = {f"/nix/store/{name}" for name in os.listdir(machine.store / "nix/store")}
        valid = machine.check_store()
        expect(present == valid, f"remains in the store: {present - valid}")
        state = machine.store / "nix/var/kiln"
        remains = [*state.glob("staging/*"), *state.glob("sessions/*")]
        expect(not remains, f"remains: {remains}")
        expect(os.listdir(machine.work) == ["result"], f"litter: {os.listdir(machine.work)}")


class Environment:
    """Changes a real folder from one set of packages to another."""

    SETS = (
        ["random1.tar", "settings.conda.tar"],
        ["random2.tar", "six1.whl", "tool.conda.tar"],
        ["random1.tar", "random3.tar", "six2.whl"],
        ["settings.conda.tar", "six2.whl", "module.whl"],
    )

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.folder = machine.work / ".kiln/envs/default"
        for name in ("support.nix", "hashes.json"):
            shutil.copy(machine.tools / name, machine.work)
        self.expected = []
        for chosen in range(len(self.SETS)):
            self.chosen = chosen
            shutil.rmtree(machine.work / ".kiln", ignore_errors=True)
            self.want()
            machine.kiln("install")
            self.expected.append(snapshot(self.folder))

    def want(self) -> None:
        files = " ".join(json.dumps(name) for name in self.SETS[self.chosen])
        (self.machine.work / "kiln.nix").write_text(
            f'with import ./support.nix {{ folder = "{self.machine.tools}/archives";'
            " hashes = builtins.fromJSON (builtins.readFile ./hashes.json); };"
            f" {{ shell = environment [ {files} ]; }}"
        )
        self.machine.disk.sync()

    def round(self) -> None:
        machine, choose = self.machine, self.machine.random
        self.chosen = (self.chosen + choose.randrange(1, len(self.SETS))) % len(self.SETS)
        if choose.random() < 0.1:
            shutil.rmtree(machine.work / ".kiln")
        if choose.random() < 0.2:
            machine.kiln("store", "gc")
        self.want()

        def check(succeeded: bool) -> None:
            machine.check_store()
            if succeeded:
                wrong = differences(snapshot(self.folder), self.expected[self.chosen])
                expect(not wrong, f"the folder is wrong in {wrong}")

        # `develop` believes the folder's records, where `install` looks at its files.
        command = choose.choice([["install"], ["develop", "-c", "true"]])
        mode = f"--link-mode={choose.choice(['auto', 'hardlink', 'copy'])}"
        machine.endure("link", [command[0], mode, *command[1:]], check)


class Lock:
    """Adds and removes a request. The solver is a script, since its own files are not kiln's."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        machine.kiln("init")
        self.commands = [["add", "--host-solvers", "tool"], ["remove", "--host-solvers", "tool"]]
        self.states = []
        for command in 2 * self.commands:
            machine.kiln(*command)
            self.states.append(snapshot(machine.work))
        self.states = self.states[2:]
        self.turn = 1

    def round(self) -> None:
        machine = self.machine
        before, after = self.states[self.turn], self.states[1 - self.turn]
        self.turn = 1 - self.turn
        command = list(self.commands[self.turn])

        def check(succeeded: bool) -> None:
            files = snapshot(machine.work)
            for name, contents in after.items():
                allowed = [contents] if succeeded else [contents, before.get(name)]
                expect(files.get(name) in allowed, f"{name} is neither the old nor the new")
            if succeeded:
                tidy = files == after or not machine.undisturbed
                expect(tidy, f"litter: {differences(files, after)}")
                machine.check_store()
            elif files["kiln.nix"] == after["kiln.nix"]:
                machine.disk.sync()  # a command with nothing to write vouches for nothing
                command[:] = ["lock", "--host-solvers"]

        machine.endure("lock", command, check)
