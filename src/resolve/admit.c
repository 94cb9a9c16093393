#include "admit.h"

#include "callable.h"
#include "homes.h"
#include "layout.h"
#include "process.h"
#include "reach.h"
#include "refusals.h"
#include "registers.h"
#include "remedies.h"

#include <inttypes.h>

struct search {
    struct arena *arena;
    struct process *process;
    const struct request *request;
    struct definition *wanted;
    struct reach reach; /* all that it leads to */
    struct demand demand;
    struct strategy strategy;
    struct admission admission;
    struct error *error;
    bool overflows;
    bool takes_only_callable; /* of the targets, to have room for their constants */
};

enum progress { FOUND, GO_ON, GIVE_UP, STOP };

static uint64_t circle_of(const struct search *search)
{
    return search->request->wanted->module->binary->circle;
}

static bool is_kernel(const struct search *search)
{
    return search->wanted->symbol->kind == SYMBOL_KERNEL;
}

/* Of the binaries in `circles`. */
static struct list unpublished(const struct search *search, struct list targets, uint64_t circles)
{
    struct list fresh = {0};
    FOR_EACH (const struct definition, target, targets)
        if ((target->published & circle_of(search)) == 0 &&
            (target->module->binary->circle & circles) != 0)
            list_add(search->arena, &fresh, target);
    return fresh;
}

/* Every target that an open binary could publish. */
static struct list possible_targets(const struct search *search)
{
    struct process *process = search->process;
    if (process->targets_step == process->step)
        return process->targets;
    const struct list roots = linkable_roots(search->arena, process, UINT64_MAX, false);
    struct reach reach = reach_begin(process, search->arena, REACH_LINKABLE);
    FOR_EACH (struct definition, root, roots)
        reach_add(&reach, root);
    const struct list targets = reach_targets(process, &reach);
    process->targets.count = 0;
    FOR_EACH (const struct definition, target, targets)
        if (!target->module->binary->expected)
            list_add(&process->arena, &process->targets, target);
    process->targets_step = process->step;
    return process->targets;
}

static void add_possible_targets(const struct search *search, struct list *targets)
{
    const struct list more = unpublished(search, possible_targets(search), circle_of(search));
    const unsigned known = ++search->process->visits;
    FOR_EACH (struct definition, target, *targets)
        target->visit = known;
    FOR_EACH (const struct definition, target, more)
        if (target->visit != known)
            list_add(search->arena, targets, target);
}

static struct demand needed_demand(const struct search *search)
{
    const struct list targets = published_targets(search->process, search->arena, circle_of(search),
                                                  search->admission.published);
    const bool is_held = search->request->use == USE_HOLD;
    return (struct demand){.targets = targets,
                           .copies = is_held ? COPIES_WRITTEN : COPIES_MIRRORED};
}

/* What lasts should suit the plugins that are open, although they have published nothing yet. */
static struct demand preferred_demand(const struct search *search)
{
    const enum use use = search->request->use;
    struct demand demand = needed_demand(search);
    if (search->reach.calls_pointers || search->reach.launches) {
        demand.threads = search->request->threads;
        if (use != USE_PLAIN)
            add_possible_targets(search, &demand.targets);
    } else if (use != USE_CAPTURE) {
        /* To mend that for a caller of pointers, all the targets would be compiled again. */
        demand.copies = COPIES_WRITTEN;
    }
    /* Inlining may cost registers, and so a block that the ordinary kernel takes. */
    const bool has_ir = search->wanted->module->ir.fatbin.size != 0;
    if (has_ir)
        demand.threads = search->request->threads;
    if (has_ir && use == USE_HOLD && demand.threads == 0)
        demand.threads = threads_without_inlining(search->process, search->arena, search->wanted);
    if (use == USE_HOLD)
        demand.copies = COPIES_UNCONTESTED;
    return demand;
}

