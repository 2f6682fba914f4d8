#include "store/util/file_system.h"

#include <stdint.h>
#include <sys/statfs.h>

#include "store/util/memory.h"

static bool is_local(uint32_t type)
{
    /* The kernel's headers lack several of these, and older ones lack more. */
    static const uint32_t types[] = {
        0x0000ef53, /* ext2, ext3 and ext4 */
        0x58465342, /* XFS */
        0x9123683e, /* Btrfs */
        0x2fc12fc1, /* ZFS */
        0xf2f52010, /* F2FS */
        0xca451a4e, /* bcachefs */
        0x3153464a, /* JFS */
        0x01021994, /* tmpfs */
        0x858458f6, /* ramfs */
        0x794c7630, /* an overlay, whose writable layer cannot be on a network */
    };
    for (size_t i = 0; i < ARRAY_LENGTH(types); i++)
        if (type == types[i])
            return true;
    return false;
}

bool file_system_is_local(int descriptor)
{
    struct statfs status;
    return fstatfs(descriptor, &status) == 0 && is_local((uint32_t)status.f_type);
}

bool file_system_keeps_times(const char *path)
{
    enum { NFS = 0x6969, LUSTRE = 0x0bd00bd0, GPFS = 0x47504653, CEPH = 0x00c36400 };
    struct statfs status;
    if (statfs(path, &status) != 0)
        return false;
    uint32_t type = (uint32_t)status.f_type;
    return is_local(type) || type == NFS || type == LUSTRE || type == GPFS || type == CEPH;
}
