/* Writes fatbins. fatbin.c describes the format. */
#include "fatbin.h"
#include "write.h"

enum { ENTRY_FORMAT = 0x0101, FIRST_NEWER_ARCH = 100 };

static void put(struct text *fatbin, uint64_t offset, uint64_t value, unsigned size)
{
    /* The text is shorter than planned if memory has run out. */
    if (offset + size > fatbin->length)
        return;
    for (unsigned index = 0; index < size; index++)
        fatbin->bytes[offset + index] = (char)(value >> index * 8);
}

static void add_zeros(struct arena *arena, struct text *fatbin, size_t count)
{
    static const char zeros[ENTRY_HEADER_BYTES];
    text_add_bytes(arena, fatbin, zeros, count);
}

/* Returns where the entry starts. */
static uint64_t begin_entry(struct arena *arena, struct text *fatbin)
{
    if (fatbin->length == 0) {
        add_zeros(arena, fatbin, CONTAINER_HEADER_BYTES);
        put(fatbin, 0, FATBIN_MAGIC, 4);
        put(fatbin, 4, 1, 2);
        put(fatbin, CONTAINER_HEADER_SIZE_AT, CONTAINER_HEADER_BYTES, 2);
    }
    return fatbin->length;
}

static void end_entry(struct text *fatbin)
{
    put(fatbin, CONTAINER_SIZE_AT, fatbin->length - CONTAINER_HEADER_BYTES, 8);
}

static void add_payload(struct arena *arena, struct text *fatbin, uint64_t header,
                        enum code_kind kind, struct span payload)
{
    const uint64_t start = fatbin->length;
    text_add_bytes(arena, fatbin, payload.data, payload.size);
    if (kind == CODE_PTX)
        add_zeros(arena, fatbin, 1);
    text_pad(arena, fatbin);
    put(fatbin, header + ENTRY_HEADER_SIZE_AT, start - header, 4);
    put(fatbin, header + ENTRY_STORED_SIZE_AT, fatbin->length - start, 8);
    end_entry(fatbin);
}

/* The payload stays compressed, under a table that lists this part alone. */
static void add_part(struct arena *arena, struct text *fatbin, const struct image *image)
{
    const uint64_t header = begin_entry(arena, fatbin);
    const uint64_t table = header + ENTRY_HEADER_BYTES;
    text_add_bytes(arena, fatbin, image->part.entry.data, ENTRY_HEADER_BYTES);
    put(fatbin, header + CONCAT_TABLE_AT, ENTRY_HEADER_BYTES, 4);
    add_zeros(arena, fatbin, CONCAT_TABLE_BYTES);
    put(fatbin, table, 1, 4);
    put(fatbin, table + 4, CONCAT_TABLE_BYTES + image->header_size, 4);
    text_add_bytes(arena, fatbin, image->entry.data, image->header_size);
    add_payload(arena, fatbin, header, CODE_UNKNOWN, image->stored);
}

void fatbin_add_entry(struct arena *arena, struct text *fatbin, const struct image *image)
{
    if (image->part.entry.size != 0) {
        add_part(arena, fatbin, image);
        return;
    }
    begin_entry(arena, fatbin);
    text_add_bytes(arena, fatbin, image->entry.data, image->entry.size);
    end_entry(fatbin);
}

void fatbin_add_changed(struct arena *arena, struct text *fatbin, const struct image *image,
                        struct span payload)
{
    const uint64_t header = begin_entry(arena, fatbin);
    const uint64_t flags = span_number(image->entry, ENTRY_FLAGS_AT, 8);
    text_add_bytes(arena, fatbin, image->entry.data, image->header_size);
    put(fatbin, header + ENTRY_FLAGS_AT, flags & ~(uint64_t)(FLAG_LZ4 | FLAG_ZSTD), 8);
    put(fatbin, header + ENTRY_COMPRESSED_SIZE_AT, 0, 4);
    put(fatbin, header + ENTRY_EXPANDED_SIZE_AT, 0, 8);
    add_payload(arena, fatbin, header, image->kind, payload);
}

struct span fatbin_relabel(struct arena *arena, struct span fatbin, struct arch arch)
{
    const uint64_t header = CONTAINER_HEADER_BYTES;
    const uint64_t flags = span_number(fatbin, header + ENTRY_FLAGS_AT, 8);
    struct text copy = {0};
    text_add_bytes(arena, &copy, fatbin.data, fatbin.size);
    put(&copy, header + ENTRY_ARCH_AT, arch.number, 4);
    put(&copy, header + ENTRY_FLAGS_AT, flags & ~(uint64_t)(FLAG_SUFFIX_A | FLAG_SUFFIX_F), 8);
    return text_span(&copy);
}

static void add_options(struct arena *arena, struct text *fatbin, uint64_t header,
                        const char *options)
{
    const uint64_t pair = fatbin->length;
    add_zeros(arena, fatbin, 8);
    put(fatbin, header + ENTRY_OPTIONS_AT, pair - header, 4);
    put(fatbin, pair, fatbin->length - header, 4);
    put(fatbin, pair + 4, strlen(options), 4);
    text_add_bytes(arena, fatbin, options, strlen(options) + 1);
    text_pad(arena, fatbin);
}

static uint64_t flags_of(struct fatbin_label label)
{
    uint64_t flags = FLAGS_LINUX_64;
    if (label.arch.suffix == 'a')
        flags |= FLAG_SUFFIX_A;
    if (label.arch.suffix == 'f')
        flags |= FLAG_SUFFIX_F;
    if (label.kind == CODE_MACHINE && label.arch.number >= FIRST_NEWER_ARCH)
        flags |= FLAG_ON_NEWER_CUBINS;
    return flags;
}

static unsigned entry_kind_of(enum code_kind kind)
{
    if (kind == CODE_LTO)
        return ENTRY_KIND_LTO;
    return kind == CODE_PTX ? ENTRY_KIND_PTX : ENTRY_KIND_CUBIN;
}

void fatbin_add_new(struct arena *arena, struct text *fatbin, struct fatbin_label label,
                    struct span payload)
{
    const uint64_t header = begin_entry(arena, fatbin);
    add_zeros(arena, fatbin, ENTRY_HEADER_BYTES);
    put(fatbin, header, entry_kind_of(label.kind), 2);
    put(fatbin, header + 2, ENTRY_FORMAT, 2);
    put(fatbin, header + ENTRY_VERSION_AT, label.format_version, 4);
    put(fatbin, header + ENTRY_ARCH_AT, label.arch.number, 4);
    put(fatbin, header + ENTRY_FLAGS_AT, flags_of(label), 8);
    if (label.options != NULL)
        add_options(arena, fatbin, header, label.options);
    add_payload(arena, fatbin, header, label.kind, payload);
}

void fatbin_mark_debug(struct text *fatbin)
{
    const uint64_t at = CONTAINER_HEADER_BYTES + ENTRY_FLAGS_AT;
    put(fatbin, at, span_number(text_span(fatbin), at, 8) | FLAG_DEBUG, 8);
}
