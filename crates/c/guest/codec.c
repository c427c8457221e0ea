/* Reads inputs and writes outcomes, in the form of crates/wire/src/codec.rs. The supervisor lays an
 * input out by this side's own signature, so it needs no checks. */

static const unsigned char *cursor;
static unsigned char outcome[MAX_BYTES];
static size_t outcome_length;

static uint64_t get_number(size_t size) {
    uint64_t number = 0;
    __builtin_memcpy(&number, cursor, size);
    cursor += size;
    return number;
}

static _Noreturn void refuse(const char *reason) {
    snprintf(message, sizeof message, "%s", reason);
    abandon(UNBUILDABLE, NULL);
}

long long twinfuzz_get_int(void) {
    switch (*cursor++) {
    case FALSE_TAG:
        return 0;
    case TRUE_TAG:
        return 1;
    case TEXT:
        if (get_number(4) != 1)
            refuse("a `char` holds only ASCII");
        return *cursor++;
    case BIG_INT:
        /* It is beyond 2^63, so its sign and length say nothing new. */
        cursor += 5;
        return get_number(8);
    default:
        return get_number(8);
    }
}

void twinfuzz_get_float(const volatile void *to, size_t size) {
    double number;
    __builtin_memcpy(&number, cursor + 1, sizeof number);
    cursor += 1 + sizeof number;
    float single = number;
    copy((void *)to, size == sizeof single ? (void *)&single : &number, size);
}

size_t twinfuzz_get_count(size_t most) {
    cursor++;
    size_t count = get_number(4);
    if (count > most)
        refuse("it is too long for its C type");
    return count;
}

void twinfuzz_get_bytes(const volatile void *to, size_t length) {
    copy((void *)to, cursor, length);
    cursor += length;
}

static void get_without_nul(void *to, size_t length) {
    if (length_of((const char *)cursor, length) < length)
        refuse("a C string cannot hold NUL");
    twinfuzz_get_bytes(to, length);
}

void twinfuzz_get_chars(const volatile void *to, size_t capacity) {
    get_without_nul((void *)to, twinfuzz_get_count(capacity - 1));
}

void *twinfuzz_get_string(void) {
    size_t length = twinfuzz_get_count(SIZE_MAX);
    void *string = twinfuzz_buffer(length + 1);
    get_without_nul(string, length);
    return string;
}

bool twinfuzz_get_null(void) {
    bool is_null = *cursor == NULL_TAG;
    cursor += is_null;
    return is_null;
}

static inline unsigned char *extend(size_t length) {
    if (length > MAX_BYTES - outcome_length)
        abandon(TOO_LARGE, NULL);
    outcome_length += length;
    return outcome + outcome_length - length;
}

void twinfuzz_put_raw(const void *bytes, size_t length) {
    copy(extend(length), bytes, length);
}

static inline void put_byte(unsigned char byte) {
    *extend(1) = byte;
}

static inline void put_number(uint64_t number, size_t size) {
    __builtin_memcpy(extend(size), &number, size);
}

static void put_name(const char *name) {
    size_t length = length_of(name, SIZE_MAX);
    put_number(length, 4);
    twinfuzz_put_raw(name, length);
}

void twinfuzz_put_null(void) {
    put_byte(NULL_TAG);
}

void twinfuzz_put_bool(bool flag) {
    put_byte(flag ? TRUE_TAG : FALSE_TAG);
}

void twinfuzz_put_signed(long long number) {
    put_byte(INT);
    put_number(number, 8);
}

void twinfuzz_put_unsigned(unsigned long long number) {
    if (number <= INT64_MAX) {
        put_byte(INT);
    } else {
        put_byte(BIG_INT);
        put_byte(0);
        put_number(8, 4);
    }
    put_number(number, 8);
}

