/* What a call tells the search: edges, probes and compared operands. It also switches mutants. */

enum { MOST_PROBES = 1 << 22, INFECTED_PROBE = 0, MOST_CASES = 256, CASES_PER_SITE = 4 };
/* The format and the limits of crates/wire/src/operands.rs. */
enum { MAX_OPERAND = 320, MAX_LOG = 48 << 10, MAX_PER_SITE = 40, SLOT_BITS = 10 };
enum kind { INTEGERS, FLOATS, STRINGS };
enum relation { EQUAL, PREFIX, SUFFIX, CONTAINS };

/* The address at which the library is loaded. */
extern const char __ehdr_start __attribute__((visibility("hidden")));

static struct twinfuzz_region edges = {"", 0};
static uint64_t fuel_spent;
static bool is_out_of_fuel;

/* An entry has a probe's number above a byte for its hits. A probe's place is counted from 1. */
static uint32_t entries[MOST_PROBES], place_of[MOST_PROBES], entry_count;

static struct {
    unsigned char bytes[MAX_LOG + 4 * MAX_OPERAND], by_slot[1 << SLOT_BITS];
    size_t length, last_entry;
    /* The last entry is of a call such as `strcmp`, whose answer is about to be compared with 0. */
    bool ends_in_strings;
} operands;

EXPORTED void twinfuzz_begin(const struct options *wanted) {
    options = *wanted;
    fuel_spent = 0;
    is_out_of_fuel = false;
    while (entry_count)
        place_of[entries[--entry_count] >> 8] = 0;
    if (options.trace) {
        operands.length = operands.last_entry = 0;
        fill(operands.by_slot, 0, sizeof operands.by_slot);
    }
}

EXPORTED struct twinfuzz_region twinfuzz_edges(void) {
    return edges;
}

EXPORTED struct twinfuzz_region twinfuzz_probes(void) {
    return (struct twinfuzz_region){entries, entry_count * sizeof *entries};
}

EXPORTED struct twinfuzz_region twinfuzz_operands(void) {
    return (struct twinfuzz_region){operands.bytes, operands.length};
}

EXPORTED uint64_t twinfuzz_fuel_spent(void) {
    return fuel_spent;
}

EXPORTED bool twinfuzz_out_of_fuel(void) {
    return is_out_of_fuel;
}

void twinfuzz_hit(unsigned probe) {
    if (++fuel_spent > options.fuel && options.fuel) {
        is_out_of_fuel = true;
        abandon(TIMEOUT, NULL);
    }
    if (!options.probe)
        return;
    if (!place_of[probe]) {
        entries[entry_count] = probe << 8;
        place_of[probe] = ++entry_count;
    }
    uint32_t *entry = &entries[place_of[probe] - 1];
    *entry += (*entry & 0xff) < 0xff;
}

static bool is_on(unsigned mutant, bool infects) {
    if (!mutant)
        return false;
    twinfuzz_hit(mutant);
    if (mutant == options.mutant && infects)
        twinfuzz_hit(INFECTED_PROBE);
    return mutant == options.mutant;
}

bool twinfuzz_on(unsigned mutant) {
    return is_on(mutant, true);
}

bool twinfuzz_force(bool real, unsigned to_true, unsigned to_false) {
    bool is_true = is_on(to_true, !real), is_false = is_on(to_false, real);
    return is_true || (real && !is_false);
}

bool twinfuzz_branch(bool taken, unsigned if_true, unsigned if_false) {
    unsigned probe = taken ? if_true : if_false;
    if (probe)
        twinfuzz_hit(probe);
    return taken;
}

long long twinfuzz_case(long long subject, unsigned mutant, long long label) {
    enum { NO_LABEL = 0x7a3c59e1 };
    return subject == label && twinfuzz_on(mutant) ? NO_LABEL : subject;
}

static unsigned long long row;

long long twinfuzz_row(long long index) {
    return row = index;
}

long long twinfuzz_shift(unsigned table, unsigned entries, unsigned each) {
    twinfuzz_hit(table);
    if (row >= entries)
        return 0;
    unsigned first = table + 1 + row * each;
    bool is_raised = twinfuzz_on(first);
    return is_raised - (each > 1 && twinfuzz_on(first + 1));
}

