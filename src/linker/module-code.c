#include "module-code.h"

#include "../lto/options.h"
#include "../lto/tools.h"
#include "../objects/write.h"
#include "stored.h"

#define DEBUG_PTX_OPTIONS "-g --dont-merge-basicblocks --return-at-end"

/* Where bare IR has the version that a fatbin states. */
enum { IR_MAJOR_AT = 4, IR_MINOR_AT = 5 };

struct piece {
    struct cuddev_wrapper wrapper;
    const char *id;
    const char *ptx_options;
};

/* Whether it was compiled with -G. */
static bool has_debug_information(struct arena *arena, const struct image *image)
{
    if (image->kind == CODE_MACHINE)
        return strstr(cubin_ptxas_options(arena, image->stored), " -g ") != NULL;
    const struct span ptx = image->kind == CODE_PTX ? image->stored : (struct span){0};
    const uint8_t *target = ptx.size != 0 ? memmem(ptx.data, ptx.size, "\n.target", 8) : NULL;
    if (target == NULL)
        return false;
    const struct span rest = span_from(ptx, (uint64_t)(target - ptx.data) + 1);
    const uint8_t *end = memchr(rest.data, '\n', rest.size);
    return end != NULL && memmem(rest.data, (size_t)(end - rest.data), "debug", 5) != NULL;
}

/* Its code has been read, unless it is IR. */
static void wrap_bare(struct arena *arena, struct text *fatbin, const struct image *image,
                      struct recorded_options options)
{
    struct fatbin_label label = {.kind = image->kind, .arch = image->arch};
    const bool debug = has_debug_information(arena, image);
    struct span payload = image->stored;
    if (image->kind == CODE_LTO) {
        label.format_version = (uint32_t)(span_number(payload, IR_MAJOR_AT, 1) << 16 |
                                          span_number(payload, IR_MINOR_AT, 1));
        label.options = options.with_ir;
    } else {
        label.format_version = image->code->format_version;
    }
    if (image->kind == CODE_PTX) {
        label.options =
            arena_printf(arena, "%s%s", options.with_ptx, debug ? " " DEBUG_PTX_OPTIONS : "");
        payload.size = strnlen((const char *)payload.data, payload.size);
    }
    fatbin_add_new(arena, fatbin, label, payload);
    if (debug)
        fatbin_mark_debug(fatbin);
}

static bool add_piece(struct module_code *code, const struct module *module,
                      struct recorded_options options, struct error *error)
{
    struct arena *arena = &code->arena;
    struct text fatbin = {0};
    if (module->offloaded || module->unit->kind == FILE_BITCODE)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is LLVM bitcode or one of clang's offload packages, which NVIDIA's "
                         "linkers do not read. The way out: compile it to PTX.",
                         module->unit->name);
    if (module->state != MODULE_RELOCATABLE)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is not relocatable code. The way out: compile it with -rdc=true.",
                         module->unit->name);
    if (module->fatbin.size != 0)
        text_add_bytes(arena, &fatbin, module->fatbin.data, module->fatbin.size);
    else
        wrap_bare(arena, &fatbin, module->images.items[0], options);
    struct piece *piece = ARENA_NEW(arena, struct piece);
    if (piece != NULL && list_add(arena, &code->pieces, piece))
        *piece = (struct piece){.wrapper.fatbin = fatbin.bytes,
                                .id = arena_string(arena, module->id),
                                .ptx_options = arena_string(arena, options.with_ptx)};
    return arena_check(arena, error);
}

static bool add_pieces(struct module_code *code, const struct binary *binary,
                       struct recorded_options options, struct error *error)
{
    const size_t before = code->pieces.count;
    if (binary->kind == FILE_SHARED_LIBRARY || binary->kind == FILE_EXECUTABLE)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is a linked binary. The way out: add it as a library.", code->name);
    bool added = true;
    FOR_EACH (const struct unit, unit, binary->units)
        FOR_EACH (const struct module, module, unit->modules)
            added = added && add_piece(code, module, options, error);
    if (!added)
        code->pieces.count = before;
    return added && (code->pieces.count != before ||
                     error_set(error, ERROR_UNSUPPORTED, "%s has no device code", code->name));
}

bool module_code_add(struct module_code *code, const void *bytes, size_t size,
                     struct recorded_options options, struct error *error)
{
    /* The readers want it aligned. */
    struct arena scratch = {0};
    struct text copy = {0};
    text_add_bytes(&scratch, &copy, bytes, size);
    struct binary *binary =
        arena_check(&scratch, error) ? binary_parse(code->name, text_span(&copy), error) : NULL;
    const bool added = binary != NULL && add_pieces(code, binary, options, error);
    binary_free(binary);
    arena_free(&scratch);
    return added;
}

