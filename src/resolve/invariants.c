#include "invariants.h"

#include "callable.h"
#include "names.h"
#include "reach.h"
#include "registers.h"

struct examination {
    struct process *process;
    struct arena *arena;
    const struct demand *demand;
    const struct instance *first; /* the kernel that was asked about */
    struct verdict verdict;
};

static bool is_about_constants(enum flaw flaw)
{
    return flaw == FLAW_FOREIGN_CONSTANTS || flaw == FLAW_CONSTANT_ADDRESS ||
           flaw == FLAW_CONSTANT_COPY;
}

static void find_flaw(struct examination *exam, enum flaw flaw, const struct instance *kernel,
                      struct definition *culprit)
{
    struct verdict *verdict = &exam->verdict;
    /* Constants are the last to be mended, because another link may have none of their flaws. */
    if (verdict->flaw != FLAW_NONE &&
        (!is_about_constants(verdict->flaw) || is_about_constants(flaw)))
        return;
    verdict->flaw = flaw;
    verdict->kernel = kernel;
    verdict->culprit = culprit;
    verdict->registers = kernel->resources.registers;
}

bool copy_needs_mirror(const struct instance *copy)
{
    return copy->definition->exposed && copy != home_of(copy->definition);
}

bool copy_is_contested(const struct instance *copy)
{
    const struct instance *home = home_of(copy->definition);
    return copy != home && (copy->definition->anchored || home->held);
}

static bool is_allowed(const struct examination *exam, const struct instance *copy)
{
    if (exam->demand->is_pinned && list_has(exam->first->mirrored, copy))
        return true;
    if (exam->demand->copies == COPIES_UNCONTESTED)
        return !copy_is_contested(copy);
    return exam->demand->copies == COPIES_MIRRORED || !copy_needs_mirror(copy);
}

static void check_constant(struct examination *exam, const struct instance *kernel,
                           struct instance *copy)
{
    if (copy->in_global || copy->resources.absent || list_has(exam->verdict.constants, copy))
        return;
    list_add(exam->arena, &exam->verdict.constants, copy);
    if (is_allowed(exam, copy))
        return;
    find_flaw(exam, FLAW_CONSTANT_COPY, kernel, copy->definition);
    list_add(exam->arena, &exam->verdict.culprit_constants, copy->definition);
}

/* `code_link` is where the function was linked, and decides how it reads each constant. */
static void check_constant_addresses(struct examination *exam, const struct instance *kernel,
                                     const struct definition *user, const struct link *code_link)
{
    if (code_link->is_rebased && code_link == kernel->link)
        return;
    FOR_EACH (const struct device_symbol, used, user->symbol->addresses) {
        struct definition *constant = reference_by(user, used)->definition;
        if (constant == NULL || !is_constant(constant))
            continue;
        const struct instance *linked = instance_in(constant, code_link);
        if (linked == NULL || linked->in_global ||
            instance_in(constant, kernel->link) == home_of(constant))
            continue;
        find_flaw(exam, FLAW_CONSTANT_ADDRESS, kernel, constant);
        list_add(exam->arena, &exam->verdict.culprit_constants, constant);
    }
}

/* Invariants 1 and 4, for code that runs from the kernel's link, or whose twin does. */
static void check_own_code(struct examination *exam, const struct instance *kernel,
                           struct list reached)
{
    FOR_EACH (struct definition, definition, reached) {
        if (!symbol_has_instances(definition->symbol))
            continue;
        struct instance *instance = instance_in(definition, kernel->link);
        if (instance == NULL || instance->outdated) {
            if (!exam->demand->is_pinned)
                find_flaw(exam, FLAW_NOT_LINKED, kernel, definition);
        } else if (is_constant(definition)) {
            check_constant(exam, kernel, instance);
        } else if (definition->symbol->kind != SYMBOL_VARIABLE) {
            check_constant_addresses(exam, kernel, definition, kernel->link);
        }
    }
}

/* What a target's home needs of a kernel that it was not linked with. */
struct foreign_code {
    bool is_portable; /* apart from the rest */
    struct resources resources;
    struct list reached;
};

static bool uses_shared_memory(const struct device_symbol *function)
{
    FOR_EACH (const struct device_symbol, used, function->uses)
        if (used->kind == SYMBOL_VARIABLE && used->space == SPACE_SHARED)
            return true;
    return false;
}

