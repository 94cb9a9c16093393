/*
 * A name is looked for in the scope where ld.so would look for a host symbol.
 *
 * There are two differences, both because device code may already have inlined its own definition.
 * Of two strong ones ld.so takes the first, silently. That would be right only in part, and is
 * refused instead. And two weak ones are one only if they are the same code, with the same code
 * behind all that they call. Otherwise each binary keeps its own.
 */
#include "offers.h"

#include "names.h"
#include "vtables.h"

struct named_offers {
    struct list strong, weak;
};

static void add_offer(struct offers *offers, struct offer offer)
{
    const struct device_symbol *symbol = offer.reference->symbol;
    struct named_offers *named = map_get(&offers->by_name, symbol->name);
    if (named == NULL) {
        named = ARENA_NEW(offers->arena, struct named_offers);
        map_put(offers->arena, &offers->by_name, symbol->name, named);
    }
    struct offer *kept = ARENA_NEW(offers->arena, struct offer);
    if (named == NULL || kept == NULL)
        return;
    *kept = offer;
    list_add(offers->arena, symbol->binding == BINDING_WEAK ? &named->weak : &named->strong, kept);
}

/* They come first, so that a plugin that is opened again leaves no second one behind. */
static void add_inherited_vtables(struct offers *offers, const struct process *process)
{
    FOR_EACH (const struct linked_module, module, process->modules) {
        if (module->binary->loaded != NULL)
            continue;
        FOR_EACH_REFERENCE (reference, module) {
            const struct linked_binary *heir = heir_of_vtable(reference);
            if (heir != NULL)
                add_offer(offers, (struct offer){reference, heir});
        }
    }
}

struct offers offers_gather(const struct process *process, struct arena *arena)
{
    struct offers offers = {.arena = arena};
    add_inherited_vtables(&offers, process);
    FOR_EACH (const struct linked_binary, binary, process->binaries) {
        FOR_EACH (const struct linked_module, module, binary->modules) {
            if (binary->loaded == NULL || module->original->is_device_runtime)
                continue;
            FOR_EACH_REFERENCE (reference, module->original)
                if (reference->symbol->defined && !symbol_is_private(reference->symbol))
                    add_offer(&offers, (struct offer){reference, binary});
        }
    }
    return offers;
}

static bool is_in_scope(const struct device_reference *user, const struct offer *offer,
                        enum scope scope)
{
    const struct linked_binary *binary = user->module->binary;
    if (offer->binary->expected && !binary->expected)
        return false;
    return scope_between(binary->loaded, offer->binary->loaded) == scope;
}

/* A program exports few names, so a plugin's own definition is usually the only one it sees. */
static bool yields_to_plugin(const struct device_reference *user, const struct offer *offer)
{
    const struct loaded_binary *provider = offer->binary->loaded;
    return provider->position == 0 && !user->module->binary->loaded->at_start &&
           map_get(&provider->exports, user->symbol->name) == NULL;
}

/* libcuddev's archives have no state, and binaries may carry different builds of them. */
static bool is_same_source(const struct offer *one, const struct offer *other)
{
    const struct linked_module *first = one->reference->module, *second = other->reference->module;
    if (code_overrides_malloc(first->code) && code_overrides_malloc(second->code))
        return true;
    return one->reference == other->reference || name_is_libcuddevs(one->reference->symbol->name) ||
           modules_are_equal(first, second);
}

/* A plugin that repeats its library's definition spoils itself, and not that library's others. */
static bool is_fault_of_plugin(const struct device_reference *user, const struct offer *first,
                               const struct offer *second)
{
    const struct loaded_binary *loaded = user->module->binary->loaded;
    return !loaded->at_start && scope_compare(first->binary->loaded, loaded) <= 0 &&
           scope_compare(second->binary->loaded, loaded) > 0;
}

static const struct offer *choose_strong(const struct device_reference *user, struct list strong,
                                         const struct offer **rival)
{
    const struct offer *chosen = NULL, *last_resort = NULL;
    FOR_EACH (const struct offer, offer, strong) {
        if (!is_in_scope(user, offer, SCOPE_NEAR))
            continue;
        /* A library may have a module for each architecture, all with the same names. */
        if (offer->reference->module->image == NULL || yields_to_plugin(user, offer)) {
            last_resort = offer;
        } else if (chosen != NULL && !is_same_source(chosen, offer)) {
            if (!is_fault_of_plugin(user, chosen, offer))
                *rival = offer;
            break;
        } else if (chosen == NULL ||
                   (offer->binary == user->module->binary && chosen->binary != offer->binary)) {
            chosen = offer;
        }
    }
    if (chosen == NULL && !user->symbol->defined)
        return last_resort;
    return chosen;
}

static uint64_t hash_of_address(const void *address)
{
    return hash_mix(1, (uintptr_t)address);
}