const char *twinfuzz_rename(const char *real, unsigned table, unsigned entries) {
    return twinfuzz_shift(table, entries, 1) ? "XX" : real;
}

static void append(const void *bytes, size_t length) {
    copy(operands.bytes + operands.length, bytes, length);
    operands.length += length;
}

/* Logs two operands, unless that repeats the last entry or a limit has been reached. */
static void log_operands(uintptr_t caller, enum kind kind, unsigned char detail,
                         struct twinfuzz_region left, struct twinfuzz_region right) {
    uint32_t site = caller - (uintptr_t)&__ehdr_start;
    unsigned char *count = &operands.by_slot[site * 0x9e3779b1u >> (32 - SLOT_BITS)];
    size_t start = operands.length;
    operands.ends_in_strings = kind == STRINGS;
    if (*count >= MAX_PER_SITE || start >= MAX_LOG)
        return;
    append(&site, sizeof site);
    append((unsigned char[]){kind, detail}, 2);
    for (int side = 0; side < 2; side++) {
        struct twinfuzz_region operand = side ? right : left;
        uint32_t length = LEAST(operand.length, MAX_OPERAND);
        if (kind == STRINGS)
            append(&length, sizeof length);
        append(operand.start, length);
    }
    size_t length = operands.length - start;
    bool repeats = length == start - operands.last_entry;
    for (size_t at = 0; repeats && at < length; at++)
        repeats = operands.bytes[start + at] == operands.bytes[operands.last_entry + at];
    if (repeats) {
        operands.length = start;
    } else {
        operands.last_entry = start;
        ++*count;
    }
}

static __attribute__((noinline, cold)) void log_integers(uintptr_t caller, unsigned __int128 left,
                                                         unsigned __int128 right, int width) {
    log_operands(caller, INTEGERS, width, (struct twinfuzz_region){&left, sizeof left},
                 (struct twinfuzz_region){&right, sizeof right});
}

static void log_strings(uintptr_t caller, enum relation relation, const void *left,
                        size_t left_length, const void *right, size_t right_length) {
    if (options.trace)
        log_operands(caller, STRINGS, relation, (struct twinfuzz_region){left, left_length},
                     (struct twinfuzz_region){right, right_length});
}

static double left_float;

double twinfuzz_left(double operand) {
    return left_float = operand;
}

double twinfuzz_right(double operand) {
    if (options.trace)
        log_operands(CALLER, FLOATS, 0, (struct twinfuzz_region){&left_float, sizeof operand},
                     (struct twinfuzz_region){&operand, sizeof operand});
    return operand;
}

/* Every object file of the library reports the same section of counters. */
void __sanitizer_cov_8bit_counters_init(char *start, char *end) {
    if (start < end)
        edges = (struct twinfuzz_region){start, end - start};
}

/* LLVM passes a constant first. In the log, what was sought comes second. */
#define COMPARISONS(width, type)                                                                   \
    void __sanitizer_cov_trace_cmp##width(type left, type right) {                                 \
        watch_capacity(left, right);                                                               \
        if (options.trace)                                                                         \
            log_integers(CALLER, left, right, width);                                              \
    }                                                                                              \
    void __sanitizer_cov_trace_const_cmp##width(type constant, type subject) {                     \
        if (!options.trace)                                                                        \
            return;                                                                                \
        if (!operands.ends_in_strings || constant != 0)                                            \
            log_integers(CALLER, subject, constant, width);                                        \
        operands.ends_in_strings = false;                                                          \
    }
COMPARISONS(1, uint8_t)
COMPARISONS(2, uint16_t)
COMPARISONS(4, uint32_t)
COMPARISONS(8, uint64_t)

/* `table` holds the number of cases, their width in bits, and then the cases. */
void __sanitizer_cov_trace_switch(uint64_t subject, const uint64_t *table) {
    for (size_t at = 0; options.trace && at < LEAST(table[0], MOST_CASES); at++)
        log_integers(CALLER + (at / CASES_PER_SITE << 26), subject, table[2 + at], table[1] / 8);
}
