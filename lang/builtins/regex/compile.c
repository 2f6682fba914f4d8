/* Translates a pattern straight into instructions. A quantifier rewrites the code of the piece
 * before it, which is always at the end of the program. */
#include "lang/builtins/regex/program.h"
#include "lang/builtins/regex/regex.h"
#include "store/util/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_INSTRUCTIONS = 250000,
    MAX_NESTING = 1000, /* groups within groups, and quantifiers on quantifiers */
    UNBOUNDED = -1,
};

struct regex_compiler {
    const char *cursor;
    const char *end;
    struct regex *regex;
    size_t code_capacity;
    size_t set_capacity;
    int nesting;
    const char *problem; /* the first one found; every loop stops once it is set */
};

/* The code from `start` to the end of the program. */
struct regex_piece {
    size_t start;
    bool can_be_empty;
};

static void fail(struct regex_compiler *compiler, const char *problem)
{
    if (!compiler->problem) {
        compiler->problem = problem;
    }
}

static bool at(const struct regex_compiler *compiler, char byte)
{
    return !compiler->problem && compiler->cursor < compiler->end && *compiler->cursor == byte;
}

static bool skip(struct regex_compiler *compiler, char byte)
{
    bool found = at(compiler, byte);
    compiler->cursor += found;
    return found;
}

/* Lengthens the program and returns the new part. */
static struct regex_instruction *extend(struct regex_compiler *compiler, size_t count)
{
    struct regex *regex = compiler->regex;
    if (regex->length + count >= compiler->code_capacity) {
        compiler->code_capacity = 2 * (regex->length + count) + 16;
        regex->code = memory_resize(regex->code, compiler->code_capacity, sizeof *regex->code);
    }
    regex->length += count;
    if (regex->length > MAX_INSTRUCTIONS) {
        fail(compiler, "it is too large");
    }
    return regex->code + regex->length - count;
}

static void emit(struct regex_compiler *compiler, enum regex_operation operation, size_t argument)
{
    *extend(compiler, 1) =
        (struct regex_instruction){.operation = (uint8_t)operation, .argument = (uint32_t)argument};
}

static void emit_jump(struct regex_compiler *compiler, int32_t offset)
{
    *extend(compiler, 1) = (struct regex_instruction){.operation = REGEX_JUMP, .first = offset};
}

static int32_t length_from(const struct regex_compiler *compiler, size_t start)
{
    return (int32_t)(compiler->regex->length - start);
}

/* Puts a branch before the piece: into it, or else `beyond` instructions past its end. */
static void insert_branch(struct regex_compiler *compiler, struct regex_piece piece,
                          enum regex_operation operation, int32_t beyond)
{
    int32_t length = length_from(compiler, piece.start);
    extend(compiler, 1);
    struct regex_instruction *code = compiler->regex->code + piece.start;
    memmove(code + 1, code, (size_t)length * sizeof *code);
    *code = (struct regex_instruction){
        .operation = (uint8_t)operation,
        .empty_body = piece.can_be_empty && operation == REGEX_REPEAT,
        .first = 1,
        .second = 1 + length + beyond,
    };
}

static bool is_one_byte(const struct regex_compiler *compiler, struct regex_piece piece)
{
    return length_from(compiler, piece.start) == 1 && !piece.can_be_empty;
}

static void finish_loop(struct regex_compiler *compiler, struct regex_piece piece)
{
    if (!piece.can_be_empty) {
        return;
    }
    struct regex *regex = compiler->regex;
    for (size_t i = piece.start; i < regex->length; i++) {
        regex->code[i].in_empty_loop = true;
    }
    regex->has_empty_loop = true;
    emit(compiler, REGEX_CHECKPOINT, 0);
}

static void repeat_any_number(struct regex_compiler *compiler, struct regex_piece piece)
{
    insert_branch(compiler, piece, is_one_byte(compiler, piece) ? REGEX_RUN : REGEX_REPEAT, 1);
    emit_jump(compiler, -length_from(compiler, piece.start));
    finish_loop(compiler, piece);
}

static void repeat_at_least_once(struct regex_compiler *compiler, struct regex_piece piece)
{
    if (is_one_byte(compiler, piece)) {
        struct regex_instruction *copy = extend(compiler, 1);
        *copy = copy[-1];
        repeat_any_number(compiler, (struct regex_piece){piece.start + 1, false});
        return;
    }
    int32_t length = length_from(compiler, piece.start);
    *extend(compiler, 1) = (struct regex_instruction){
        .operation = REGEX_REPEAT,
        .empty_body = piece.can_be_empty,
        .first = -length,
        .second = 1,
    };
    finish_loop(compiler, piece);
}