void twinfuzz_put_float(double number) {
    uint64_t bits = 0x7ff8000000000000;
    if (number == number)
        __builtin_memcpy(&bits, &number, sizeof bits);
    put_byte(FLOAT);
    put_number(bits, 8);
}

void twinfuzz_put_list(size_t count) {
    put_byte(LIST);
    put_number(count, 4);
}

static bool is_utf8(const unsigned char *bytes, size_t length) {
    static const uint32_t LEAST_CODES[] = {0, 0x80, 0x800, 0x10000};
    for (size_t at = 0; at < length;) {
        uint32_t code = bytes[at++];
        if (code < 0x80)
            continue;
        size_t more = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : 1;
        if (code < 0xc0 || code >= 0xf8 || more > length - at)
            return false;
        code &= 0x3f >> more;
        for (size_t end = at + more; at < end; at++) {
            if (bytes[at] >> 6 != 2)
                return false;
            code = code << 6 | (bytes[at] & 0x3f);
        }
        if (code < LEAST_CODES[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
            return false;
    }
    return true;
}

/* Text that is not UTF-8 is written as bytes, which agree with no text. */
void twinfuzz_put_bytes(const volatile void *bytes, size_t length, bool is_text) {
    twinfuzz_check_read(bytes, length);
    put_byte(is_text && is_utf8((const void *)bytes, length) ? TEXT : BYTES);
    put_number(length, 4);
    twinfuzz_put_raw((const void *)bytes, length);
}

void twinfuzz_put_string(const volatile void *string, size_t most, bool is_text) {
    size_t length = length_of((const char *)string, most);
    twinfuzz_check_read(string, LEAST(length + 1, most));
    twinfuzz_put_bytes(string, length, is_text);
}

void twinfuzz_put_room(size_t length, bool may_be_blank) {
    const char *text = (const char *)room.start;
    if (length == 0 && may_be_blank && is_filled(room.start, 2, BLANK)) {
        twinfuzz_put_bytes(text, twinfuzz_fitting(0), true);
        return;
    }
    /* A length may count the terminator. */
    size_t terminated = length_of(text, length ? LEAST(length, room.capacity) : room.capacity);
    if (length == 0 || terminated + 1 == length)
        length = terminated;
    if (length == room.capacity && room.start[length - 1] == BLANK)
        undefined("the text that the function wrote has no terminator");
    /* `snprintf` cuts a text off just before the end. */
    twinfuzz_fitting(length + 1);
    twinfuzz_put_bytes(text, twinfuzz_fitting(length), true);
}

static void put_error(const char *name) {
    outcome_length = 0;
    put_byte(ERROR);
    put_name(name);
    twinfuzz_put_null();
}

void twinfuzz_put_status(const char *name, long long status) {
    if (room.was_short)
        lack_room();
    /* `snprintf` would take longer than most calls. */
    static const char PREFIX[] = "status_-";
    char spelt[32] = {0};
    char *start = spelt + sizeof spelt - 1;
    unsigned long long rest = status < 0 ? -(unsigned long long)status : status;
    do
        *--start = '0' + rest % 10;
    while (rest /= 10);
    size_t prefix_length = sizeof PREFIX - (status < 0 ? 1 : 2);
    copy(start -= prefix_length, PREFIX, prefix_length);
    put_error(name ? name : start);
}

/* The start of the Itanium ABI's `std::type_info`. */
struct type_info {
    const void *methods;
    const char *name;
};
struct type_info *__cxa_current_exception_type(void) __attribute__((weak));
char *__cxa_demangle(const char *, char *, size_t *, int *) __attribute__((weak));

void twinfuzz_put_exception(void) {
    struct type_info *type = __cxa_current_exception_type();
    char *name = type ? __cxa_demangle(type->name, NULL, NULL, NULL) : NULL;
    const char *last_part = name ? name : "exception";
    for (const char *at = last_part; *at; at++)
        if (*at == ':')
            last_part = at + 1;
    put_error(last_part);
    free(name);
}
