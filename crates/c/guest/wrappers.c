/* What the linker puts around functions of the C library. Each `WRAP` here makes it do so.
 *
 * A wrapper logs what is compared, and checks the memory before AddressSanitizer does, whose own
 * finding would cost a new process. */

#define WRAP(result, name, parameters)                                                             \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters

/* The length of a string, all of which is read. */
static size_t checked_length(const char *string, size_t most) {
    size_t length = length_of(string, most);
    check(string, LEAST(length + 1, most), "read");
    return length;
}

static void check_copy(void *to, const void *from, size_t size, bool may_overlap) {
    check(from, size, "read");
    check(to, size, "write");
    size_t distance = to < from ? (char *)from - (char *)to : (char *)to - (char *)from;
    if (!may_overlap && distance && distance < size)
        undefined("the source and the target of a copy overlap");
}

WRAP(void *, __asan_memcpy, (void *to, const void *from, size_t size)) {
    check_copy(to, from, size, false);
    return __real___asan_memcpy(to, from, size);
}

WRAP(void *, __asan_memmove, (void *to, const void *from, size_t size)) {
    check_copy(to, from, size, true);
    return __real___asan_memmove(to, from, size);
}

WRAP(void *, __asan_memset, (void *start, int byte, size_t size)) {
    check(start, size, "write");
    return __real___asan_memset(start, byte, size);
}

WRAP(size_t, strlen, (const char *string)) {
    return checked_length(string, SIZE_MAX);
}

WRAP(char *, strcpy, (char *to, const char *from)) {
    check_copy(to, from, length_of(from, SIZE_MAX) + 1, false);
    return __real_strcpy(to, from);
}

WRAP(char *, strncpy, (char *to, const char *from, size_t size)) {
    checked_length(from, size);
    check(to, size, "write");
    return __real_strncpy(to, from, size);
}

WRAP(char *, strcat, (char *to, const char *from)) {
    check_copy(to + checked_length(to, SIZE_MAX), from, length_of(from, SIZE_MAX) + 1, false);
    return __real_strcat(to, from);
}

WRAP(int, sprintf, (char *to, const char *format, ...)) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    check(to, (size_t)length + 1, "write");
    va_start(arguments, format);
    length = vsprintf(to, format, arguments);
    va_end(arguments);
    return length;
}

static int compare_memory(uintptr_t caller, const unsigned char *left, const unsigned char *right,
                          size_t size) {
    check(left, size, "read");
    check(right, size, "read");
    log_strings(caller, EQUAL, left, size, right, size);
    for (size_t at = 0; at < size; at++)
        if (left[at] != right[at])
            return left[at] - right[at];
    return 0;
}

WRAP(int, memcmp, (const void *left, const void *right, size_t size)) {
    return compare_memory(CALLER, left, right, size);
}

WRAP(int, bcmp, (const void *left, const void *right, size_t size)) {
    return compare_memory(CALLER, left, right, size);
}

/* How much of a string the log can show. A comparison need not read it all, so it may lack an end. */
static size_t shown_length(const char *string, size_t most) {
    size_t length = 0;
    while (length < LEAST(most, MAX_OPERAND) && !__asan_region_is_poisoned(string + length, 1) &&
           string[length])
        length++;
    return length;
}

static int compare_strings(uintptr_t caller, const char *left, const char *right, size_t most,
                           bool ignores_case) {
    int order = 0;
    size_t read = 0;
    while (read < most) {
        unsigned char ours = left[read], theirs = right[read];
        read++;
        order = ignores_case ? tolower(ours) - tolower(theirs) : ours - theirs;
        if (order || !ours)
            break;
    }
    check(left, read, "read");
    check(right, read, "read");
    if (options.trace) {
        /* With a limit, the operand that is just as long is sought at the start of the other. */
        size_t lengths[] = {shown_length(left, SIZE_MAX), shown_length(right, SIZE_MAX)};
        if (lengths[1] == most)
            log_strings(caller, PREFIX, left, lengths[0], right, most);
        else if (lengths[0] == most)
            log_strings(caller, PREFIX, right, lengths[1], left, most);
        else
            log_strings(caller, EQUAL, left, LEAST(lengths[0], most), right, LEAST(lengths[1], most));
    }
    return order;
}

WRAP(int, strcmp, (const char *left, const char *right)) {
    return compare_strings(CALLER, left, right, SIZE_MAX, false);
}

WRAP(int, strncmp, (const char *left, const char *right, size_t most)) {
    return compare_strings(CALLER, left, right, most, false);
}

WRAP(int, strcasecmp, (const char *left, const char *right)) {
    return compare_strings(CALLER, left, right, SIZE_MAX, true);
}

WRAP(int, strncasecmp, (const char *left, const char *right, size_t most)) {
    return compare_strings(CALLER, left, right, most, true);
}

WRAP(char *, strstr, (const char *text, const char *sought)) {
    size_t length = checked_length(sought, SIZE_MAX);
    if (options.trace)
        log_strings(CALLER, CONTAINS, text, shown_length(text, SIZE_MAX), sought, length);
    return __real_strstr(text, sought);
}

static void *find_byte(uintptr_t caller, const char *start, char sought, size_t most, bool ends) {
    size_t at = 0;
    while (at < most && start[at] != sought && (start[at] || !ends))
        at++;
    check(start, LEAST(at + 1, most), "read");
    bool is_found = at < most && start[at] == sought;
    if (!is_found)
        log_strings(caller, CONTAINS, start, at, &sought, 1);
    return is_found ? (char *)start + at : NULL;
}

WRAP(char *, strchr, (const char *text, int sought)) {
    return find_byte(CALLER, text, sought, SIZE_MAX, true);
}

WRAP(void *, memchr, (const void *start, int sought, size_t size)) {
    return find_byte(CALLER, start, sought, size, false);
}

/* A failed assertion is to C what a panic is to Rust. */
WRAP(void, __assert_fail, (const char *condition)) {
    snprintf(message, sizeof message, "assertion failed: %s", condition);
    abandon(PANIC, NULL);
}

WRAP(void, abort, (void)) {
    snprintf(message, sizeof message, "abort() was called");
    abandon(PANIC, NULL);
}

WRAP(void, exit, (int status)) {
    snprintf(message, sizeof message, "it exited with status %d", status);
    abandon(CRASH, "exit");
}

/* Stands in for what only the code that no target reaches refers to. */
void twinfuzz_missing(void) {
    snprintf(message, sizeof message, "it called a function that no source defines");
    abandon(CRASH, "");
}
