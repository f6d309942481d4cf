/* Truth values and results. */
#pragma once

typedef enum { E_FALSE, E_TRUE } e_bool_t;
typedef enum { E_OK = 0, E_ERR = -1, E_WARN = -2 } e_return_stat_t;