static struct verdict judge(const struct search *search, const struct instance *instance)
{
    if (instance == NULL)
        return (struct verdict){.flaw = FLAW_NOT_LINKED, .culprit = search->wanted};
    if (!is_kernel(search))
        return (struct verdict){0};
    return kernel_may_run(search->process, search->arena, instance, &search->demand);
}

/* The one that it last ran from, one that gathers, or else the oldest, which has fewest copies. */
static bool is_better(const struct instance *older, const struct instance *newer)
{
    const struct instance *chosen = older->definition->chosen;
    return older == chosen || (newer != chosen && !newer->link->gathers);
}

/* Sets the admission's instance and verdict. The verdict is the newest's if none may run. */
static void choose_among_instances(struct search *search)
{
    struct admission *admission = &search->admission;
    struct instance *newest =
        is_kernel(search) ? search->wanted->instances : home_of(search->wanted);
    admission->instance = NULL;
    admission->verdict = judge(search, newest);
    if (admission->verdict.flaw == FLAW_NONE)
        admission->instance = newest;
    if (newest == NULL || !is_kernel(search))
        return;
    for (struct instance *each = newest->older; each != NULL; each = each->older) {
        if (admission->instance != NULL && !is_better(each, admission->instance))
            continue;
        const struct verdict verdict = judge(search, each);
        if (verdict.flaw == FLAW_NONE) {
            admission->instance = each;
            admission->verdict = verdict;
        }
    }
}

/* In the only link, the linker has given every kernel room for every target. */
static bool is_one_link(const struct process *process)
{
    const struct link *only = process->links.count == 1 ? process->links.items[0] : NULL;
    return only != NULL && !only->has_outdated;
}

static bool any_is_pinned(const struct process *process)
{
    FOR_EACH (const struct definition, kernel, process->kernels_in_use)
        if (kernel->calls_pointers && kernel->instances != NULL && kernel->instances->pinned)
            return true;
    return false;
}

/* A link that is alone has not been read. A block of this many threads fits any kernel. */
enum { THREADS_THAT_FIT = 256 };

static bool read_registers_if_needed(const struct search *search)
{
    FOR_EACH (struct link, link, search->process->links)
        if (search->demand.threads > THREADS_THAT_FIT && !link_read(link, search->error))
            return false;
    return true;
}

/* Returns whether the wanted one and all others can run, with the links that there are now. */
static enum progress examine(struct search *search, struct link *proposed)
{
    struct admission *admission = &search->admission;
    if (!read_registers_if_needed(search))
        return STOP;
    choose_among_instances(search);
    struct verdict verdict = admission->verdict;
    const struct instance *stuck = is_kernel(search) ? search->wanted->instances : NULL;
    admission->others = (struct others){0};
    if (admission->instance != NULL &&
        (!is_one_link(search->process) || any_is_pinned(search->process))) {
        admission->others = examine_others(search->process, search->arena, circle_of(search),
                                           admission->published, proposed);
        verdict = admission->others.verdict;
        stuck = admission->others.stuck;
    }
    if (verdict.flaw == FLAW_NONE)
        return FOUND;

    const bool is_others = admission->instance != NULL;
    const bool is_pinned = is_others && stuck != NULL && stuck->pinned && stuck->link != proposed;
    admission->instance = NULL;
    admission->pinned = is_pinned ? stuck : NULL;
    admission->problem =
        refusal_for_flaw(search->arena, search->process, search->wanted, &verdict, is_pinned);
    if (proposed != NULL && search->request->note_rejected != NULL && admission->problem != NULL)
        search->request->note_rejected(admission->problem);
    return remedy_flaw(search->arena, &search->strategy, &verdict, stuck, proposed) ? GO_ON
                                                                                    : GIVE_UP;
}

