/* Handles, from one thread and from several. */

#include <pthread.h>
#include <sched.h>

#include "support.h"

static void objects(void) {
  int64_t value;
  fixture_Counter* object = counter(1);
  CALL(Counter_add, object, 2, &value);
  say("%" PRId64, value);
  say_value(object);
  say_live();
  fixture_free_Counter(object);
  say_live();
  end("object");
  fixture_free_Counter(object);
  FAILS("closed_object", Counter_value, object, &value);
  FAILS("failed_constructor", Counter_new, -1, &object);
  FAILS("null_object", sum_counters, NULL, NULL, &value);

  CALL(Counter_parse, "12", &object);
  say_value(object);
  fixture_free_Counter(object);
  CALL(Counter_parse, "x", &object);
  say(object ? "some" : "none");
  end("static_function");

  fixture_token_and_counter_Result pair;
  CALL(token_and_counter, &pair);
  say_value(pair.item1);
  end("objects_in_tuple");
  FAILS("wrong_object", Counter_value, (fixture_Counter*)pair.item0, &value);
  fixture_free_Token(pair.item0);
  fixture_free_Counter(pair.item1);

  object = counter(2);
  CALL(sum_counters, object, NULL, &value);
  say("%" PRId64, value);
  end("optional_object");
  CALL(sum_counters, object, object, &value);
  say("%" PRId64, value);
  end("object_shared_twice");
  FAILS("object_twice", Counter_absorb, object, object);

  CALL(Counter_keep, object, ramp(1));
  say_live();
  CALL(Counter_keep, object, NULL);
  say_live();
  end("object_keeps_tensor");
  fixture_free_Counter(object);

  object = counter(5);
  if (fixture_Counter_explode(object, NULL) == DLPACK_ERROR_PANIC) say_value(object);
  end("object_after_panic");
  fixture_free_Counter(object);
}

static void read_while_deleted(Managed* self) {
  FAILS("reentered", Counter_value, (fixture_Counter*)self->manager_ctx, NULL);
}

static void reentry(void) {
  fixture_Counter* object = counter(0);
  Managed tensor = LEND(FLOAT32, NULL, 0);
  tensor.manager_ctx = object;
  tensor.deleter = read_while_deleted;
  CALL(Counter_keep, object, &tensor);
  CALL(Counter_keep, object, NULL);
  fixture_free_Counter(object);
}

static void* add_often(void* object) {
  for (int done = 0; done < 500; ++done) CALL(Counter_add, object, 1, NULL);
  return NULL;
}

static void* absorb_often(void* pair) {
  fixture_Counter** objects = pair;
  for (int done = 0; done < 500; ++done) CALL(Counter_absorb, objects[0], objects[1]);
  return NULL;
}

static void* wait_in_call(void* object) {
  static int64_t value;
  CALL(Counter_pause, object, &value);
  return &value;
}

static void* sum_after_waiting(void* values) {
  static float sum;
  const Managed lent = LEND(FLOAT32, values, 2);
  CALL(paused_sum, &lent, &sum);
  return &sum;
}

static void threads(void) {
  pthread_t threads[4];
  fixture_Counter* ring[3] = {counter(0), counter(0)};
  ring[2] = ring[0];
  for (int at = 0; at < 4; ++at) pthread_create(&threads[at], NULL, add_often, ring[0]);
  for (int at = 0; at < 4; ++at) pthread_join(threads[at], NULL);
  say_value(ring[0]);
  end("threads");
  for (int at = 0; at < 2; ++at) pthread_create(&threads[at], NULL, absorb_often, &ring[at]);
  for (int at = 0; at < 2; ++at) pthread_join(threads[at], NULL);
  say("done");
  end("opposite_orders");
  for (int at = 0; at < 2; ++at) fixture_free_Counter(ring[at]);

  fixture_Counter* object = counter(7);
  void* returned;
  pthread_create(&threads[0], NULL, wait_in_call, object);
  for (bool is_paused = false; !is_paused; sched_yield()) CALL(is_paused, &is_paused);
  fixture_free_Counter(object);
  say_live();
  fixture_resume(NULL);
  pthread_join(threads[0], &returned);
  say("%" PRId64, *(int64_t*)returned);
  say_live();
  end("closed_in_mid_call");

  float values[] = {1, 2};
  pthread_create(&threads[0], NULL, sum_after_waiting, values);
  for (bool is_paused = false; !is_paused; sched_yield()) CALL(is_paused, &is_paused);
  fixture_resume(NULL);
  pthread_join(threads[0], &returned);
  say("%g", *(float*)returned);
  end("resumed_from_another_thread");
}
