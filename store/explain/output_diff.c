#include "store/explain/output_diff.h"
#include "store/explain/output_diff/contents.h"
#include "store/explain/output_diff/findings.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/mapping.h"
#include "store/util/path.h"

/* The depth of the recursion is bounded by PATH_MAX, past which `lstat` fails. */
static bool compare_nodes(struct findings *findings, const char *first, const char *second,
                          struct error *error);

static bool compare_directories(struct findings *findings, const char *first, const char *second,
                                struct error *error)
{
    AUTO_STRINGS ours = {0};
    AUTO_STRINGS theirs = {0};
    if (!directory_list(AT_FDCWD, first, &ours, error) ||
        !directory_list(AT_FDCWD, second, &theirs, error))
        return false;
    names_compare(findings, "entry", &ours, &theirs);
    VECTOR_EACH (name, &ours) {
        if (!strings_set_has(&theirs, *name))
            continue;
        AUTO_FREE char *our_child = path_join(first, *name);
        AUTO_FREE char *their_child = path_join(second, *name);
        size_t mark = findings->place.length;
        buffer_format(&findings->place, "%s%s", mark ? "/" : "", *name);
        if (!compare_nodes(findings, our_child, their_child, error))
            return false;
        findings_leave(findings, mark);
    }
    return true;
}

static bool compare_links(struct findings *findings, const char *first, const char *second,
                          struct error *error)
{
    AUTO_FREE char *ours = NULL;
    AUTO_FREE char *theirs = NULL;
    if (!file_read_link(AT_FDCWD, first, &ours, error) ||
        !file_read_link(AT_FDCWD, second, &theirs, error))
        return false;
    struct slice_pair targets = {slice_of(ours), slice_of(theirs)};
    if (!slice_equal(targets.first, targets.second))
        findings_add(findings, cause_of_text(targets.first, targets.second), &targets,
                     "links to another place");
    return true;
}

static bool compare_files(struct findings *findings, const char *first, const char *second,
                          struct error *error)
{
    AUTO_MAPPING ours = {0};
    AUTO_MAPPING theirs = {0};
    if (!mapping_open(AT_FDCWD, first, &ours, error) ||
        !mapping_open(AT_FDCWD, second, &theirs, error))
        return false;
    contents_compare(findings, (struct slice_pair){ours, theirs});
    return true;
}

static const char *describe_kind(mode_t mode)
{
    if (S_ISDIR(mode))
        return "a directory";
    if (S_ISLNK(mode))
        return "a link";
    if (S_ISREG(mode))
        return mode & S_IXUSR ? "an executable file" : "a plain file";
    return "a special file";
}

static bool compare_nodes(struct findings *findings, const char *first, const char *second,
                          struct error *error)
{
    struct stat ours;
    struct stat theirs;
    if (!interrupt_check(error))
        return false;
    if (lstat(first, &ours) != 0 || lstat(second, &theirs) != 0)
        return error_system(error, "cannot compare '%s' with '%s'", first, second);
    if (strcmp(describe_kind(ours.st_mode), describe_kind(theirs.st_mode)) != 0) {
        findings_add(findings, CAUSE_UNKNOWN, NULL, "is first %s, then %s",
                     describe_kind(ours.st_mode), describe_kind(theirs.st_mode));
        return true;
    }
    if (S_ISDIR(ours.st_mode))
        return compare_directories(findings, first, second, error);
    if (S_ISLNK(ours.st_mode))
        return compare_links(findings, first, second, error);
    return !S_ISREG(ours.st_mode) || compare_files(findings, first, second, error);
}

bool difference_explain(const char *first, const char *second, struct buffer *report,
                        struct error *error)
{
    CLEANUP(findings_finish) struct findings findings = {.report = report, .shows_causes = true};
    return compare_nodes(&findings, first, second, error);
}

bool difference_describe(const char *first, const char *second, struct buffer *report,
                         struct error *error)
{
    CLEANUP(findings_finish) struct findings findings = {.report = report};
    return compare_nodes(&findings, first, second, error);
}
