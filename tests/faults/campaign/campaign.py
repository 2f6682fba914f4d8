"""Brings seeded faults on kiln until so many have struck, and prints how they were spread.

Usage, as root and with $KILN set: campaign.py TOOLS-FOLDER EMPTY-FOLDER FAULT-COUNT SEED
"""

import collections
import concurrent.futures
import sys
from pathlib import Path

from activities import Environment, Lock, Store
from disk import enter_private_memory
from machine import FAULTS, Broken, Machine

# Each gets a disk and a process of its own, and that part of the faults. They mostly wait for the
# kernel's threads, so a long run has more of them than there are cores.
COPIES = min(5, int(sys.argv[3]) // 2000 + 1)
SHARES = [(Store, 35), (Store, 35), (Environment, 20), (Lock, 10)] * COPIES


def run_share(index: int) -> tuple[collections.Counter[tuple[str, str]], str]:
    tools, scratch, count, seed = sys.argv[1:]
    kind, share = SHARES[index]
    folder = Path(scratch, str(index))
    folder.mkdir()
    enter_private_memory(folder)
    machine = Machine(folder / "disk", Path(tools), f"{seed} {index}")
    try:
        activity = kind(machine)
        machine.disk.sync()
        while machine.counts.total() * 100 * COPIES < int(count) * share:
            activity.round()
    except (Broken, OSError) as error:
        story = "\n".join(machine.history)
        return (
            machine.counts,
            f"{story}\n{kind.__name__}, fault {machine.counts.total()}: {error}\n",
        )
    return machine.counts, ""


def main() -> None:
    with concurrent.futures.ProcessPoolExecutor(len(SHARES)) as pool:
        results = list(pool.map(run_share, range(len(SHARES))))
    counts = sum((counts for counts, _ in results), collections.Counter())
    print(" " * 10, *FAULTS)
    for activity in sorted({activity for activity, _ in counts}):
        print(f"{activity:10}", *(f"{counts[activity, name]:{len(name)}}" for name in FAULTS))
    print(f"{counts.total()} faults struck, with seed {sys.argv[4]}")
    sys.exit("\n".join(complaint for _, complaint in results if complaint) or None)


if __name__ == "__main__":
    main()
