#include "src/project/sync.h"

#include "lang/eval/force.h"
#include "src/resolve/selection.h"
#include "src/shell/development.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* The file may have environments that its requests do not name. */
static void list_environments(void *names)
{
    value root = selection_call(evaluation_subject());
    value set = selection_member(root, SYMBOL(ENVIRONMENTS_ATTRIBUTE));
    struct attrs *attrs = set && value_tag(set) == TAG_ATTRS ? as_attrs(set) : NULL;
    for (uint32_t i = 0; attrs && i < attrs_count(attrs); i++)
        strings_add(names, symbol_text(attrs_name(attrs, i)));
}

static bool sync_environment(struct invocation *invocation, const struct evaluation_flags *flags,
                             const char *name, struct error *error)
{
    AUTO_STRINGS operands = {0};
    AUTO_INSTALLATION present = {0}, linked = {0};
    AUTO_SHELL_ENVIRONMENT environment = {0};
    if (!text_equal(name, DEFAULT_ENVIRONMENT))
        strings_add_owned(&operands, text_format(ENVIRONMENTS_ATTRIBUTE ".\"%s\"", name));
    if (!installation_locate(invocation, flags, operands.count ? operands.items[0] : NULL, &present,
                             error))
        return false;
    AUTO_FREE char *target = NULL;
    AUTO_ERROR no_link = {0};
    if (file_read_link(AT_FDCWD, present.link, &target, &no_link) &&
        !text_equal(target, present.prefix)) {
        report(invocation->reporter, REPORT_WARNING,
               "%s was linked with another environments-dir; 'kiln install' updates it",
               present.link);
        return true;
    }
    if (!file_exists(AT_FDCWD, present.prefix))
        return true;
    if (!development_obtain(invocation, (struct development_request){flags, .operands = &operands},
                            &environment, &linked, error))
        return false;
    if (linked.written || linked.removed)
        report(invocation->reporter, REPORT_NOTICE, "updated %s (%zu files written, %zu removed)",
               present.link, linked.written, linked.removed);
    return true;
}

static bool sync_all(const struct project *project, struct error *error)
{
    struct invocation *invocation = project->invocation;
    const struct evaluation_flags flags = {.file = project->nix.path};
    AUTO_INSTALLATION usual = {0};
    AUTO_STRINGS names = {0};
    if (!installation_locate(invocation, &flags, NULL, &usual, error))
        return false;
    AUTO_FREE char *folder = path_parent(usual.link);
    if (!file_exists(AT_FDCWD, folder) && !file_exists(AT_FDCWD, usual.prefix))
        return true;
    strings_add(&names, DEFAULT_ENVIRONMENT);
    if (!evaluation_run(invocation, &flags, list_environments, &names, error))
        return false;
    strings_make_set(&names);
    VECTOR_EACH (name, &names)
        if (!sync_environment(invocation, &flags, *name, error))
            return error_context(error, "the environment '%s'", *name);
    return true;
}

bool project_sync(const struct project *project, struct error *error)
{
    if (sync_all(project, error))
        return true;
    error_context(error, "%s is written, but not installed",
                  path_base_name(project->lock_file.path));
    return !error->hint && error_hint(error, "'kiln install' tries again");
}