static enum progress note_overflow(struct search *search)
{
    const struct plan *plan = &search->admission.plan;
    const char *log = arena_printf(search->arena,
                                   "it would have %" PRIu64 " bytes of constant variables, and one "
                                   "link may have %d",
                                   plan->constant_bytes, CONSTANT_BANK_BYTES);
    search->overflows = true;
    search->admission.problem = refusal_by_linker(search->arena, search->wanted, log);
    return remedy_overflow(search->arena, &search->strategy, plan, search->wanted) ? GO_ON
                                                                                   : GIVE_UP;
}

static enum progress propose(struct search *search, struct span image)
{
    struct admission *admission = &search->admission;
    struct link *link = link_propose(search->process, &admission->plan, image, search->error);
    if (link == NULL)
        return STOP;
    link->gathers = search->request->use == USE_GATHER;
    const enum progress progress = examine(search, link);
    if (progress == FOUND)
        admission->proposed = link;
    else
        link_remove(search->process, link);
    return progress;
}

static struct list targets_to_link(const struct search *search)
{
    if (!search->takes_only_callable)
        return search->demand.targets;
    struct reach reach = reach_begin(search->process, search->arena, REACH_CALLS);
    reach_add(&reach, search->wanted);
    return callable_targets(search->process, search->arena, search->wanted, reach.definitions,
                            search->demand.targets);
}

static enum progress try_strategy(struct search *search)
{
    struct admission *admission = &search->admission;
    struct plan *plan = &admission->plan;
    search->strategy.targets = targets_to_link(search);
    if (!plan_make(search->arena, search->process, search->wanted, &search->strategy, plan,
                   search->error))
        return STOP;
    if (plan->lacks_ptx != NULL) {
        refusal_add_ptx(search->arena, admission->problem, search->process, plan->lacks_ptx);
        return GIVE_UP;
    }
    if (plan->constant_bytes > CONSTANT_BANK_BYTES)
        return note_overflow(search);
    search->overflows = false;

    struct span image;
    switch (search->request->link(search->request->context, plan, &image, search->error)) {
    case LINK_MADE:
        return propose(search, image);
    case LINK_REFUSED:
        admission->pinned = NULL;
        admission->problem =
            refusal_by_linker(search->arena, search->wanted, search->error->message);
        return remedy_refusal(&search->strategy, plan, search->wanted, search->error->message)
                   ? GO_ON
                   : GIVE_UP;
    case LINK_TOO_SLOW:
        search->strategy.defers = true;
        return GO_ON;
    case LINK_INTERRUPTED:
        admission->interrupted = true;
        return STOP;
    default:
        return STOP;
    }
}

static enum progress search_with(struct search *search, struct demand demand)
{
    search->demand = demand;
    search->strategy = (struct strategy){0};
    search->overflows = false;
    if (search->wanted->module->binary->from_memory)
        search->strategy.extent = PLAN_BINARY;
    if (search->wanted->troublesome)
        search->strategy.extent = PLAN_WANTED;
    enum progress progress = examine(search, NULL);
    while (progress == GO_ON && !search->arena->failed)
        progress = try_strategy(search);
    return progress;
}

static bool prefers_more(struct demand preferred, struct demand needed)
{
    return preferred.targets.count != needed.targets.count || preferred.copies != needed.copies ||
           preferred.threads != needed.threads;
}

static enum progress search_all(struct search *search)
{
    search->admission.published =
        unpublished(search, reach_targets(search->process, &search->reach), UINT64_MAX);
    const struct demand needed = needed_demand(search);
    const bool is_contented = search->wanted->contented_in == search->process->step &&
                              search->request->threads <= search->wanted->promise.threads;
    if (!is_kernel(search) || is_contented)
        return search_with(search, needed);
    const struct demand preferred = preferred_demand(search);
    enum progress progress = search_with(search, preferred);
    if (progress == GIVE_UP && prefers_more(preferred, needed)) {
        /* A block that does not fit costs the launch, where the rest only costs time. */
        struct demand fitting = needed;
        fitting.threads = preferred.threads;
        if (prefers_more(preferred, fitting) && prefers_more(fitting, needed))
            progress = search_with(search, fitting);
        if (progress == GIVE_UP)
            progress = search_with(search, needed);
        if (progress == FOUND)
            search->wanted->contented_in = search->process->step;
    }
    return progress;
}

