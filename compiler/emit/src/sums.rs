//! Atomic additions that nothing in the launch reads. A thread adds them up by address, and makes one atomic of each
//! sum when its table is full or its work-groups are done.

/// `places` finds an address's entry. It needs no clearing, since what it says is checked.
pub const FUNCTIONS: &str = "
typedef struct { u32 count; u16 places[SUMS]; struct { u32 *address, sum; } entries[SUMS]; } sums_table;
static __attribute__((noinline)) void publish_sums(sums_table *t) {
  for (u32 n = 0; n < t->count; n++) __atomic_fetch_add(t->entries[n].address, t->entries[n].sum, __ATOMIC_SEQ_CST);
  t->count = 0;
}
static inline u32 add_later(sums_table *t, u32 *address, u32 amount) {
  u16 *place = t->places + (usize)address / 4 % SUMS;
  u32 n = *place;
  if (!LIKELY(n < t->count && t->entries[n].address == address)) {
    if (t->count == SUMS) publish_sums(t);
    *place = n = t->count++;
    t->entries[n].address = address;
    t->entries[n].sum = 0;
  }
  return t->entries[n].sum += amount;
}
";
