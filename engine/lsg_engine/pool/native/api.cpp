// The pool's C interface.
#include <cstddef>

#include "listener.hpp"

using namespace lsg;

#pragma GCC visibility push(default)
extern "C" {

// Sizes and offsets, in the order of library.py's MailboxMap, so that Python holds no copy of them.
void lsg_mailbox_map(int64_t* out) {
  for (int64_t value : std::initializer_list<int64_t>{
           sizeof(Mailbox), kMaxValues, kMaxPairs, kBlockRows, offsetof(Mailbox, requested), offsetof(Mailbox, request),
           offsetof(Mailbox, stalled), offsetof(Mailbox, computed), offsetof(Mailbox, failed), offsetof(Mailbox, ids),
           offsetof(Mailbox, weights), offsetof(Mailbox, plan), offsetof(Mailbox, x), offsetof(Mailbox, out)})
    *out++ = value;
}

// In the order of library.py's PlanMap.
void lsg_plan_map(int pairs, int64_t* out) {
  const PlanLayout plan{pairs};
  for (int value : {plan.cpu_pairs, plan.fetch_count, plan.slot_of_pair(), plan.order(), plan.blocks(), plan.fetches(),
                    plan.size()})
    *out++ = value;
}

Pool* lsg_pool_create(const Options* options, const Link* link, Mailbox* mailbox) {
  return new Pool(*options, link ? *link : kMemoryLink, mailbox);
}
void lsg_pool_destroy(Pool* pool) { delete pool; }
int lsg_pool_add_layer(Pool* pool, const LayerInfo* info) { return pool->add_layer(*info); }
void lsg_pool_answer(Pool* pool) { pool->answer(0); }
void lsg_pool_ready_slots(Pool* pool, int layer, int32_t* out) { pool->ready_slots(layer, out); }
void lsg_pool_seed(Pool* pool, int layer, const int32_t* experts, int count) { pool->seed(layer, experts, count); }
int lsg_pool_drain(Pool* pool, double seconds) { return pool->drain(seconds); }
void lsg_pool_counters(Pool* pool, Counters* out) { *out = pool->counters(); }

Listener* lsg_listener_start(Pool* pool, Mailbox* mailbox, const int32_t* cpus, int cpu_count, int power_saving) {
  return new Listener(*pool, mailbox, cpus, cpu_count, power_saving);
}
void lsg_listener_stop(Listener* listener) { delete listener; }
}
#pragma GCC visibility pop
