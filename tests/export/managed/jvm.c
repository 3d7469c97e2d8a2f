/* What kinds.c lacks for Java: names that clash, and kinds that meet in one function. */

#include <dlpack/dlpack.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct node {
  int32_t close;
  const char* label;
  struct node* peer;
  uint8_t hash_code;
  struct node* inner;
  const char* const* words;
  const float* values;
  bool is_released;
} node;

typedef struct {
  uint8_t close;
  uint16_t hash_code;
  float to_string;
} string;

typedef struct {
  void* address;
  const DLTensor* tensor;
} object;

typedef struct {
  char text[4096];
} page;

static atomic_int live_nodes;

int32_t live(void) { return live_nodes; }

/* A released node is kept, so that each later use aborts. */
static node* checked(node* it) {
  if (it->is_released) abort();
  return it;
}

node* node_new(const int32_t* parts, size_t count) {
  node* it = calloc(1, sizeof *it);
  while (count--) it->close += parts[count];
  live_nodes++;
  return it;
}

void node_free(node* it) {
  if (checked(it)->inner) node_free(it->inner);
  it->is_released = true;
  live_nodes--;
}

node* node_inner(node* it) {
  if (!checked(it)->inner) it->inner = node_new(NULL, 0);
  return it->inner;
}

void node_adopt(node* it, node* inner) { checked(it)->inner = checked(inner); }

node* node_view(node* it) {
  node* view = node_new(NULL, 0);
  view->peer = checked(it);
  return view;
}

int32_t node_set_close(node* it, int32_t value) { return it->close = -value; }

/* Runs the callback, and then uses the node. */
int32_t node_during(node* it, void (*run)(void)) {
  run();
  return checked(it)->close;
}

void node_keep(node* it, const char* const* words, const float* values, size_t count) {
  it->words = words;
  it->values = values;
  it->close = (int32_t)count;
}

/* The sum of each kept word's length times its value. */
float node_score(node* it) {
  float score = 0;
  for (int32_t at = 0; at < it->close; at++) score += (float)strlen(it->words[at]) * it->values[at];
  return score;
}

/* Stores new nodes, and the bytes 1 and 2. It then runs the callback. */
void split(node** nodes, size_t count, uint8_t bytes[2], void (*run)(void)) {
  while (count--) nodes[count] = node_new(NULL, 0);
  memcpy(bytes, "\1\2", 2);
  if (run) run();
}

string twice(string it) { return (string){it.close * 2, it.hash_code * 2, it.to_string * 2}; }

uint8_t first_letter(page it) { return (uint8_t)it.text[0]; }

/* Runs the callback, and then stores the tensor's first float at the address. */
void transfer(object it, void (*run)(void)) {
  if (run) run();
  *(float*)it.address = *(float*)it.tensor->data;
}

static uint8_t closed_token;

uint8_t token_new(uint8_t value) { return value; }

void token_free(uint8_t* token) { closed_token = *token; }

const char* token_error(uint8_t token) { return token == 200 ? "token 200" : "another token"; }

bool token_fail(const uint8_t* token) { return !token; }

uint8_t last_closed(void) { return closed_token; }

typedef uint8_t (*count_bytes)(void* data, const char* text, uint8_t size);

/* The sum of both results, each for 200 letters. */
int32_t both(count_bytes first, count_bytes second, void* data) {
  char text[200];
  memset(text, 'a', sizeof text);
  return (first ? first(data, text, sizeof text) : 0) + second(data, text, sizeof text);
}

void* ask(void* (*answer)(const string* it), bool passes_null) {
  return answer(passes_null ? NULL : &(string){1, 2, 3});
}
