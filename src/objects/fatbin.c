/* Reads fatbin containers and expands their payloads. */
#include "readers.h"

#include <lz4.h>
#include <zstd.h>

static enum code_kind kind_of(unsigned raw_kind)
{
    return raw_kind == ENTRY_KIND_PTX     ? CODE_PTX
           : raw_kind == ENTRY_KIND_CUBIN ? CODE_MACHINE
           : raw_kind == ENTRY_KIND_LTO   ? CODE_LTO
                                          : CODE_UNKNOWN;
}

static char *read_options(struct span header)
{
    const uint32_t pair = span_u32(header, ENTRY_OPTIONS_AT);
    struct span text;
    if (pair == 0 ||
        !span_slice(header, span_u32(header, pair), span_u32(header, (uint64_t)pair + 4), &text) ||
        text.data == NULL)
        return NULL;
    return g_strstrip(g_strndup((const char *)text.data, text.size));
}

static bool read_compression(struct image *image, struct span header, uint64_t flags,
                             GError **error)
{
    if ((flags & (FLAG_LZ4 | FLAG_ZSTD | FLAG_OPAQUE)) == 0)
        return true;
    image->compression = (flags & FLAG_OPAQUE) != 0 ? COMPRESSION_OPAQUE
                         : (flags & FLAG_ZSTD) != 0 ? COMPRESSION_ZSTD
                                                    : COMPRESSION_LZ4;
    image->size = span_number(header, ENTRY_EXPANDED_SIZE_AT, 8);
    if (image->size > PAYLOAD_LIMIT)
        return objects_fail(error, OBJECTS_TOO_BIG,
                            "a payload would expand to %" G_GUINT64_FORMAT
                            " bytes, and the limit is 1 GiB",
                            image->size);
    if (!span_slice(image->stored, 0, span_u32(header, ENTRY_COMPRESSED_SIZE_AT), &image->stored))
        return objects_fail(error, OBJECTS_CORRUPT, "a payload is longer than its fatbin entry");
    return true;
}

static bool read_entries(struct module *module, struct span entries, GError **error)
{
    while (entries.size != 0) {
        struct span header, stored;
        if (!span_slice(entries, 0, span_u32(entries, ENTRY_HEADER_SIZE_AT), &header) ||
            header.size < ENTRY_HEADER_BYTES ||
            !span_slice(entries, header.size, span_number(header, ENTRY_STORED_SIZE_AT, 8),
                        &stored))
            return objects_fail(error, OBJECTS_CORRUPT,
                                "a fatbin entry does not fit its container");

        const unsigned raw_kind = (unsigned)span_number(header, 0, 2);
        const uint64_t flags = span_number(header, ENTRY_FLAGS_AT, 8);
        struct image *image = image_add(module, kind_of(raw_kind), stored);
        image->raw_kind = raw_kind;
        image->entry = (struct span){entries.data, header.size + stored.size};
        image->arch.number = span_u32(header, ENTRY_ARCH_AT);
        image->arch.suffix = (char)((flags & FLAG_SUFFIX_A) != 0   ? 'a'
                                    : (flags & FLAG_SUFFIX_F) != 0 ? 'f'
                                                                   : '\0');
        image->debug = (flags & FLAG_DEBUG) != 0;
        image->unknown_flags = flags & ~(uint64_t)FLAGS_KNOWN;
        if (image->kind == CODE_PTX || image->kind == CODE_LTO)
            image->options = read_options(header);
        if (!read_compression(image, header, flags, error))
            return false;
        entries = span_from(entries, header.size + stored.size);
    }
    return true;
}

bool fatbin_read(struct unit *unit, struct span bytes, enum module_state state, GError **error)
{
    while (bytes.size != 0) {
        /* Linkers pad between containers. */
        if (bytes.data[0] == 0) {
            bytes = span_from(bytes, 1);
            continue;
        }
        if (span_u32(bytes, 0) != FATBIN_MAGIC)
            return objects_fail(error, OBJECTS_CORRUPT, "a fatbin lacks its magic number");
        const uint64_t header_size = span_number(bytes, CONTAINER_HEADER_SIZE_AT, 2);
        struct span entries;
        if (header_size < CONTAINER_HEADER_BYTES ||
            !span_slice(bytes, header_size, span_number(bytes, CONTAINER_SIZE_AT, 8), &entries))
            return objects_fail(error, OBJECTS_CORRUPT, "a fatbin is longer than what holds it");
        if (span_number(bytes, 4, 2) != 1)
            return objects_fail(error, OBJECTS_UNSUPPORTED, "a fatbin of version %u",
                                (unsigned)span_number(bytes, 4, 2));

        struct module *module = module_add(unit, state);
        module->fatbin = (struct span){bytes.data, header_size + entries.size};
        if (!read_entries(module, entries, error))
            return false;
        bytes = span_from(bytes, module->fatbin.size);
    }
    return true;
}

static bool expand(const struct image *image, uint8_t *expanded)
{
    if (image->compression == COMPRESSION_ZSTD)
        return ZSTD_decompress(expanded, image->size, image->stored.data, image->stored.size) ==
               image->size;
    return image->stored.size <= PAYLOAD_LIMIT &&
           LZ4_decompress_safe((const char *)image->stored.data, (char *)expanded,
                               (int)image->stored.size, (int)image->size) == (int)image->size;
}

bool image_bytes(struct image *image, struct span *bytes, GError **error)
{
    if (image->compression == COMPRESSION_NONE || image->compression == COMPRESSION_OPAQUE) {
        *bytes = image->stored;
        return true;
    }
    if (image->expanded == NULL) {
        image->expanded = g_malloc(image->size + 1);
        if (!expand(image, image->expanded)) {
            image_forget(image);
            return objects_fail(error, OBJECTS_CORRUPT,
                                "a payload does not expand to its stated size");
        }
    }
    *bytes = (struct span){image->expanded, image->size};
    return true;
}
