"""A small ext4 file system in a file, mounted where only this process and its children see it."""

import ctypes
import os
import subprocess
from pathlib import Path

SIZE = 32 << 20
INODES = 2048
libc = ctypes.CDLL(None, use_errno=True)


def check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def enter_private_memory(folder: Path) -> None:
    """Gives the process mounts of its own, and memory at `folder`, where a sync costs nothing."""
    new_mounts, private_throughout = 0x20000, 0x44000
    check(libc.unshare(new_mounts))
    check(libc.mount(None, b"/", None, private_throughout, None))
    check(libc.mount(b"none", bytes(folder), b"tmpfs", 0, b"size=256m"))


class Disk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.image = folder.with_suffix(".img")
        folder.mkdir()
        with self.image.open("xb") as image:
            image.truncate(SIZE)
        layout = ["-b", "4096", "-m", "0", "-N", str(INODES), "-E", "lazy_itable_init=0"]
        subprocess.run(["mkfs.ext4", "-q", *layout, self.image], check=True)
        attach = ["losetup", "--find", "--show", str(self.image)]
        self.device = subprocess.check_output(attach, text=True).strip()
        # Detached while it is open, the device goes away with this process, however that ends.
        self.holder = os.open(self.device, os.O_RDONLY)
        subprocess.run(["losetup", "--detach", self.device], check=True)
        self.mount()

    def mount(self) -> None:
        # Without the option, ext4 would hide a missing sync before a rename.
        check(libc.mount(self.device.encode(), bytes(self.folder), b"ext4", 0, b"noauto_da_alloc"))

    def restart(self) -> None:
        """Forgets what is in memory, and replays the journal."""
        check(libc.umount(bytes(self.folder)))
        self.mount()

    def sync(self) -> None:
        folder = os.open(self.folder, os.O_RDONLY)
        check(libc.syncfs(folder))
        os.close(folder)
