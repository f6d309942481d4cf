/* Copying and filling, in any address space. */
#pragma once

#include "stddef.h"

/* COPRTHR's dialect has them already. */
#ifndef __COPRTHR__
#define memcpy(to, from, bytes) ({ __typeof__(&*(to)) epicl_to = (to); __builtin_memcpy(epicl_to, from, bytes); epicl_to; })
#define memset(to, byte, bytes) ({ __typeof__(&*(to)) epicl_to = (to); __builtin_memset(epicl_to, byte, bytes); epicl_to; })
#endif
