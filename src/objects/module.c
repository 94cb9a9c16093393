/* Modules and their images. */
#include "readers.h"

static void image_free(void *pointer)
{
    struct image *image = pointer;
    image_forget(image);
    g_free(image->options);
    g_free(image);
}

struct module *module_add(struct unit *unit, enum module_state state)
{
    struct module *module = g_new(struct module, 1);
    *module = (struct module){
        .unit = unit, .state = state, .images = g_ptr_array_new_with_free_func(image_free)};
    g_ptr_array_add(unit->modules, module);
    return module;
}

void module_free(void *module)
{
    g_ptr_array_unref(((struct module *)module)->images);
    g_free(module);
}

struct image *image_add(struct module *module, enum code_kind kind, struct span stored)
{
    struct image *image = g_new(struct image, 1);
    *image = (struct image){.module = module, .kind = kind, .stored = stored, .size = stored.size};
    g_ptr_array_add(module->images, image);
    return image;
}

static bool is_readable(const struct image *image)
{
    return (image->kind == CODE_MACHINE || image->kind == CODE_PTX) &&
           image->compression != COMPRESSION_OPAQUE;
}

const struct device_code *image_decode(struct image *image, GError **error)
{
    struct span bytes;
    if (image->code != NULL)
        return image->code;
    if (!is_readable(image))
        image->code = code_new();
    else if (image_bytes(image, &bytes, error))
        image->code = image->kind == CODE_PTX ? ptx_read(bytes, error) : cubin_read(bytes, error);
    return image->code;
}

const struct device_code *image_code(struct image *image, GError **error)
{
    if (image_decode(image, error) == NULL)
        g_prefix_error(error, "%s: %s: ", image->module->unit->name,
                       arch_name(image->kind, image->arch).text);
    return image->code;
}

void image_forget(struct image *image)
{
    g_clear_pointer(&image->code, code_free);
    g_clear_pointer(&image->expanded, g_free);
}

/* Machine code before PTX before LTO IR, and then the newest. */
static bool is_better(const struct image *image, const struct image *best)
{
    return best == NULL || image->kind < best->kind ||
           (image->kind == best->kind && image->arch.number > best->arch.number);
}

struct image *module_best_image(const struct module *module)
{
    struct image *best = NULL;
    FOR_EACH (struct image, image, module->images)
        if (is_readable(image) && is_better(image, best))
            best = image;
    return best;
}

struct image *module_image_for(const struct module *module, struct arch target, bool lto)
{
    struct image *best = NULL;
    FOR_EACH (struct image, image, module->images)
        if (arch_serves(image->kind, image->arch, target) && (lto || image->kind != CODE_LTO) &&
            is_better(image, best))
            best = image;
    return best;
}

char *module_describe_images(const struct module *module)
{
    GString *text = g_string_new(NULL);
    for (unsigned kind = CODE_MACHINE; kind <= CODE_UNKNOWN; kind++) {
        FOR_EACH (const struct image, image, module->images) {
            if (image->kind != kind)
                continue;
            g_string_append_printf(text, "%s%s", text->len == 0 ? "" : " ",
                                   arch_name(image->kind, image->arch).text);
            if (kind == CODE_UNKNOWN)
                g_string_append_printf(text, "(kind %#x)", image->raw_kind);
        }
    }
    return g_string_free(text->len == 0 ? g_string_assign(text, "no code") : text, false);
}

bool module_is_device_runtime(const struct module *module)
{
    return module->id != NULL && strstr(module->id, DEVICE_RUNTIME_MARK) != NULL;
}
