#include "refusals.h"

#include "problems.h"

#include <inttypes.h>

static struct problem *keep(struct arena *arena, struct problem problem)
{
    struct problem *kept = ARENA_NEW(arena, struct problem);
    if (kept != NULL)
        *kept = problem;
    return kept;
}

static const char *with_binary(struct arena *arena, const struct definition *definition)
{
    return arena_printf(arena, "%s of %s", title_of(arena, definition->symbol),
                        definition->module->binary->name);
}

/* The binary that came last of those that the kernel's link adds to the process. */
static const struct linked_binary *find_newcomer(const struct process *process,
                                                 const struct definition *wanted,
                                                 const struct definition *culprit)
{
    const struct linked_binary *newcomer = wanted->module->binary;
    FOR_EACH (const struct linked_binary, binary, process->binaries)
        if (binary == wanted->module->binary || binary == culprit->module->binary)
            newcomer = binary;
    return newcomer;
}

static const char *describe_flaw(struct arena *arena, const struct verdict *verdict,
                                 const char *kernel)
{
    const char *culprit = with_binary(arena, verdict->culprit);
    switch (verdict->flaw) {
    case FLAW_FOREIGN_CODE:
        return arena_printf(arena,
                            "%s could call %s through a pointer, and lacks the shared memory, the "
                            "stack or the code that this was linked with",
                            kernel, culprit);
    case FLAW_FOREIGN_CONSTANTS:
        return arena_printf(arena, "%s could call %s through a pointer, and lacks its constants",
                            kernel, culprit);
    case FLAW_FOREIGN_REGISTERS:
        return arena_printf(arena,
                            "%s could call %s through a pointer, which needs more than that "
                            "kernel's %u registers",
                            kernel, culprit, verdict->registers);
    case FLAW_CONSTANT_ADDRESS:
        return arena_printf(arena, "%s takes the address of %s, which an earlier link holds",
                            kernel, culprit);
    case FLAW_CONSTANT_COPY:
        return arena_printf(arena,
                            "%s would read a copy of %s, which the program writes through its "
                            "address, and a graph's node or a handle cannot refresh that copy",
                            kernel, culprit);
    case FLAW_PROMISED_REGISTERS:
        return arena_printf(
            arena,
            "%s is in use with blocks that leave it %u registers, and the functions "
            "that it could now call need %u",
            kernel, verdict->registers,
            verdict->kernel != NULL ? verdict->kernel->resources.registers : 0);
    case FLAW_PROMISED_SHARED:
        return arena_printf(arena,
                            "%s has been given %" PRIu64 " bytes of dynamic shared memory, and the "
                            "functions that it could now call leave less",
                            kernel, verdict->culprit->promise.shared_bytes);
    case FLAW_PROMISED_RESIDENCE:
        return arena_printf(arena,
                            "the program relies on how many blocks of %s run at once, which the "
                            "shared memory of the functions that it could now call may lower",
                            kernel);
    default:
        return arena_printf(arena, "%s cannot be linked with %s", kernel, culprit);
    }
}

static const char *how_to_be_early(struct arena *arena, const struct linked_binary *late)
{
    if (late->from_memory)
        return arena_printf(arena, "build the code of %s into one of its libraries", late->name);
    if (late->came_otherwise)
        return arena_printf(arena,
                            "declare %s before the first launch, and neither change nor close it "
                            "afterwards, since a declaration serves one dlopen",
                            late->name);
    return arena_printf(
        arena,
        "name %s in CUDDEV_PLUGINS, or give it to cuddev_dynamic_expect before the first launch",
        late->name);
}

struct problem *refusal_for_flaw(struct arena *arena, const struct process *process,
                                 const struct definition *wanted, const struct verdict *verdict,
                                 bool pinned)
{
    const struct linked_binary *late = find_newcomer(process, wanted, verdict->culprit);
    const char *newcomer = late->name;
    const char *kernel =
        with_binary(arena, verdict->kernel != NULL ? verdict->kernel->definition : wanted);
    if (pinned)
        kernel = arena_printf(arena, "%s, which a graph or a handle still holds,", kernel);
    struct problem problem = {.kind = PROBLEM_UNSAFE, .library = newcomer};
    if (verdict->flaw == FLAW_OUTDATED_TARGET) {
        problem.cause =
            arena_printf(arena,
                         "one plugin has replaced another's function, but %s could call "
                         "%s through a pointer, which still leads to the one before",
                         kernel, with_binary(arena, verdict->culprit));
        problem.way_out = "call cudaDeviceReset after replacing the plugin";
        return keep(arena, problem);
    }
    problem.cause = arena_printf(arena, "%s came after the first link, and %s", newcomer,
                                 describe_flaw(arena, verdict, kernel));
    problem.way_out = arena_printf(arena, "%s%s", how_to_be_early(arena, late),
                                   pinned ? ", or destroy that graph first" : "");
    return keep(arena, problem);
}

struct problem *refusal_by_linker(struct arena *arena, const struct definition *wanted,
                                  const char *log)
{
    /* A linker's log has several lines, and a message has one. */
    struct text line = {0};
    for (const char *rest = log; *rest != '\0'; rest += strspn(rest, "\n")) {
        const size_t length = strcspn(rest, "\n");
        text_add(arena, &line, line.length != 0 ? " " : "");
        text_add_bytes(arena, &line, rest, length);
        rest += length;
    }
    const char *binary = wanted->module->binary->name;
    struct problem problem = {.kind = PROBLEM_LINK_FAILED, .library = binary};
    problem.cause = arena_printf(arena, "the device code of %s cannot be linked: %s", binary,
                                 text_string(&line));
    problem.way_out = "mend that; `cuddev prelink PROGRAM` makes the same link with the toolkit's "
                      "nvlink, and needs no GPU";
    if (wanted->module->binary->from_memory)
        problem.way_out = "mend that";
    return keep(arena, problem);
}

void refusal_add_ptx(struct arena *arena, struct problem *problem, const struct process *process,
                     const struct linked_module *lacking)
{
    if (problem != NULL)
        problem->way_out = arena_printf(
            arena, "%s; or compile %s with PTX too (-arch=%s), so that it can be made to fit",
            problem->way_out, lacking->binary->name, arch_name(CODE_MACHINE, process->arch).text);
}