/* x{2,4} becomes xx(x(x)?)?, and x{2,} becomes xxx*. */
static void repeat_between(struct regex_compiler *compiler, struct regex_piece piece, int minimum,
                           int maximum)
{
    struct regex *regex = compiler->regex;
    size_t length = regex->length - piece.start;
    int copies = maximum == UNBOUNDED ? minimum + 1 : maximum;
    if ((size_t)copies * (length + 1) > MAX_INSTRUCTIONS) {
        fail(compiler, "it is too large");
        return;
    }
    struct regex_instruction *body = memory_resize(NULL, length + 1, sizeof *body);
    memcpy(body, regex->code + piece.start, length * sizeof *body);
    regex->length = piece.start;
    for (int i = 0; i < copies; i++) {
        struct regex_piece copy = {regex->length, piece.can_be_empty};
        memcpy(extend(compiler, length), body, length * sizeof *body);
        if (i >= minimum && maximum == UNBOUNDED) {
            repeat_any_number(compiler, copy);
        } else if (i >= minimum) {
            insert_branch(compiler, copy, REGEX_REPEAT, (copies - i - 1) * ((int32_t)length + 1));
        }
    }
    free(body);
}

/* Returns UNBOUNDED if there is no digit. */
static int parse_count(struct regex_compiler *compiler)
{
    int count = UNBOUNDED;
    while (compiler->cursor < compiler->end && *compiler->cursor >= '0' &&
           *compiler->cursor <= '9') {
        int digit = *compiler->cursor++ - '0';
        if (count <= MAX_INSTRUCTIONS) {
            count = count == UNBOUNDED ? digit : count * 10 + digit;
        }
    }
    return count;
}

static void parse_interval(struct regex_compiler *compiler, struct regex_piece *piece)
{
    int minimum = parse_count(compiler);
    int maximum = skip(compiler, ',') ? parse_count(compiler) : minimum;
    if (!skip(compiler, '}') || minimum == UNBOUNDED ||
        (maximum != UNBOUNDED && maximum < minimum)) {
        fail(compiler, "a count must look like {2}, {2,} or {2,5}");
        return;
    }
    repeat_between(compiler, *piece, minimum, maximum);
    piece->can_be_empty |= minimum == 0;
}

static bool parse_quantifier(struct regex_compiler *compiler, struct regex_piece *piece)
{
    if (skip(compiler, '*')) {
        repeat_any_number(compiler, *piece);
        piece->can_be_empty = true;
    } else if (skip(compiler, '?')) {
        insert_branch(compiler, *piece, REGEX_REPEAT, 0);
        piece->can_be_empty = true;
    } else if (skip(compiler, '+')) {
        repeat_at_least_once(compiler, *piece);
    } else if (skip(compiler, '{')) {
        parse_interval(compiler, piece);
    } else {
        return false;
    }
    return true;
}

static bool parse_alternatives(struct regex_compiler *compiler);

static bool parse_group(struct regex_compiler *compiler)
{
    if (++compiler->nesting > MAX_NESTING) {
        fail(compiler, "it is nested too deeply");
        return false;
    }
    size_t group = ++compiler->regex->group_count;
    emit(compiler, REGEX_SAVE, 2 * group);
    bool can_be_empty = parse_alternatives(compiler);
    emit(compiler, REGEX_SAVE, 2 * group + 1);
    if (!skip(compiler, ')')) {
        fail(compiler, "a '(' is not closed");
    }
    compiler->nesting--;
    return can_be_empty;
}

static void parse_set(struct regex_compiler *compiler)
{
    struct regex *regex = compiler->regex;
    if (regex->set_count == compiler->set_capacity) {
        compiler->set_capacity = 2 * compiler->set_capacity + 4;
        regex->sets = memory_resize(regex->sets, compiler->set_capacity, sizeof *regex->sets);
    }
    fail(compiler,
         regex_parse_bracket(&compiler->cursor, compiler->end, &regex->sets[regex->set_count]));
    emit(compiler, REGEX_SET, regex->set_count++);
}

static void parse_escape(struct regex_compiler *compiler)
{
    if (compiler->cursor == compiler->end || !strchr(".[\\()*+?{|^$", *compiler->cursor)) {
        fail(compiler, "a backslash can only come before one of . [ \\ ( ) * + ? { | ^ $; write "
                       "classes as [[:digit:]], [[:space:]] or [[:alnum:]]");
        return;
    }
    emit(compiler, REGEX_BYTE, (unsigned char)*compiler->cursor++);
}

