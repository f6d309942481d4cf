/* A direct-mapped cache of doublewords: see cache.rs. The lines come first, then a tag for each. */
static inline __attribute__((always_inline)) unsigned epicl_support_cached(unsigned address)
{
    unsigned mask = EPICL_WORD(EPICL_CACHE_MASK), lines = EPICL_WORD(EPICL_CACHE_LINES), number = address >> 3;
    /* The upper bits keep a walk down a column from meeting in one line. */
    unsigned index = (number ^ number >> 7) & mask, line = lines + 8 * index, tag = lines + 8 * mask + 8 + 4 * index;
    if (!(address >> 20))
        return address;
    if (__builtin_expect(EPICL_WORD(tag) != number, 0)) {
        *(volatile unsigned long long *)line = *(volatile unsigned long long *)(number << 3);
        EPICL_WORD(tag) = number;
    }
    return line + (address & 7);
}

#define EPICL_CACHED(bytes, type) \
    EPICL_FUNCTION(unsigned, cached_##bytes, (unsigned address)) \
    { \
        return *(volatile type *)epicl_support_cached(address); \
    }
EPICL_CACHED(1, unsigned char)
EPICL_CACHED(2, unsigned short)
EPICL_CACHED(4, unsigned)

static void epicl_support_empty_cache(unsigned lines, unsigned count)
{
    unsigned tag;
    EPICL_WORD(EPICL_CACHE_LINES) = lines;
    EPICL_WORD(EPICL_CACHE_MASK) = count - 1;
    for (tag = lines + 8 * count; count--; tag += 4)
        EPICL_WORD(tag) = 0;
}
