/*
 * What only machine instructions tell about constant banks, and the one change that is made to
 * them.
 *
 * From sm_70 on an instruction has 16 bytes. Its low 12 bits are the opcode, of which the top three
 * give the form of the operands. One that reads a constant has the bank in bits 54 to 58, and the
 * byte offset just below. Bank 0 is the driver's: it holds the parameters, and the address of bank
 * 3, which code adds to a constant's offset to make a pointer. Of older code, the worst is assumed.
 */
#include "cubin.h"

enum { INSTRUCTION_BYTES = 16, BANK_SHIFT = 54, BANK_MASK = 0x1f, COMPILER_BANK = 2 };
enum { OFFSET_SHIFT = 38, USER_BANK = 3, HOPPER = 90 };
enum { OPCODE_MASK = 0xfff, OPCODE_UNIFORM_LOAD = 0x7ac, FIRST_KNOWN_ARCH = 70 };

static bool may_read_constant(uint64_t word)
{
    const unsigned form = word >> 9 & 7;
    return form == 3 || form == 5;
}

static unsigned bank_of(uint64_t word)
{
    return word >> BANK_SHIFT & BANK_MASK;
}

static unsigned offset_of(uint64_t word)
{
    const unsigned shift =
        (word & OPCODE_MASK) == OPCODE_UNIFORM_LOAD ? OFFSET_SHIFT - 1 : OFFSET_SHIFT;
    return word >> shift & 0xffff;
}

static unsigned place_of_bank_address(struct arch arch)
{
    if (arch.number >= 100)
        return 0x120;
    return arch.number >= 90 ? 0xd0 : 0x50;
}

/* Either half. */
static bool may_read_bank_address(uint64_t word, struct arch arch)
{
    return may_read_constant(word) && bank_of(word) == 0 &&
           (offset_of(word) & ~sizeof(uint32_t)) == place_of_bank_address(arch);
}

/* Hopper reads constants with these two alone. */
static bool is_plain_load(uint64_t word)
{
    enum { LDC = 0xb82, ULDC = 0xab9, INDEX_SHIFT = 24, NO_REGISTER = 0xff };
    const unsigned opcode = word & OPCODE_MASK;
    return opcode == ULDC || (opcode == LDC && (word >> INDEX_SHIFT & 0xff) == NO_REGISTER);
}

bool symbol_can_be_rebased(const struct device_symbol *function, struct arch arch)
{
    for (uint64_t at = 0; at < function->bytes.size; at += INSTRUCTION_BYTES) {
        const uint64_t word = span_number(function->bytes, at, sizeof word);
        if (may_read_bank_address(word, arch) && !is_plain_load(word))
            return false;
    }
    return arch.number == HOPPER;
}

void sass_rebase(uint8_t *instructions, uint64_t size, struct arch arch, unsigned offset)
{
    for (uint64_t at = 0; at + INSTRUCTION_BYTES <= size; at += INSTRUCTION_BYTES) {
        uint64_t word;
        memcpy(&word, instructions + at, sizeof word);
        if (!may_read_bank_address(word, arch) || !is_plain_load(word))
            continue;
        const uint64_t wanted = offset + offset_of(word) - place_of_bank_address(arch);
        word ^= (wanted ^ offset_of(word)) << OFFSET_SHIFT;
        word |= (uint64_t)USER_BANK << BANK_SHIFT;
        memcpy(instructions + at, &word, sizeof word);
    }
}

bool sass_reads_bank_address(struct span instructions, struct arch arch)
{
    for (uint64_t at = 0; at < instructions.size; at += INSTRUCTION_BYTES) {
        const uint64_t word = span_number(instructions, at, sizeof word);
        if (may_read_constant(word) && bank_of(word) == 0 &&
            offset_of(word) == place_of_bank_address(arch))
            return true;
    }
    return arch.number < FIRST_KNOWN_ARCH;
}

bool symbol_reads_compiler_bank(const struct device_symbol *function, struct arch arch)
{
    for (uint64_t at = 0; at < function->bytes.size; at += INSTRUCTION_BYTES) {
        const uint64_t word = span_number(function->bytes, at, sizeof word);
        if (may_read_constant(word) && bank_of(word) == COMPILER_BANK)
            return true;
    }
    return arch.number < FIRST_KNOWN_ARCH;
}
