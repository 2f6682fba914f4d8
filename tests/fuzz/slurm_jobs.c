/* The answers of squeue and sacct: at most one job a line, whose name is a single word. */
#include "store/slurm/control.h"
#include "store/util/vector.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    size_t lines = 1;
    for (size_t i = 0; i < input.length; i++)
        lines += input.data[i] == '\n';
    AUTO_SLURM_JOBS queued = {0}, accounted = {0};
    slurm_jobs_parse_queue(input, &queued);
    slurm_jobs_parse_accounts(input, &accounted);
    REQUIRE(queued.count <= lines && accounted.count <= lines);
    VECTOR_EACH (job, &queued)
        REQUIRE(!strpbrk(job->name, " \n") && !strchr(job->reason, '\n'));
}
