/* Objects that point into each other, and into their arguments.
 *
 * The library judges its caller: it counts a fault for a use after release, a second release, and
 * the release of an object that another still points into. Released memory is marked and never
 * reused, so such a mistake is counted every time. Every function may be called on any thread,
 * but those that add to one index only one at a time. All tensors are float32 with one axis. */

#ifndef HOLDING_H_
#define HOLDING_H_

#include <dlpack/dlpack.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct holding_context holding_context;
typedef struct holding_stream holding_stream;
typedef struct holding_index holding_index;

/* How many handles and tensors have been handed out and not released. */
int holding_live(void);
int holding_faults(void);
/* What the first fault was, or an empty string. */
const char* holding_first_fault(void);

/* A context has the values 1, 2, 3 and 4. */
holding_context* holding_context_new(void);
void holding_context_free(holding_context* context);
/* A context that does not point into the first. */
holding_context* holding_context_copy(const holding_context* context);
holding_stream* holding_context_stream(holding_context* context);
/* A tensor over the context's own values. */
DLManagedTensorVersioned* holding_context_values(holding_context* context);
/* Gives what the two functions above give. */
void holding_context_open(holding_context* context, holding_stream** stream,
                          DLManagedTensorVersioned** values);
/* These two belong to the context, and are overwritten when it is released. */
const DLTensor* holding_context_peek(const holding_context* context);
const char* holding_context_name(const holding_context* context);

holding_stream* holding_stream_new(holding_context* context);
void holding_stream_free(holding_stream* stream);
/* The number of the context's values, which is 4. */
int64_t holding_stream_size(const holding_stream* stream);
/* A stream that points into this one, for chains of any length. */
holding_stream* holding_stream_next(holding_stream* stream);
/* A stream that points into both. `second` may be null. */
holding_stream* holding_join(holding_stream* first, holding_stream* second);

/* An index keeps the pointers that it is given, and copies nothing. `rows` may be null. */
holding_index* holding_index_new(const DLTensor* rows);
void holding_index_free(holding_index* index);
/* The index points into the context as well. */
void holding_build(holding_context* context, const DLTensor* rows, holding_index** index);
/* Keeps `rows` whatever `status` is, and returns `status`. */
int holding_index_add(holding_index* index, DLManagedTensor* rows, int status);
void holding_index_attach(holding_index* index, holding_stream* stream);
void holding_index_set_label(holding_index* index, const char* label);
/* The last label, or an empty string. */
const char* holding_index_label(const holding_index* index);
/* The sum of all rows that it keeps. */
double holding_index_sum(const holding_index* index);

/* A tensor of ones, which are overwritten when it is released. */
DLManagedTensorVersioned* holding_ones(int length);
/* A tensor over the elements of `rows`. */
DLManagedTensorVersioned* holding_view(DLTensor* rows);

/* These three follow strides, and stop at the end of the shortest tensor. */
void holding_add(const DLTensor* left, const DLTensor* right, DLTensor* sum);
/* Works in place too. */
void holding_negate(const DLTensor* source, DLTensor* target);
void holding_fill(DLTensor* target, float value);

#ifdef __cplusplus
}
#endif

#endif /* HOLDING_H_ */