/* Like all that follow, returns whether what it read can match the empty string. */
static bool parse_term(struct regex_compiler *compiler)
{
    struct regex_piece piece = {.start = compiler->regex->length};
    char byte = *compiler->cursor++;
    switch (byte) {
    case '^':
    case '$': emit(compiler, byte == '^' ? REGEX_AT_START : REGEX_AT_END, 0); return true;
    case '*':
    case '+':
    case '?':
    case '{': fail(compiler, "a quantifier has nothing to repeat"); break;
    case '(': piece.can_be_empty = parse_group(compiler); break;
    case '[': parse_set(compiler); break;
    case '\\': parse_escape(compiler); break;
    case '.': emit(compiler, REGEX_ANY, 0); break;
    default: emit(compiler, REGEX_BYTE, (unsigned char)byte);
    }
    for (int count = 0; parse_quantifier(compiler, &piece); count++) {
        if (count > MAX_NESTING) {
            fail(compiler, "it is nested too deeply");
        }
    }
    return piece.can_be_empty;
}

static bool parse_sequence(struct regex_compiler *compiler)
{
    bool can_be_empty = true;
    while (!compiler->problem && compiler->cursor < compiler->end && !at(compiler, '|') &&
           !at(compiler, ')')) {
        can_be_empty &= parse_term(compiler);
    }
    return can_be_empty;
}

static bool parse_alternatives(struct regex_compiler *compiler)
{
    struct regex *regex = compiler->regex;
    struct regex_piece last = {.start = regex->length};
    bool can_be_empty = parse_sequence(compiler);
    /* Until the end is known, each jump to it holds the index of the jump before. */
    int32_t jump = -1;
    while (skip(compiler, '|')) {
        regex->has_alternatives = true;
        insert_branch(compiler, last, REGEX_EITHER, 1);
        emit_jump(compiler, jump);
        jump = (int32_t)regex->length - 1;
        last.start = regex->length;
        can_be_empty |= parse_sequence(compiler);
    }
    while (jump >= 0) {
        int32_t previous = regex->code[jump].first;
        regex->code[jump].first = length_from(compiler, (size_t)jump);
        jump = previous;
    }
    return can_be_empty;
}

static void add_openings(struct regex *regex, const struct regex_instruction *instruction)
{
    if (instruction->operation == REGEX_BYTE) {
        byte_set_add(&regex->openings, (unsigned char)instruction->argument);
        return;
    }
    for (size_t i = 0; i < 4; i++) {
        regex->openings.words[i] |= instruction->operation == REGEX_ANY
                                        ? UINT64_MAX
                                        : regex->sets[instruction->argument].words[i];
    }
}

/* Numbers the branches and finds the bytes that can open a match. One pass finds them all, since
 * a jump backwards leads only to code that was entered from above. */
static void analyse(struct regex *regex)
{
    bool *reached = memory_zeroed(regex->length + 1, sizeof *reached);
    reached[0] = true;
    for (size_t i = 0; i < regex->length; i++) {
        struct regex_instruction *instruction = &regex->code[i];
        if (instruction->operation >= REGEX_CHECKPOINT) {
            instruction->argument = (uint32_t)regex->branch_count++;
        }
        if (!reached[i]) {
            continue;
        }
        if (instruction->operation <= REGEX_ANY) {
            add_openings(regex, instruction);
        } else if (instruction->first != 0) {
            (reached + i)[instruction->first] = true;
            (reached + i)[instruction->second] = true;
        } else {
            reached[i + 1] = true;
        }
    }
    free(reached);
}

struct regex *regex_compile(const char *pattern, size_t length, const char **problem)
{
    struct regex *regex = memory_zeroed(1, sizeof *regex);
    struct regex_compiler compiler = {.cursor = pattern, .end = pattern + length, .regex = regex};
    regex->can_be_empty = parse_alternatives(&compiler);
    if (compiler.cursor < compiler.end) {
        fail(&compiler, "a ')' has no '('");
    }
    emit(&compiler, REGEX_ACCEPT, 0);
    if (compiler.problem) {
        *problem = compiler.problem;
        regex_free(regex);
        return NULL;
    }
    analyse(regex);
    return regex;
}

void regex_free(struct regex *regex)
{
    if (regex) {
        free(regex->code);
        free(regex->sets);
        free(regex);
    }
}

size_t regex_group_count(const struct regex *regex)
{
    return regex->group_count;
}