/* The frames are added up, which no chain of calls exceeds unless it recurses. */
static struct foreign_code survey(struct process *process, struct arena *arena,
                                  const struct instance *target)
{
    struct reach reach = reach_begin(process, arena, REACH_CALLS);
    reach_add(&reach, target->definition);
    struct foreign_code code = {.reached = reach.definitions};
    code.is_portable = !reach.calls_pointers && !reach.calls_driver && !reach.calls_device_runtime;
    FOR_EACH (const struct definition, definition, reach.definitions) {
        const struct instance *instance = instance_in(definition, target->link);
        if (instance == NULL) {
            code.is_portable &= definition->symbol->kind == SYMBOL_VARIABLE &&
                                definition->symbol->space == SPACE_GLOBAL;
        } else if (definition->symbol->kind != SYMBOL_VARIABLE) {
            const struct resources *own = &instance->resources;
            code.is_portable &=
                !own->reads_compiler_bank && !uses_shared_memory(definition->symbol);
            if (own->registers > code.resources.registers)
                code.resources.registers = own->registers;
            if (own->barriers > code.resources.barriers)
                code.resources.barriers = own->barriers;
            code.resources.stack_bytes += own->stack_bytes;
        }
    }
    return code;
}

/* The constant in `link` that code from another link would read in its bank. NULL if it is none. */
static struct instance *at_same_offset(const struct instance *linked, const struct link *link)
{
    struct instance *copy = instance_in(linked->definition, link);
    const bool same = copy != NULL && !copy->in_global && !copy->resources.absent &&
                      copy->resources.offset == linked->resources.offset;
    return same ? copy : NULL;
}

/* NULL unless it is a constant that the target's code reads in a bank. */
static const struct instance *read_in_bank(const struct definition *definition,
                                           const struct instance *target)
{
    const struct instance *linked = instance_in(definition, target->link);
    return is_constant(definition) && linked != NULL && !linked->in_global ? linked : NULL;
}

static bool fits_stack(const struct process *process, const struct instance *kernel, uint64_t more)
{
    return more == 0 || kernel->resources.stack_bytes + more <= process->stack_limit;
}

static void check_foreign_code(struct examination *exam, const struct instance *kernel,
                               const struct instance *target)
{
    const struct foreign_code code = survey(exam->process, exam->arena, target);
    if (!code.is_portable || code.resources.barriers > kernel->resources.barriers)
        find_flaw(exam, FLAW_FOREIGN_CODE, kernel, target->definition);
    if (code.resources.registers > kernel->resources.registers)
        find_flaw(exam, FLAW_FOREIGN_REGISTERS, kernel, target->definition);
    if (!fits_stack(exam->process, kernel, code.resources.stack_bytes))
        find_flaw(exam, FLAW_FOREIGN_CODE, kernel, target->definition);

    FOR_EACH (struct definition, definition, code.reached) {
        const struct instance *linked = read_in_bank(definition, target);
        struct instance *copy = linked != NULL ? at_same_offset(linked, kernel->link) : NULL;
        if (copy != NULL) {
            check_constant(exam, kernel, copy);
        } else if (linked != NULL) {
            find_flaw(exam, FLAW_FOREIGN_CONSTANTS, kernel, target->definition);
            list_add(exam->arena, &exam->verdict.culprit_constants, definition);
        } else if (definition->symbol->kind != SYMBOL_VARIABLE) {
            check_constant_addresses(exam, kernel, definition, target->link);
        }
    }
}

bool target_is_portable(struct process *process, struct arena *arena, const struct instance *own)
{
    const struct instance *home = home_of(own->definition);
    const struct foreign_code theirs = survey(process, arena, home);
    const struct foreign_code ours = survey(process, arena, own);
    bool portable = theirs.is_portable && theirs.resources.registers <= ours.resources.registers &&
                    theirs.resources.barriers <= ours.resources.barriers;
    FOR_EACH (const struct definition, definition, theirs.reached) {
        const struct instance *linked = read_in_bank(definition, home);
        portable = portable && (linked == NULL || at_same_offset(linked, own->link) != NULL);
    }
    return portable;
}

bool target_is_twin(struct process *process, struct arena *arena, const struct instance *own)
{
    const struct instance *home = home_of(own->definition);
    struct reach reach = reach_begin(process, arena, REACH_CALLS);
    reach_add(&reach, own->definition);
    /* Each link has a device runtime and an address table of its own. */
    if (reach.calls_device_runtime ||
        (reach.calls_pointers && (own->link->translates || home->link->translates)))
        return false;
    FOR_EACH (const struct definition, definition, reach.definitions) {
        const struct instance *ours = instance_in(definition, own->link);
        const struct instance *theirs = instance_in(definition, home->link);
        if (definition->symbol->kind == SYMBOL_VARIABLE)
            continue;
        if (ours == NULL || theirs == NULL || theirs->outdated ||
            ours->resources.code_hash != theirs->resources.code_hash)
            return false;
    }
    return true;
}

