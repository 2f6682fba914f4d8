#include "src/project/one_off.h"

#include "lang/eval/force.h"
#include "src/project/edit.h"
#include "src/project/relock.h"
#include "src/resolve/selection.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

#define PROGRAMS                                                       \
    "  pkgs = import <kiln> { };\n"                                    \
    "  inherit (pkgs.loadLockFor requests ./kiln.lock) all;\n"         \
    "  default = pkgs.linkPrefix \"programs\" all // {\n"              \
    "    realFolder = pkgs.linking.toolFolder \"programs\" { } all;\n" \
    "  };\n"

#define FIELD(name) offsetof(struct one_off_flags, name)

const struct flag one_off_flags_table[] = {
    {"conda", 0, FLAG_SWITCH, FIELD(registries[REGISTRY_CONDA]),
     .help = "the operands are packages of conda-forge"},
    {"pypi", 0, FLAG_SWITCH, FIELD(registries[REGISTRY_PYPI]), .help = "they are PyPI's"},
    {"debian", 0, FLAG_SWITCH, FIELD(registries[REGISTRY_DEBIAN]), .help = "they are Debian's"},
    {.type = FLAG_GROUP, .offset = FIELD(solver), .group = solver_flags_table},
    {0},
};

bool one_off_is_chosen(const struct one_off_flags *flags)
{
    return memchr(flags->registries, true, sizeof flags->registries);
}

struct attribute_probe {
    const struct strings *operands;
    bool found;
};

static void probe_attributes(void *data)
{
    struct attribute_probe *probe = data;
    value root = selection_call(evaluation_subject());
    VECTOR_EACH (operand, probe->operands) {
        const char *first = string_format("%.*s", (int)strcspn(*operand, "."), *operand)->bytes;
        probe->found = probe->found || value_tag(root) != TAG_ATTRS ||
                       attrs_find(as_attrs(root), symbol_from(first));
    }
}

bool one_off_fits(struct invocation *invocation, const struct evaluation_flags *flags)
{
    struct attribute_probe probe = {.operands = &invocation->operands};
    AUTO_FREE char *project = NULL;
    AUTO_ERROR ignored = {0};
    if (flags->file || flags->expression || probe.operands->count == 0)
        return false;
    VECTOR_EACH (operand, probe.operands)
        if (strpbrk(*operand, "/\"") || !request_check(REGISTRY_CONDA, *operand, &ignored))
            return false;
    if (!evaluation_find_project(flags, &project, &ignored) ||
        (project &&
         (!evaluation_run(invocation, flags, probe_attributes, &probe, &ignored) || probe.found)))
        return false;
    if (project)
        report(invocation->reporter, REPORT_NOTICE,
               "%s has no attribute '%s', so conda-forge is asked", project,
               probe.operands->items[0]);
    return true;
}

static bool make_requests(const struct invocation *invocation, const struct one_off_flags *flags,
                          json_t *requests, struct error *error)
{
    enum registry registry = flags->registries[REGISTRY_PYPI]     ? REGISTRY_PYPI
                             : flags->registries[REGISTRY_DEBIAN] ? REGISTRY_DEBIAN
                                                                  : REGISTRY_CONDA;
    AUTO_STRINGS wanted = {0};
    if (flags->registries[0] + flags->registries[1] + flags->registries[2] > 1)
        return error_set(error, "--conda, --pypi and --debian exclude each other");
    if (invocation->operands.count == 0)
        return error_set(error, "name a package, as in: kiln shell jq");
    VECTOR_EACH (operand, &invocation->operands) {
        if (!request_check(registry, *operand, error))
            return false;
        if (request_is_bare_location(*operand) && !strstr(*operand, "://")) {
            error_set(error, "'%s' is a path, which only a project can lock", *operand);
            return error_hint(error, "start one with 'kiln init'");
        }
        /* PyPI has no Python, so a request for one is conda's. */
        AUTO_FREE char *name = request_name(registry, *operand);
        if (registry == REGISTRY_PYPI && text_equal(name, "python"))
            json_array_append_new(json_array_at(requests, "conda"), json_string(*operand));
        else
            strings_add(&wanted, *operand);
    }
    strings_make_set(&wanted);
    json_object_set_new(requests, registries[registry].key, json_from_strings(&wanted));
    if (registry == REGISTRY_PYPI && !json_object_get(requests, "conda"))
        json_object_set_new(requests, "conda", json_pack("[s]", "python=" DEFAULT_PYTHON));
    return true;
}

bool one_off_lock(struct invocation *invocation, const struct one_off_flags *flags, char **file,
                  struct error *error)
{
    AUTO_JSON *requests = json_object();
    AUTO_BUFFER text = {0};
    if (!make_requests(invocation, flags, requests, error))
        return false;
    buffer_append_text(&text, "# Written by kiln " KILN_VERSION ".\nrec {\n  requests = ");
    nix_append_value(&text, requests, "\n  ");
    buffer_append_text(&text, ";\n" PROGRAMS "}\n");

    AUTO_FREE char *folder = NULL;
    AUTO_CLOSE int guard = -1;
    if (!user_cache_path("one-off", buffer_text(&text), &folder, error) ||
        !directory_create(AT_FDCWD, folder, 0700, error) ||
        !project_exclude_others(invocation->reporter, folder, &guard, error))
        return false;
    /* The Nix file is written last, so with it the rest is there. */
    *file = path_join(folder, PROJECT_FILE);
    if (file_exists(AT_FDCWD, *file) && !invocation->settings.cache.refresh)
        return true;
    AUTO_PROJECT project = {0};
    AUTO_RELOCK relock = {&flags->solver, .updates = {.everything = true, .package_set = true}};
    if (!project_load(invocation, *file, &project, error))
        return false;
    buffer_free(&project.nix.text);
    project.nix.text = TAKE(text);
    return project_evaluate(&project, error) && relock_solve(&project, &relock, error) &&
           project_write(&project, error);
}