static bool reads(struct process *process, struct arena *arena, struct definition *kernel,
                  const struct definition *constant)
{
    struct reach reach = reach_begin(process, arena, REACH_CALLS);
    reach_add(&reach, kernel);
    return constant->visit == reach.visit;
}

/* Only one link is tried, and the kernels move to it when they are next used. */
static enum progress gather_readers(struct search *search)
{
    struct process *process = search->process;
    search->demand = needed_demand(search);
    search->strategy = (struct strategy){.extent = PLAN_WANTED};
    FOR_EACH (struct definition, kernel, process->kernels_in_use)
        if ((kernel->marks & MARK_UNLINKABLE) == 0 && !kernel->troublesome &&
            reads(process, search->arena, kernel, search->wanted))
            list_add(search->arena, &search->strategy.roots, kernel);
    const struct list readers = search->strategy.roots;
    const enum progress progress = try_strategy(search);
    FOR_EACH (struct definition, kernel, readers)
        if (progress == FOUND)
            list_add(search->arena, &search->admission.others.moved, kernel);
    return progress;
}

/* Only a constant, a pointer or a plugin that can be replaced ever makes a kernel move. */
static bool may_move(const struct search *search)
{
    const struct linked_binary *own = search->wanted->module->binary;
    FOR_EACH (const struct definition, definition, search->reach.definitions) {
        const struct linked_binary *binary = definition->module->binary;
        if (is_constant(definition) ||
            (binary != own && (binary->loaded == NULL || !binary->loaded->at_start)))
            return true;
    }
    return search->reach.calls_pointers || search->reach.launches;
}

struct admission admit(struct arena *arena, struct process *process, const struct request *request,
                       struct error *error)
{
    struct search search = {.arena = arena, .process = process, .request = request, .error = error};
    search.reach = reach_begin(process, arena, REACH_ALL);
    reach_add_reference(&search.reach, request->wanted);
    if (search.reach.spoiled.count != 0)
        return (struct admission){.problem = reference_problem(search.reach.spoiled.items[0])};
    search.wanted = request->wanted->definition;

    enum progress progress =
        request->use == USE_GATHER ? gather_readers(&search) : search_all(&search);
    if (progress == GIVE_UP && search.overflows && request->use != USE_GATHER) {
        search.takes_only_callable = true;
        progress = search_all(&search);
    }

    struct admission admission = search.admission;
    if (admission.interrupted)
        return (struct admission){.interrupted = true};
    if (!arena_check(arena, error) || progress == STOP) {
        if (admission.proposed != NULL)
            link_remove(process, admission.proposed);
        return (struct admission){0};
    }
    if (progress != FOUND)
        return (struct admission){.problem = admission.problem, .pinned = admission.pinned};
    admission.problem = NULL;
    admission.watched = may_move(&search);
    return admission;
}

void admission_accept(struct process *process, const struct request *request,
                      const struct admission *admission)
{
    if (admission->proposed != NULL) {
        link_accept(process, admission->proposed);
        layout_accept(&admission->plan);
    }
    FOR_EACH (struct definition, target, admission->published) {
        if (target->published == 0)
            list_add(&process->arena, &process->published, target);
        target->published |= request->wanted->module->binary->circle;
    }
    FOR_EACH (struct definition, kernel, admission->others.moved)
        kernel->chosen = NULL;

    struct definition *wanted = admission->instance->definition;
    if (wanted->symbol->kind != SYMBOL_KERNEL)
        return;
    if (!wanted->in_use)
        list_add(&process->arena, &process->kernels_in_use, wanted);
    wanted->in_use = true;
    wanted->chosen = admission->instance;
    wanted->calls_pointers |= admission->verdict.calls_pointers;
    wanted->watched |= admission->watched;
}
