/* OpenCL C has bool, true and false. */
#pragma once
