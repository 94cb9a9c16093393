/* Reads the declarations of a PTX file, and which of them each body mentions. */
#include "readers.h"

struct lexer {
    struct span rest;
    GString *token; /* empty at the end */
    bool new_line;  /* between the token before and this one */
};

struct declaration {
    enum symbol_kind kind;
    enum symbol_space space;
    enum symbol_binding binding;
    bool external, has_kind;
    char *name;
    uint64_t size;
    GString *prototype;
};

static bool is_word_byte(uint8_t byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || byte == '%';
}

static void skip_blanks(struct lexer *lexer)
{
    for (lexer->new_line = false; lexer->rest.size != 0;) {
        if (span_starts_with(lexer->rest, "//")) {
            lexer->rest = span_after(lexer->rest, "\n");
            lexer->new_line = true;
        } else if (span_starts_with(lexer->rest, "/*")) {
            lexer->rest = span_after(lexer->rest, "*/");
        } else if (g_ascii_isspace(lexer->rest.data[0]) || lexer->rest.data[0] == '\0') {
            lexer->new_line |= lexer->rest.data[0] == '\n';
            lexer->rest = span_from(lexer->rest, 1);
        } else {
            break;
        }
    }
}

/* A token is a word, a .directive, a version number, a string, or one other byte. */
static bool advance(struct lexer *lexer)
{
    skip_blanks(lexer);
    const struct span rest = lexer->rest;
    g_string_truncate(lexer->token, 0);
    if (rest.size == 0)
        return false;
    uint64_t length = 1;
    if (rest.data[0] == '"')
        length = rest.size - span_after(span_from(rest, 1), "\"").size;
    else if (rest.data[0] == '.' || is_word_byte(rest.data[0]))
        while (length < rest.size && (is_word_byte(rest.data[length]) ||
                                      (g_ascii_isdigit(rest.data[0]) && rest.data[length] == '.')))
            length++;
    g_string_append_len(lexer->token, (const char *)rest.data, (gssize)length);
    lexer->rest = span_from(rest, length);
    return true;
}

static bool is(const struct lexer *lexer, const char *text)
{
    return strcmp(lexer->token->str, text) == 0;
}

static bool at_name(const struct lexer *lexer)
{
    return is_word_byte((uint8_t)lexer->token->str[0]) && !g_ascii_isdigit(lexer->token->str[0]);
}

/* The size of a type such as .b8 or .f64, or 0. */
static uint64_t type_bytes(const struct lexer *lexer)
{
    const char *text = lexer->token->str;
    return lexer->token->len > 2 && text[0] == '.' && strchr("bsuf", text[1]) != NULL
               ? g_ascii_strtoull(text + 2, NULL, 10) / 8
               : 0;
}

/* From "(" to ")". Appends each parameter's type, and its length if it is an array. */
static void read_parameters(struct lexer *lexer, GString *prototype)
{
    g_string_append_c(prototype, '(');
    while (advance(lexer) && !is(lexer, ")")) {
        if (type_bytes(lexer) != 0 || is(lexer, ","))
            g_string_append(prototype, lexer->token->str);
        else if (is(lexer, "[") && advance(lexer) && !is(lexer, "]"))
            g_string_append_printf(prototype, "[%s]", lexer->token->str);
    }
    g_string_append_c(prototype, ')');
}

static void read_qualifier(struct lexer *lexer, struct declaration *declared)
{
    if (is(lexer, ".visible") || is(lexer, ".extern")) {
        declared->binding = BINDING_GLOBAL;
        declared->external = is(lexer, ".extern");
    } else if (is(lexer, ".weak") || is(lexer, ".common")) {
        declared->binding = BINDING_WEAK;
    } else if (is(lexer, ".func") || is(lexer, ".entry")) {
        declared->has_kind = true;
        declared->kind = is(lexer, ".func") ? SYMBOL_FUNCTION : SYMBOL_KERNEL;
    } else if (is(lexer, ".global") || is(lexer, ".const") || is(lexer, ".shared")) {
        declared->has_kind = true;
        declared->kind = SYMBOL_VARIABLE;
        declared->space = is(lexer, ".const")    ? SPACE_CONSTANT
                          : is(lexer, ".shared") ? SPACE_SHARED
                                                 : SPACE_GLOBAL;
    } else if (is(lexer, ".managed")) {
        declared->space = SPACE_MANAGED;
    } else if (type_bytes(lexer) != 0) {
        declared->size = type_bytes(lexer);
    } else if (is(lexer, "[") && advance(lexer)) {
        declared->size *= g_ascii_strtoull(lexer->token->str, NULL, 0);
    } else if (is(lexer, "(") && declared->kind != SYMBOL_VARIABLE) {
        read_parameters(lexer, declared->prototype);
    } else if (at_name(lexer) && declared->name == NULL) {
        declared->name = g_strdup(lexer->token->str);
    }
}

