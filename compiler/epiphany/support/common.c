/* Shared by the support code in C. It follows the kernel in one file, which declares these functions with types of its
   own, so each has a private name in C and its real one in assembly. Names after EPICL_ are those of protocol.rs. */
#define EPICL_QUOTE(text) #text
#define EPICL_EXPAND(text) EPICL_QUOTE(text)
#define EPICL_SYMBOL(name) __asm__(EPICL_EXPAND(__USER_LABEL_PREFIX__) "epicl_" #name)
#define EPICL_FUNCTION(result, name, parameters) \
    result epicl_support_##name parameters EPICL_SYMBOL(name); \
    result epicl_support_##name parameters
#define EPICL_WORD(address) (*(volatile unsigned *)(address))

void epicl_support_fence(void) EPICL_SYMBOL(fence);
void epicl_support_drain(void) EPICL_SYMBOL(drain);
void epicl_support_entry(unsigned, unsigned, unsigned, unsigned, unsigned) EPICL_SYMBOL(entry);

/* A group that is spread has its `local` memory in another core, and atomics work on that too. */
#ifdef EPICL_IS_SPREAD
void epicl_support_spread_land(void) EPICL_SYMBOL(spread_land);
#else
#define epicl_support_spread_land()
#endif
