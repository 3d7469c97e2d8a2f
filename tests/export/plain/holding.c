#include "holding.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* What the elements of a released tensor or context are overwritten with. */
#define RELEASED_VALUE -12345.0f
#define CONTEXT_LENGTH 4

static atomic_int live;
static atomic_int faults;
static _Atomic(const char*) first_fault;

static void fault(const char* what) {
  const char* none = NULL;
  atomic_compare_exchange_strong(&first_fault, &none, what);
  faults++;
}

int holding_live(void) { return live; }

int holding_faults(void) { return faults; }

const char* holding_first_fault(void) {
  const char* what = first_fault;
  return what ? what : "";
}

static float* element(const DLTensor* tensor, int64_t at) {
  float* first = (float*)((char*)tensor->data + tensor->byte_offset);
  return first + at * (tensor->strides ? tensor->strides[0] : 1);
}

/* One pointer that an object keeps. The copies show whether its target is still intact. */
typedef struct reference {
  struct reference* next;
  struct object* object;
  const DLTensor* tensor;
  void* data_copy;
  int64_t length_copy;
  const char* text;
  char text_copy[];
} reference;

/* The first member of every handle and tensor. */
typedef struct object {
  atomic_bool released;
  atomic_int dependents;
  _Atomic(reference*) references;
} object;

static void* new_object(size_t size) {
  live++;
  return calloc(1, size);
}

static bool is_intact(const reference* it) {
  if (it->object) return !it->object->released;
  if (it->text) return strcmp(it->text, it->text_copy) == 0;
  const DLTensor* tensor = it->tensor;
  return tensor->data == it->data_copy && tensor->ndim == 1 &&
         tensor->shape[0] == it->length_copy &&
         (it->length_copy == 0 || *element(tensor, 0) != RELEASED_VALUE);
}

static void use(const object* self) {
  if (self->released) fault("an object was used after its release");
  for (const reference* it = self->references; it; it = it->next) {
    if (!is_intact(it)) fault("something was released while an object kept it");
  }
}

static void release(object* self) {
  use(self);
  if (atomic_exchange(&self->released, true)) return;
  if (self->dependents) fault("an object was released before one that points into it");
  for (reference* it = self->references; it; it = it->next) {
    if (it->object) it->object->dependents--;
  }
  live--;
}

static void keep(object* self, reference* kept) {
  kept->next = self->references;
  self->references = kept;
}

static void keep_object(object* self, object* other) {
  use(other);
  other->dependents++;
  reference* kept = calloc(1, sizeof *kept);
  kept->object = other;
  keep(self, kept);
}

static void keep_tensor(object* self, const DLTensor* tensor) {
  reference* kept = calloc(1, sizeof *kept);
  kept->tensor = tensor;
  kept->data_copy = tensor->data;
  kept->length_copy = tensor->shape[0];
  keep(self, kept);
}

static void keep_text(object* self, const char* text) {
  size_t size = strlen(text) + 1;
  reference* kept = calloc(1, sizeof *kept + size);
  kept->text = text;
  memcpy(kept->text_copy, text, size);
  keep(self, kept);
}

static DLTensor vector(float* values, int64_t* length) {
  return (DLTensor){values, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, length, NULL, 0};
}

typedef struct {
  object base;
  DLManagedTensorVersioned managed;
  int64_t length;
  int own_length;
  float own_values[];
} owned_tensor;

static void release_tensor(DLManagedTensorVersioned* managed) {
  owned_tensor* self = managed->manager_ctx;
  release(&self->base);
  for (int at = 0; at < self->own_length; at++) self->own_values[at] = RELEASED_VALUE;
}

