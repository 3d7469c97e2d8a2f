/* What kinds.c leaves out and C# has to get right: holds through borrowed objects, threads, and its own names. */

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct node node;

typedef struct {
  const char* text;
  const node* other;
} note;

/* Small enough to cross in registers. */
typedef struct {
  char tag[3];
  float weight;
} badge;

struct node {
  int32_t value;
  size_t count;
  char name[4];
  badge worn;
  bool is_freed;
  node* part;
  const node* other;
  const note* kept;
};

typedef int32_t (*step)(void* user);

static atomic_int live;

int32_t corners_live(void) { return live; }

/* A freed node stays allocated, so that each later use aborts. */
int32_t node_sum(const node* it) {
  if (it->is_freed) abort();
  int32_t sum = it->value + (it->other ? node_sum(it->other) : 0);
  if (!it->kept) return sum;
  return sum + (int32_t)strlen(it->kept->text) + (it->kept->other == it ? 0 : node_sum(it->kept->other));
}

static node* make_node(int32_t value) {
  node* it = calloc(1, sizeof *it);
  it->value = value;
  live++;
  return it;
}

node* node_new(step value, void* user) { return make_node(value(user)); }

void node_free(node* it) {
  if (it->part && it->other == it->part) it->other = NULL;
  node_sum(it);
  if (it->part) node_free(it->part);
  it->is_freed = true;
  live--;
}

node* node_part(node* it) { return it->part ? it->part : (it->part = make_node(1)); }

node* node_shared(void) {
  static node shared;
  return &shared;
}

void node_point_to(node* it, const node* other) { it->other = other; }

void node_keep(node* it, const note* kept) { it->kept = kept; }

int32_t node_during(const node* it, step pause, void* user) { return pause(user) + node_sum(it); }

/* It takes the node over unless the callback refuses. */
int32_t node_offer(node* it, step refuses, void* user) {
  if (refuses(user)) return 1;
  node_free(it);
  return 0;
}

/* Its handles need all 64 bits. */
int64_t wide_open(bool succeeds) {
  live += succeeds;
  return succeeds ? INT64_MIN + 5 : 0;
}

void wide_close(int64_t handle) {
  if (handle != INT64_MIN + 5) abort();
  live--;
}

int8_t narrow_open(void) {
  live++;
  return -3;
}

void narrow_close(int8_t* handle) {
  if (*handle != -3) abort();
  live--;
}

int32_t add_handles(int64_t wide, int8_t narrow) { return (int32_t)(wide - INT64_MIN) + narrow; }

badge promote(badge it) { return (badge){{it.tag[0], 'y', 'z'}, it.weight * 2}; }

int32_t subtract(step first, int32_t (*second)(void), void* user) { return first(user) - second(); }

int32_t pick_side(int32_t (*pick)(size_t, bool)) { return pick(7, true); }

void show_bytes(void (*show)(const void*, int16_t), bool is_null, int16_t length) {
  show(is_null ? NULL : "abc", length);
}

typedef struct {
  step each;
  void* user;
} errand;

static void* run_errand(void* argument) {
  errand* it = argument;
  for (int times = 0; times < 1000; times++) it->each(it->user);
  return NULL;
}

/* Calls it 1,000 times on each of four threads. */
void in_parallel(step each, void* user) {
  errand it = {each, user};
  pthread_t threads[4];
  for (int at = 0; at < 4; at++) {
    if (pthread_create(&threads[at], NULL, run_errand, &it)) abort();
  }
  for (int at = 0; at < 4; at++) pthread_join(threads[at], NULL);
}