/* The instance in the link that stands for the target's home, or NULL. */
static struct instance *own_instance(const struct instance *home, const struct link *link)
{
    struct instance *own = instance_in(home->definition, link);
    return own == home || (own != NULL && own->twin_link == home->link->number) ? own : NULL;
}

/* Invariant 2. Returns whether one of the functions launches kernels. */
static bool check_functions(struct examination *exam, const struct instance *kernel,
                            struct list reached)
{
    struct list targets = exam->demand->targets;
    /* Outdated code is not what `reached` describes. */
    if (!kernel->link->has_outdated)
        targets =
            callable_targets(exam->process, exam->arena, kernel->definition, reached, targets);
    struct list own_targets = {0};
    FOR_EACH (struct definition, target, targets) {
        const struct instance *home = home_of(target);
        if (target->symbol->kind != SYMBOL_FUNCTION)
            continue;
        const struct instance *own = home != NULL ? own_instance(home, kernel->link) : NULL;
        const struct instance *running = own != NULL && own->translated ? own : home;
        if (running == NULL)
            find_flaw(exam, FLAW_NOT_LINKED, kernel, target);
        else if (running->outdated && !exam->demand->is_pinned)
            find_flaw(exam, FLAW_OUTDATED_TARGET, kernel, target);
        else if (own != NULL)
            list_add(exam->arena, &own_targets, target);
        else
            check_foreign_code(exam, kernel, home);
    }
    struct reach reach = reach_begin(exam->process, exam->arena, REACH_CALLS);
    FOR_EACH (struct definition, target, own_targets)
        reach_add(&reach, target);
    check_own_code(exam, kernel, reach.definitions);
    return reach.launches;
}

/* Invariant 3. */
static void add_children(struct examination *exam, const struct instance *parent)
{
    FOR_EACH (struct definition, target, exam->demand->targets) {
        if (target->symbol->kind != SYMBOL_KERNEL)
            continue;
        struct instance *home = home_of(target);
        struct instance *own = home != NULL ? own_instance(home, parent->link) : NULL;
        struct instance *child = own != NULL ? own : home;
        if (child == NULL)
            find_flaw(exam, FLAW_NOT_LINKED, parent, target);
        else if (!child->link->launches)
            find_flaw(exam, FLAW_FOREIGN_CODE, parent, target);
        else if (!list_has(exam->verdict.children, child))
            list_add(exam->arena, &exam->verdict.children, child);
    }
}

/* Invariant 5. */
static void check_promise(struct examination *exam, const struct instance *kernel)
{
    const struct promise *promise = &kernel->definition->promise;
    unsigned registers = registers_for(promise->threads);
    if (kernel == exam->first && registers_for(exam->demand->threads) < registers)
        registers = registers_for(exam->demand->threads);
    if (promise->registers != 0 && promise->registers < registers)
        registers = promise->registers;
    if (kernel->resources.registers > registers) {
        find_flaw(exam, FLAW_PROMISED_REGISTERS, kernel, kernel->definition);
        if (exam->verdict.flaw == FLAW_PROMISED_REGISTERS && exam->verdict.kernel == kernel)
            exam->verdict.registers = registers;
    }
    if (promise->is_resident && kernel->resources.shared_bytes > promise->static_shared_bytes)
        find_flaw(exam, FLAW_PROMISED_RESIDENCE, kernel, kernel->definition);
    if (promise->shared_bytes != 0 &&
        kernel->resources.shared_bytes + promise->shared_bytes > exam->process->shared_limit)
        find_flaw(exam, FLAW_PROMISED_SHARED, kernel, kernel->definition);
}

static void check_kernel(struct examination *exam, const struct instance *kernel)
{
    struct reach reach = reach_begin(exam->process, exam->arena, REACH_CALLS);
    reach_add(&reach, kernel->definition);
    check_own_code(exam, kernel, reach.definitions);
    const bool target_launches =
        reach.calls_pointers && check_functions(exam, kernel, reach.definitions);
    if (reach.launches || target_launches)
        add_children(exam, kernel);
    /* A pinned kernel and the children that it had are as they were, whatever was said since. */
    if (!exam->demand->is_pinned || kernel->link->number > exam->first->link->number)
        check_promise(exam, kernel);
    exam->verdict.calls_pointers |= reach.calls_pointers || reach.launches;
}

struct verdict kernel_may_run(struct process *process, struct arena *arena,
                              const struct instance *kernel, const struct demand *demand)
{
    struct examination exam = {process, arena, demand, kernel, {0}};
    check_kernel(&exam, kernel);
    for (size_t next = 0; next < exam.verdict.children.count; next++)
        check_kernel(&exam, exam.verdict.children.items[next]);
    return exam.verdict;
}
