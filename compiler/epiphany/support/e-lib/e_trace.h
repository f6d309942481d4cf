/* Tracing into a named region of DRAM. */
#pragma once

#error "e_trace.h needs e-hal on the host; use printf or a buffer instead"
