/* Cases for string.h, ctype.h and the sorts. Few letters make matches and near misses common. */
#include "random.h"

#include <string.h>

static const char *const alphabets[] = {"a",   "ab",       "aaab",
                                        "abc", "aAzZ@[`{", "a ,\x7f\x80\xe1\xc1\xff"};

/* A function that stops at a limit must not need a NUL there. */
static void drop_needless_nul(uint32_t *bytes, uint64_t limit)
{
    if (limit < *bytes)
        *bytes = (uint32_t)limit;
}

/* The bytes beyond the first string are filled, to show any that are written. */
static void resize_first(struct libc_case *made, uint32_t bytes)
{
    memset(made->first + made->first_bytes, '?', FIRST_BYTES - made->first_bytes);
    made->first_bytes = bytes;
}

static void fit_to_function(struct libc_case *made, uint32_t first_length, uint32_t second_length)
{
    switch (made->function) {
    case MEMCMP:
        made->bits = first_length < second_length ? first_length : second_length;
        /* fall through */
    case STRNLEN:
    case STRNCMP:
    case STRNCASECMP:
        drop_needless_nul(&made->first_bytes, made->bits);
        drop_needless_nul(&made->second_bytes, made->bits);
        break;
    case MEMCHR:
        made->first_bytes -= below(2);
        break;
    case MEMMOVE:
        for (uint32_t at = 0; at < made->first_bytes; at++)
            made->first[at] = (char)at;
        made->bits = below(made->first_bytes + 1);
        for (int side = 0; side < 2; side++)
            made->numbers[side] =
                (int)below(made->first_bytes - made->bits + 1) & (below(2) != 0 ? ~7 : ~0);
        break;
    case STRCPY:
        resize_first(made, second_length + 1);
        break;
    case STRNCAT:
        drop_needless_nul(&made->second_bytes, made->bits);
        /* fall through */
    case STRCAT:
        resize_first(made, first_length + second_length + 1 + below(2));
        break;
    case STRNCPY:
    case STRLCPY:
    case STRLCAT:
        resize_first(made, below(first_length + second_length + 4));
        break;
    case CTYPE:
        made->numbers[0] = between(-1, 255);
        break;
    default:
        break;
    }
}

void make_string_call(struct libc_case *made)
{
    const char *alphabet = ONE_OF(alphabets);
    made->function = (enum function)between(STRLEN, CTYPE);
    const bool is_set =
        (made->function >= STRSPN && made->function <= STRPBRK) || made->function == STRTOK_R;
    const uint32_t first_length = below(below(2) != 0 ? 8 : 90);
    const uint32_t second_length = is_set ? below(4) : below(2) != 0 ? first_length : below(90);
    random_text(made->first, first_length, alphabet);
    random_text(made->second, second_length, alphabet);
    const uint32_t common = is_set ? 0 : below(2 * second_length + 1);
    for (uint32_t at = 0; at < common && at < first_length && at < second_length; at++)
        made->second[at] =
            (char)(made->first[at] ^ (below(40) == 0 && made->first[at] != ' ' ? 0x20 : 0));
    made->first_bytes = first_length + 1;
    made->second_bytes = second_length + 1;
    made->bits = below(8) == 0 ? 1U << 30 : below(first_length + 3);
    made->numbers[0] = (unsigned char)alphabet[below(strlen(alphabet) + 1)];
    made->numbers[0] += 256 * between(-1, 1);
    fit_to_function(made, first_length, second_length);
}

/* Needles that nearly repeat, in haystacks made of their pieces. */
void make_search(struct libc_case *made)
{
    const char *alphabet = ONE_OF(alphabets);
    const uint32_t length = below(below(2) != 0 ? 8 : 40), period = 1 + below(length);
    random_text(made->second, length, alphabet);
    for (uint32_t at = period; at < length; at++)
        if (below(16) != 0)
            made->second[at] = made->second[at - period];
    for (uint32_t pieces = below(20); pieces != 0; pieces--) {
        const uint32_t skipped = below(2) != 0 ? below(length) : 0,
                       taken = below(length - skipped + 1), noise = below(2);
        memcpy(made->first + made->first_bytes, made->second + skipped, taken);
        random_text(made->first + made->first_bytes + taken, noise, alphabet);
        made->first_bytes += taken + noise;
    }
    made->function = below(2) != 0 ? MEMMEM : STRSTR;
    made->first_bytes += made->function == STRSTR;
    made->second_bytes = length + (made->function == STRSTR);
    /* To memmem a NUL is a byte like any other. */
    for (uint32_t at = 0; made->function == MEMMEM && at < FIRST_BYTES; at++) {
        made->first[at] ^= 'a';
        if (at < SECOND_BYTES)
            made->second[at] ^= 'a';
    }
}

void make_sort(struct libc_case *made)
{
    static const uint32_t sizes[] = {1, 2, 3, 4, 8, 12, 16, 21, 40};
    const uint32_t size = ONE_OF(sizes), count = below(below(2) != 0 ? 20 : FIRST_BYTES / size);
    const uint32_t spread = 1 + below(255);
    made->function = (enum function)between(QSORT, BSEARCH);
    const uint32_t order = made->function == BSEARCH ? 0 : below(4);
    for (uint32_t index = 0; index < count; index++) {
        char *element = made->first + (size_t)index * size;
        const uint32_t rising = index * spread / count;
        memset(element,
               (int)(order == 0   ? rising
                     : order == 1 ? spread - rising
                                  : below(spread)),
               size);
        if (made->function == QSORT_R || made->function == QSORT_INLINE)
            random_text(element + 1, size - 1, "abc");
    }
    made->numbers[0] = (int)size;
    made->first_bytes = count * size;
    made->first_skew &= below(2) != 0 ? 4U : 7U;
    made->second[0] = (char)below(spread + 1);
    made->second_bytes = 1;
}
