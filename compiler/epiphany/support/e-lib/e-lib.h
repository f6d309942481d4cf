/* The eSDK has its header under both names. */
#pragma once

#include "e_lib.h"