/* What a use stands for, without what that uses in turn. */
static uint64_t hash_of_use(const struct offers *offers, const struct device_reference *used)
{
    const struct device_symbol *symbol = used->symbol;
    const bool is_local = symbol->defined && symbol->binding == BINDING_LOCAL;
    if (is_local && (symbol_is_comparable(symbol) || symbol->space == SPACE_SHARED))
        return hash_mix(symbol->size, symbol->fingerprint);
    if (is_local)
        return hash_of_address(used);
    const struct named_offers *named = map_get(&offers->by_name, symbol->name);
    const struct offer *rival = NULL;
    const struct offer *strong = named != NULL ? choose_strong(used, named->strong, &rival) : NULL;
    if (strong == NULL)
        return hash_mix(string_hash(symbol->name), symbol->fingerprint);
    /* Each binary may have its own copy of those. */
    if (code_is_libcuddevs(strong->reference->module->code))
        return hash_mix(string_hash(symbol->name), 1);
    return hash_of_address(strong->reference);
}

/* Equal for weak code that does the same. It is a sum, so that circles of calls need no care. */
static uint64_t identity_of(const struct offers *offers, const struct device_reference *weak)
{
    struct definition *own = &weak->module->definitions[weak->symbol->position];
    if (own->identity != 0)
        return own->identity;
    struct arena scratch = {0};
    struct list found = {0};
    struct map seen = {0};
    uint64_t sum = 0;
    list_add(&scratch, &found, weak->symbol);
    map_add(&scratch, &seen, weak->symbol->name, weak);
    for (size_t next = 0; next < found.count; next++) {
        const struct device_symbol *symbol = found.items[next];
        uint64_t hash = symbol->fingerprint;
        FOR_EACH (const struct device_symbol, used, symbol->uses) {
            hash = hash_mix(hash, hash_of_use(offers, reference_by(own, used)));
            if (symbol_is_comparable(used) && map_add(&scratch, &seen, used->name, used))
                list_add(&scratch, &found, used);
        }
        sum += hash;
    }
    offers->arena->failed |= scratch.failed;
    arena_free(&scratch);
    return own->identity = sum | 1;
}

bool offers_differ(const struct offers *offers, const struct device_reference *user,
                   const struct device_reference *other)
{
    const struct device_symbol *symbol = user->symbol;
    if (!symbol->defined || user->module->image == NULL || user == other)
        return false;
    if (symbol->fingerprint != other->symbol->fingerprint)
        return true;
    const bool is_inherited = other->module->binary->loaded == NULL && symbol_is_vtable(symbol);
    return !is_inherited && symbol_is_comparable(symbol) && symbol->uses.count != 0 &&
           identity_of(offers, user) != identity_of(offers, other);
}

static bool shares_runtime(const struct device_reference *user, const struct offer *offer)
{
    return strcmp(user->module->binary->runtime, offer->binary->runtime) == 0;
}

/* The first in the scope that can be used, or else the first. */
static const struct offer *choose_first(const struct offers *offers,
                                        const struct device_reference *user, struct list among,
                                        enum scope scope)
{
    const struct offer *first = NULL;
    FOR_EACH (const struct offer, offer, among) {
        if (!is_in_scope(user, offer, scope) || offers_differ(offers, user, offer->reference))
            continue;
        /* Any copy of a function will do, but a variable has only one. */
        const bool reachable = user->symbol->kind == SYMBOL_VARIABLE || shares_runtime(user, offer);
        if (offer->reference->module->problem == NULL && reachable)
            return offer;
        if (first == NULL)
            first = offer;
    }
    return first;
}

/* ld.so makes one of a template's variable even across scopes, and device code must then agree. */
static const struct offer *choose_as_host_did(const struct device_reference *user, struct list weak)
{
    const void *host = map_get(&user->module->binary->managed, user->symbol->name);
    FOR_EACH (const struct offer, offer, weak)
        if (host != NULL && map_get(&offer->binary->managed, user->symbol->name) == host &&
            shares_runtime(user, offer))
            return offer;
    return NULL;
}

const struct offer *offers_choose(const struct offers *offers, const struct device_reference *user,
                                  const struct offer **rival)
{
    const struct named_offers *named = map_get(&offers->by_name, user->symbol->name);
    if (named == NULL)
        return NULL;
    const struct offer *offer = choose_strong(user, named->strong, rival);
    if (offer == NULL && user->symbol->space == SPACE_MANAGED) {
        offer = choose_as_host_did(user, named->weak);
        if (offer != NULL && offer->binary == user->module->binary)
            offer = NULL;
    }
    if (offer == NULL)
        offer = choose_first(offers, user, named->weak, SCOPE_NEAR);
    if (offer == NULL)
        offer = choose_first(offers, user, named->strong, SCOPE_FAR);
    if (offer == NULL)
        offer = choose_first(offers, user, named->weak, SCOPE_FAR);
    return offer;
}

const struct offer *offers_foresee(const struct offers *offers, const struct device_reference *user)
{
    const struct named_offers *named = map_get(&offers->by_name, user->symbol->name);
    for (int weak = 0; named != NULL && weak < 2; weak++)
        FOR_EACH (const struct offer, offer, weak ? named->weak : named->strong)
            if (offer->binary->expected && shares_runtime(user, offer))
                return offer;
    return NULL;
}
