/* As stdint.h beside it. On a 32-bit target, a build can widen the last two. */
#pragma once
#include <stddef.h>

typedef ptrdiff_t ssize_t;
typedef long off_t;
#ifdef _WIN32
typedef long long time_t;
#else
typedef long time_t;
#endif
