/* What rewritten code and the harness call. It comes before the user's code, in any dialect of C or
 * C++, so it includes nothing. */
#ifndef TWINFUZZ_H
#define TWINFUZZ_H
#ifdef __cplusplus
extern "C" {
typedef bool twinfuzz_bool;
#else
typedef _Bool twinfuzz_bool;
#endif
typedef __SIZE_TYPE__ twinfuzz_size;

/* Probes and mutants. A mutant's switch is also its probe, and 0 is no mutant. */
void twinfuzz_hit(unsigned probe);
twinfuzz_bool twinfuzz_on(unsigned mutant);
twinfuzz_bool twinfuzz_force(twinfuzz_bool real, unsigned to_true, unsigned to_false);
twinfuzz_bool twinfuzz_branch(twinfuzz_bool taken, unsigned if_true, unsigned if_false);
/* Gives the subject of a `switch`, or a value that no case has if `label` is disabled. */
long long twinfuzz_case(long long subject, unsigned mutant, long long label);
/* Notes the index at which a table is read. The next two then change that entry. Each entry has
 * `each` mutants, numbered on from the table's probe. */
long long twinfuzz_row(long long index);
long long twinfuzz_shift(unsigned table, unsigned entries, unsigned each);
const char *twinfuzz_rename(const char *real, unsigned table, unsigned entries);
/* The operands of a comparison of floats, which LLVM does not trace. */
double twinfuzz_left(double operand);
double twinfuzz_right(double operand);

/* Bytes that the library owns, as crates/executor/src/native.rs reads them. */
struct twinfuzz_region {
    const void *start;
    twinfuzz_size length;
};

/* Runs `body`, which reads the input, calls `function` and writes the outcome. */
struct twinfuzz_region twinfuzz_run(const void *input, twinfuzz_size length, void (*body)(void),
                                    void (*function)(void));
twinfuzz_bool twinfuzz_is_watched(unsigned parameter);
/* Writes the C++ exception that is being handled as the outcome. */
void twinfuzz_put_exception(void);

/* Memory for one call: for values, for a buffer of exactly this size, and for results. */
void *twinfuzz_value(twinfuzz_size size);
void *twinfuzz_buffer(twinfuzz_size size);
void *twinfuzz_result(twinfuzz_size size);
void *twinfuzz_room(twinfuzz_size item_size, twinfuzz_size most);
twinfuzz_size twinfuzz_capacity(void);
void twinfuzz_store(const volatile void *to, twinfuzz_size size, long long number);
void twinfuzz_point(const volatile void *pointer, void *target);

long long twinfuzz_get_int(void);
void twinfuzz_get_float(const volatile void *to, twinfuzz_size size);
/* Reads the header of a list, text, record or variant. */
twinfuzz_size twinfuzz_get_count(twinfuzz_size most);
void twinfuzz_get_bytes(const volatile void *to, twinfuzz_size length);
void twinfuzz_get_chars(const volatile void *to, twinfuzz_size capacity);
void *twinfuzz_get_string(void);
twinfuzz_bool twinfuzz_get_null(void);

void twinfuzz_put_raw(const void *bytes, twinfuzz_size length);
void twinfuzz_put_null(void);
void twinfuzz_put_bool(twinfuzz_bool flag);
void twinfuzz_put_signed(long long number);
void twinfuzz_put_unsigned(unsigned long long number);
void twinfuzz_put_float(double number);
void twinfuzz_put_list(twinfuzz_size count);
void twinfuzz_put_bytes(const volatile void *bytes, twinfuzz_size length, twinfuzz_bool is_text);
void twinfuzz_put_string(const volatile void *string, twinfuzz_size most, twinfuzz_bool is_text);
/* Writes an error. Without a name, it is called after its status. */
void twinfuzz_put_status(const char *name, long long status);
/* Writes the text in the room. `length` is what the function says it is, or 0. */
void twinfuzz_put_room(twinfuzz_size length, twinfuzz_bool may_be_blank);
/* Ends the call if a list of this length does not fit in the room. */
twinfuzz_size twinfuzz_fitting(twinfuzz_size length);
void twinfuzz_check_read(const volatile void *start, twinfuzz_size size);
/* Notes a part of a result that the function may have left unwritten. */
void twinfuzz_check_written(const volatile void *start, twinfuzz_size size);

#ifdef __cplusplus
}
#endif
#endif
