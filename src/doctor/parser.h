/* What the parsers of each tool's command line share. */
#ifndef CUDDEV_DOCTOR_PARSER_H
#define CUDDEV_DOCTOR_PARSER_H

#include "command.h"

struct parser {
    struct doctor *doctor;
    struct command *command;
    struct operand state; /* what the next operand inherits */
    const char *awaiting; /* the linker's option that takes the next word as its value */
    unsigned groups;
};

/* As GCC reads them. Unlike a shell it knows no comments, and a carriage return is a blank. */
GPtrArray *response_split(struct doctor *doctor, const char *text);
GPtrArray *response_expand(struct doctor *doctor, const GPtrArray *words, enum tool tool);

void parse_nvcc(struct parser *parser);
void parse_host(struct parser *parser);

/* One word that a driver passes on to the host compiler, or to a linker. */
void parse_host_word(struct parser *parser, const char *word);
void parse_linker_word(struct parser *parser, const char *word);

void add_operand(struct parser *parser, enum operand_kind kind, const char *text);
void add_file_or_source(struct parser *parser, const char *path);
void add_compile_flag(struct parser *parser);

#endif