/* With null for `values`, it has its own. */
static owned_tensor* new_tensor(float* values, int64_t length) {
  int own_length = values ? 0 : (int)length;
  owned_tensor* self = new_object(sizeof *self + (size_t)own_length * sizeof(float));
  self->length = length;
  self->own_length = own_length;
  self->managed.version = (DLPackVersion){DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  self->managed.manager_ctx = self;
  self->managed.deleter = release_tensor;
  self->managed.dl_tensor = vector(values ? values : self->own_values, &self->length);
  return self;
}

DLManagedTensorVersioned* holding_ones(int length) {
  owned_tensor* self = new_tensor(NULL, length);
  for (int at = 0; at < length; at++) self->own_values[at] = 1;
  return &self->managed;
}

DLManagedTensorVersioned* holding_view(DLTensor* rows) {
  owned_tensor* self = new_tensor(element(rows, 0), rows->shape[0]);
  keep_tensor(&self->base, rows);
  return &self->managed;
}

struct holding_context {
  object base;
  char name[sizeof "context"];
  float values[CONTEXT_LENGTH];
  int64_t length;
  DLTensor tensor;
};

holding_context* holding_context_new(void) {
  holding_context* self = new_object(sizeof *self);
  memcpy(self->name, "context", sizeof self->name);
  for (int at = 0; at < CONTEXT_LENGTH; at++) self->values[at] = (float)(at + 1);
  self->length = CONTEXT_LENGTH;
  self->tensor = vector(self->values, &self->length);
  return self;
}

void holding_context_free(holding_context* context) {
  release(&context->base);
  memcpy(context->name, "gone", sizeof "gone");
  for (int at = 0; at < CONTEXT_LENGTH; at++) context->values[at] = RELEASED_VALUE;
}

holding_context* holding_context_copy(const holding_context* context) {
  use(&context->base);
  return holding_context_new();
}

holding_stream* holding_context_stream(holding_context* context) {
  return holding_stream_new(context);
}

DLManagedTensorVersioned* holding_context_values(holding_context* context) {
  owned_tensor* self = new_tensor(context->values, context->length);
  keep_object(&self->base, &context->base);
  return &self->managed;
}

void holding_context_open(holding_context* context, holding_stream** stream,
                          DLManagedTensorVersioned** values) {
  *stream = holding_context_stream(context);
  *values = holding_context_values(context);
}

const DLTensor* holding_context_peek(const holding_context* context) {
  use(&context->base);
  return &context->tensor;
}

const char* holding_context_name(const holding_context* context) {
  use(&context->base);
  return context->name;
}

struct holding_stream {
  object base;
  const holding_context* context;
};

holding_stream* holding_stream_new(holding_context* context) {
  holding_stream* self = new_object(sizeof *self);
  self->context = context;
  keep_object(&self->base, &context->base);
  return self;
}

void holding_stream_free(holding_stream* stream) { release(&stream->base); }

int64_t holding_stream_size(const holding_stream* stream) {
  use(&stream->base);
  use(&stream->context->base);
  return stream->context->length;
}

holding_stream* holding_stream_next(holding_stream* stream) { return holding_join(stream, NULL); }

holding_stream* holding_join(holding_stream* first, holding_stream* second) {
  holding_stream* self = new_object(sizeof *self);
  self->context = first->context;
  keep_object(&self->base, &first->base);
  if (second) keep_object(&self->base, &second->base);
  return self;
}

struct holding_index {
  object base;
};

holding_index* holding_index_new(const DLTensor* rows) {
  holding_index* self = new_object(sizeof *self);
  if (rows) keep_tensor(&self->base, rows);
  return self;
}

void holding_index_free(holding_index* index) { release(&index->base); }

void holding_build(holding_context* context, const DLTensor* rows, holding_index** index) {
  *index = holding_index_new(rows);
  keep_object(&(*index)->base, &context->base);
}

int holding_index_add(holding_index* index, DLManagedTensor* rows, int status) {
  use(&index->base);
  keep_tensor(&index->base, &rows->dl_tensor);
  return status;
}

void holding_index_attach(holding_index* index, holding_stream* stream) {
  use(&index->base);
  keep_object(&index->base, &stream->base);
}

void holding_index_set_label(holding_index* index, const char* label) {
  use(&index->base);
  keep_text(&index->base, label);
}

const char* holding_index_label(const holding_index* index) {
  use(&index->base);
  for (const reference* it = index->base.references; it; it = it->next) {
    if (it->text) return it->text;
  }
  return "";
}

double holding_index_sum(const holding_index* index) {
  use(&index->base);
  double sum = 0;
  for (const reference* it = index->base.references; it; it = it->next) {
    if (!it->tensor || !is_intact(it)) continue;
    for (int64_t at = 0; at < it->length_copy; at++) sum += *element(it->tensor, at);
  }
  return sum;
}

static bool has(const DLTensor* tensor, int64_t at) { return at < tensor->shape[0]; }

void holding_add(const DLTensor* left, const DLTensor* right, DLTensor* sum) {
  for (int64_t at = 0; has(left, at) && has(right, at) && has(sum, at); at++) {
    *element(sum, at) = *element(left, at) + *element(right, at);
  }
}

void holding_negate(const DLTensor* source, DLTensor* target) {
  for (int64_t at = 0; has(source, at) && has(target, at); at++) {
    *element(target, at) = -*element(source, at);
  }
}

void holding_fill(DLTensor* target, float value) {
  for (int64_t at = 0; has(target, at); at++) *element(target, at) = value;
}
