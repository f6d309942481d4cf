/* Copies and fills that may go to DRAM, and so store no doubleword: see bursts.rs. */
EPICL_FUNCTION(void, words_copy, (unsigned to, unsigned from, unsigned bytes))
{
    /* A load from DRAM costs the same whatever its size. */
    if (!((to & 3) | (from & 7)))
        for (; bytes >= 8; bytes -= 8, to += 8, from += 8) {
            unsigned long long both = *(volatile unsigned long long *)from;
            EPICL_WORD(to) = both;
            EPICL_WORD(to + 4) = both >> 32;
        }
    if (!((to | from) & 3))
        for (; bytes >= 4; bytes -= 4, to += 4, from += 4)
            EPICL_WORD(to) = EPICL_WORD(from);
    while (bytes--)
        *(volatile char *)to++ = *(volatile char *)from++;
}

EPICL_FUNCTION(void, words_fill, (unsigned to, unsigned char byte, unsigned bytes))
{
    unsigned word = byte | byte << 8;
    if (!(to & 3))
        for (word |= word << 16; bytes >= 4; bytes -= 4, to += 4)
            EPICL_WORD(to) = word;
    while (bytes--)
        *(volatile char *)to++ = byte;
}