/* Reads up to "{", "=" or ";". Returns the symbol, or NULL if the statement declares none. */
static struct device_symbol *read_declaration(struct lexer *lexer, struct device_code *code)
{
    g_autoptr(GString) prototype = g_string_new(NULL);
    struct declaration declared = {.prototype = prototype};
    while (lexer->token->len != 0 && !is(lexer, "{") && !is(lexer, "=") && !is(lexer, ";")) {
        read_qualifier(lexer, &declared);
        advance(lexer);
    }
    g_autofree char *name = declared.name;
    if (name == NULL || !declared.has_kind)
        return NULL;

    struct device_symbol *symbol = g_hash_table_lookup(code->by_name, name);
    if (symbol == NULL)
        symbol = code_add_symbol(code, g_steal_pointer(&name), declared.kind);
    symbol->binding = declared.binding;
    symbol->defined |= declared.kind == SYMBOL_VARIABLE ? !declared.external : is(lexer, "{");
    if (declared.kind == SYMBOL_VARIABLE) {
        symbol->space = declared.space;
        symbol->size = declared.size;
    } else if (symbol->prototype == NULL) {
        symbol->prototype = g_strdup(prototype->str);
        for (const char *type = prototype->str; (type = strchr(type, '.')) != NULL; type++)
            symbol->parameter_count++;
    }
    return symbol;
}

/* Reads a body or an initial value. Returns false if the text ends inside it. */
static bool read_body(struct lexer *lexer, struct device_code *code, struct device_symbol *owner)
{
    const bool initial_value = is(lexer, "=");
    bool in_call = false, at_start = false;
    for (int depth = !initial_value; advance(lexer);) {
        depth += is(lexer, "{") - is(lexer, "}");
        if (depth <= 0 && is(lexer, initial_value ? ";" : "}"))
            return true;
        struct device_symbol *used = at_start && is(lexer, ".shared")
                                         ? read_declaration(lexer, code)
                                         : g_hash_table_lookup(code->by_name, lexer->token->str);
        in_call = is(lexer, "call") || (in_call && !is(lexer, ";"));
        at_start = is(lexer, ";") || is(lexer, "{") || is(lexer, "}");
        if (owner == NULL)
            continue;
        owner->calls_pointers |= is(lexer, ".callprototype");
        if (used == NULL)
            continue;
        used->used = true;
        g_ptr_array_add(owner->uses, used);
        if (used->kind == SYMBOL_FUNCTION && in_call)
            g_ptr_array_add(owner->calls, used);
        else if (used->kind == SYMBOL_FUNCTION)
            used->address_taken = true;
    }
    return false;
}

/* Without a comment that names the toolkit, it is taken to be the oldest that knows the version. */
static void read_version(struct device_code *code, const char *version)
{
    char *end;
    const unsigned major = (unsigned)g_ascii_strtoull(version, &end, 10) % 100;
    const unsigned minor = *end == '.' ? (unsigned)g_ascii_strtoull(end + 1, NULL, 10) % 10 : 0;
    code->format_version = major << 16 | minor;
    /* CUDA 12.7 was never released, and 12.6 kept the version of 12.5. */
    if (code->toolkit == 0)
        code->toolkit = (major + 4) * 10 + minor + (major == 8 && minor > 5);
}

/* These directives end with their line. Returns false for any other statement. */
static bool read_line_directive(struct lexer *lexer, struct device_code *code)
{
    const bool version = is(lexer, ".version"), target = is(lexer, ".target");
    if (!version && !target && !is(lexer, ".address_size") && !is(lexer, ".file") &&
        !is(lexer, ".loc"))
        return false;
    while (advance(lexer) && !lexer->new_line && lexer->token->str[0] != '.') {
        if (version)
            read_version(code, lexer->token->str);
        if (target && code->arch.number == 0)
            code->arch = arch_parse(lexer->token->str);
    }
    return true;
}

bool ptx_recognise(struct span bytes)
{
    struct lexer lexer = {.rest = span_without_mark(bytes)};
    skip_blanks(&lexer);
    return span_starts_with(lexer.rest, ".version");
}

struct device_code *ptx_read(struct span bytes, GError **error)
{
    g_autoptr(GString) token = g_string_new(NULL);
    struct lexer lexer = {.rest = span_without_mark(bytes), .token = token};
    struct device_code *code = code_new();
    bool whole = true;
    code->relocatable = true;
    code->toolkit = toolkit_named_in(
        span_after((struct span){bytes.data, MIN(bytes.size, 512)}, "Cuda compilation tools,"));

    for (advance(&lexer); whole && token->len != 0;) {
        if (read_line_directive(&lexer, code))
            continue;
        struct device_symbol *symbol = read_declaration(&lexer, code);
        whole = is(&lexer, ";") || read_body(&lexer, code, symbol);
        advance(&lexer);
    }
    if (whole && code->arch.number != 0)
        return code;
    objects_fail(error, OBJECTS_CORRUPT, "%s",
                 whole ? "the PTX names no target" : "the PTX ends inside a statement");
    code_free(code);
    return NULL;
}