/* nvJitLink is loaded only if the cache does not have the answer. */
static struct answer ask_for_ptx(struct arena *scratch, struct nvjitlink *library,
                                 const struct request *request, struct error *error)
{
    const struct cache cache = stored_configure_cache(scratch);
    const struct tools tools = {.nvjitlink = library, .cache = &cache, .arch = request->arch};
    struct answer answer = tools_optimise(scratch, &tools, request);
    if (answer.outcome == OUTCOME_NOT_ASKED && nvjitlink_load(scratch, library, error)) {
        answer = tools_optimise(scratch, &tools, request);
        nvjitlink_unload(library);
    }
    if (answer.outcome == OUTCOME_REFUSED)
        error_set(error, ERROR_UNSUPPORTED, "it is damaged, or newer than %s. %s", library->path,
                  answer.refusal);
    if (answer.outcome == OUTCOME_NO_MEMORY)
        error_set_no_memory(error);
    return answer;
}

/* IR does not say which release made it, so each newer nvJitLink gets a turn. */
static bool compile_ir(struct arena *scratch, const struct image *ir, const char *runtime,
                       struct span *ptx, struct error *error)
{
    struct text entry = {0};
    fatbin_add_entry(scratch, &entry, ir);
    const struct span fatbin = text_span(&entry);
    const struct options options =
        options_read(scratch, ir->options != NULL ? ir->options : "", "");
    struct request request = {.arch = ir->arch, .options = options.floating_point, .is_open = true};
    list_add(scratch, &request.fatbins, &fatbin);
    if (options.line_information)
        list_add(scratch, &request.options, "-lineinfo");

    struct nvjitlink library = {0};
    bool found = nvjitlink_find(scratch, CUDART_VERSION / 1000 * 10, runtime, &library, error);
    while (found) {
        const struct answer answer = ask_for_ptx(scratch, &library, &request, error);
        *ptx = answer.bytes;
        if (answer.outcome != OUTCOME_REFUSED)
            return answer.outcome == OUTCOME_DONE;
        struct error none_newer;
        const unsigned next = library.toolkit + 1;
        found = next % 10 != 0 && nvjitlink_find(scratch, next, runtime, &library, &none_newer);
    }
    return false;
}

static bool add_ptx_of(struct module_code *code, struct piece *piece, const struct image *ir,
                       const char *runtime, struct error *error)
{
    struct arena scratch = {0};
    struct span ptx = {0};
    struct binary *parsed = compile_ir(&scratch, ir, runtime, &ptx, error)
                                ? binary_parse_ptx("nvJitLink's PTX", ptx, error)
                                : NULL;
    if (parsed != NULL) {
        const struct unit *unit = parsed->units.items[0];
        struct text fatbin = {0};
        wrap_bare(&code->arena, &fatbin, module_best_image(unit->modules.items[0]),
                  (struct recorded_options){.with_ptx = piece->ptx_options});
        fatbin_add_entry(&code->arena, &fatbin, ir);
        piece->wrapper.fatbin = fatbin.bytes;
    }
    const bool added = parsed != NULL && arena_check(&code->arena, error);
    binary_free(parsed);
    arena_free(&scratch);
    return added || error_prefix(error, "the LTO IR of %s cannot be compiled: ", code->name);
}

static bool finish_piece(struct module_code *code, struct piece *piece, struct arch gpu,
                         const char *runtime, struct error *error)
{
    struct module *module = module_open(code->name, piece->wrapper.fatbin, error);
    if (module == NULL)
        return false;
    const struct image *image = module_image_for(module, gpu, true);
    const bool finished =
        image == NULL || image->kind != CODE_LTO || add_ptx_of(code, piece, image, runtime, error);
    module_close(module);
    return finished;
}

const struct cuddev_module *module_code_finish(struct module_code *code, struct arch gpu,
                                               const char *runtime, struct error *error)
{
    struct cuddev_module *modules =
        arena_array(&code->arena, code->pieces.count + 1, sizeof *modules);
    if (!arena_check(&code->arena, error))
        return NULL;
    struct cuddev_module *next = modules;
    FOR_EACH (struct piece, piece, code->pieces) {
        if (!finish_piece(code, piece, gpu, runtime, error))
            return NULL;
        *next++ = (struct cuddev_module){&piece->wrapper, piece->id};
    }
    return modules;
}
