/* As stdint.h beside it. */
#pragma once
#include <stddef.h>

typedef struct FILE FILE;

#define EOF (-1)
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
