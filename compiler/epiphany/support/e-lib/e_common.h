/* Attributes, and what the other headers share. */
#pragma once

#ifndef ALIGN
#define ALIGN(bytes) __attribute__((aligned(bytes)))
#endif
#ifndef PACKED
#define PACKED __attribute__((packed))
#endif
/* The device places everything itself. */
#ifndef SECTION
#define SECTION(name)
#endif

#define EPICL_ADDRESS(pointer) ((private void *)(size_t)(pointer))
#define EPICL_ABSENT(why) ({ _Static_assert(0, why); -1; })
