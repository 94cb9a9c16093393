#include "module-ir.h"

#include "readers.h"
#include "write.h"

struct module_ir module_copy_ir(struct arena *arena, const struct module *module,
                                const struct image *image)
{
    struct module_ir ir = {0};
    const struct image *match = NULL, *ptx = NULL;
    FOR_EACH (const struct image, other, module->images) {
        const bool is_alike = image != NULL && arch_equal(other->arch, image->arch);
        if (other->kind == CODE_PTX && (is_alike || ptx == NULL))
            ptx = other;
        if (other->kind == CODE_LTO && match == NULL)
            ir.arch = other->arch;
        if (other->kind == CODE_LTO && is_alike && other->entry.size != 0)
            match = other;
    }
    if (match == NULL)
        return ir;
    struct text fatbin = {0};
    fatbin_add_entry(arena, &fatbin, match);
    ir.fatbin = text_span(&fatbin);
    ir.options = arena_string(arena, match->options != NULL ? match->options : "");
    ir.ptx_options = ptx != NULL ? arena_string(arena, ptx->options) : NULL;
    return ir;
}

unsigned cubin_virtual_arch(struct span cubin)
{
    struct arena scratch = {0};
    struct device_code code = {0};
    (void)cubin_read(&scratch, cubin, &code, NULL);
    arena_free(&scratch);
    return code.virtual_arch;
}

/* The note ends with a table of strings, of which only the options name the architecture. */
static const char *options_in_note(struct arena *arena, struct span note)
{
    for (uint64_t offset = 0; offset < note.size; offset++) {
        const char *text = string_at(note, offset);
        if (text == NULL)
            break;
        if (strstr(text, "-arch sm_") != NULL)
            return arena_string(arena, text);
        offset += strlen(text);
    }
    return "";
}

const char *cubin_ptxas_options(struct arena *arena, struct span cubin)
{
    GElf_Ehdr header;
    Elf *elf = elf_open(cubin, &header, NULL);
    const char *options = "";
    for (struct section section = {0}; elf != NULL && section_next(elf, &section);)
        if (strcmp(section.name, ".note.nv.tkinfo") == 0)
            options = options_in_note(arena, section.bytes);
    elf_end(elf);
    return options;
}
