// The engine's threads without Python, for a sanitizer to watch. The argument names the scenario.
#include <cstdlib>
#include <random>

#include "cpu/native/team.hpp"
#include "pool/native/listener.hpp"

using namespace lsg;

namespace {

constexpr int kExperts = 12, kSlots = 3, kLayers = 3, kExpertBytes = 4096, kSteps = 3000;
constexpr int32_t kNoSuchCpu[] = {1023};

void require(bool holds, const char* what) {
  if (!holds) std::fprintf(stderr, "wrong: %s\n", what), std::exit(1);
}

std::vector<int32_t> own_cpus() {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int32_t> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  return cpus;
}

// The CPU's "sum" is that of its experts' numbers, each plus one, worked out by the team.
int sum_numbers(void* team, const void*, const int32_t* ids, const float*, int tokens, int top_k, float* out,
                const Whereabouts* where) {
  std::vector<int> values(tokens * top_k);
  if (where && where->await_late(where->context)) return 1;
  static_cast<Team*>(team)->run({tokens * top_k}, [&](int, int, int pair) {
    values[pair] = where && ids[pair] >= 0 ? where->records[ids[pair]][kExpertBytes - 1] : ids[pair] + 1;
  });
  *out = std::accumulate(values.begin(), values.end(), 0);
  return 0;
}

int lend(void* team, void (*task)(void*), void* context) {
  return static_cast<Team*>(team)->run({2}, [&](int, int, int) { task(context); }), 0;
}

// A fill's last copy, of four bytes, opens the slot to the device, as a copy engine's would.
int copy(void*, void* to, const void* from, int64_t bytes) {
  if (bytes != 4) return std::memcpy(to, from, bytes), 0;
  return __atomic_store_n(static_cast<int32_t*>(to), *static_cast<const int32_t*>(from), __ATOMIC_RELEASE), 0;
}

// Keeps to the GPU's side of mailbox.h. Every byte of an expert is its number plus one.
struct Gpu {
  Mailbox& mailbox;
  std::vector<char> store = std::vector<char>(kExperts * kExpertBytes);
  char slots[kLayers][kSlots][kExpertBytes];
  int32_t tables[kLayers][kExperts];
  Stripe stripes[kLayers];
  uint32_t step = 0;
  std::vector<GapCopy> open_gap;

  void await(const uint32_t& counter, uint32_t number) {
    while (static_cast<int32_t>(__atomic_load_n(&counter, __ATOMIC_ACQUIRE) - number) < 0) sched_yield();
  }

  bool is_prompt() const { return step % 100 > 90; }

  int run(int layer, const int (&chosen)[2]) {
    await(mailbox.computed, ++step - kReportRing);
    Report& report = mailbox.reports[step % kReportRing];
    report.request = {layer, 1, 2, 1, is_prompt(), 1, 1, 1, layer != 1, 1, 1, 0, 8, 0};
    const bool has_gap = layer == 1 && !is_prompt();
    report.request.gap_before = 2 * has_gap, report.request.foresees = has_gap;
    report.link_free_ns = step % 300;  // The link takes 160 ns for an expert, until it has been timed.
    report.needs_plan = 0;
    int sum = 0;
    for (int expert = 0; expert < kExperts; ++expert) {
      const int16_t slot = __atomic_load_n(&tables[layer][expert], __ATOMIC_ACQUIRE);
      const bool used = expert == chosen[0] || expert == chosen[1];
      report.uses[expert] = {used, slot, used, 0};
      report.needs_plan |= used && slot < 0;
    }
    const std::vector<Use> uses(report.uses, report.uses + kExperts);
    const bool needs_plan = report.needs_plan;
    if (needs_plan) std::copy_n(chosen, 2, mailbox.ids);
    __atomic_store_n(&report.step, step, __ATOMIC_RELEASE);
    end_gap(layer);
    for (int expert : chosen) sum += uses[expert].slot < 0 ? 0 : slots[layer][uses[expert].slot][kExpertBytes - 1];
    if (has_gap) post_scores(chosen[0]);
    sum += needs_plan ? follow_plan(layer) : 0;
    if (has_gap) follow_gap(2);
    return sum;
  }

  void copy_parts(int layer, int slot, int row, int first_part, int last_part) {
    const int first = first_part * kExpertBytes / kParts, last = last_part * kExpertBytes / kParts;
    std::memcpy(slots[layer][slot] + first, stripes[layer].at(row) + first, last - first);
  }

  void post_scores(int guessed) {
    for (int expert = 0; expert < kExperts; ++expert) {
      Score score{float(expert == guessed), step};
      __atomic_store(mailbox.scores + expert, &score, __ATOMIC_RELEASE);
    }
  }

  void follow_gap(int layer) {
    for (const GapCopy& each : mailbox.gap) {
      await(each.step, step);
      if (each.expert < 0) continue;
      if (each.evicted >= 0) __atomic_store_n(&tables[layer][each.evicted], -1, __ATOMIC_RELAXED);
      open_gap.push_back(each);
      if (each.last_part == kParts) __atomic_store_n(&tables[layer][each.expert], each.slot, __ATOMIC_RELAXED);
    }
  }

  // As late as a GPU may: when the host has answered the next step, and is starting its own copies.
  void end_gap(int layer) {
    if (!open_gap.empty()) await(mailbox.computed, step);
    for (const GapCopy& each : std::exchange(open_gap, {}))
      copy_parts(layer, each.slot, each.row, each.first_part, each.last_part);
  }

  int follow_plan(int layer) {
    await(mailbox.planned, step);
    int sum = 0;
    for (int expert = 0; expert < kExperts; ++expert) {
      const Order order = mailbox.plan.orders[expert];
      if (order.slot == Order::kEvicted) __atomic_store_n(&tables[layer][expert], -1, __ATOMIC_RELAXED);
      if (order.first_block < 0) continue;
      if (order.copy >= 0) copy_parts(layer, order.slot, order.row, order.first_part, kParts);
      __atomic_store_n(&tables[layer][expert], order.slot, __ATOMIC_RELAXED);
      sum += slots[layer][order.slot][0];
    }
    return mailbox.plan.cpu_has_work ? await(mailbox.computed, step), sum + int(mailbox.out[0]) : sum;
  }
};

// The first layer fetches half of its misses and fills directly. The second fills through the ring. The third is like
// the first, and a gap comes before it.
// With `on_disk`, each layer has rows for half of its experts, and reads the others from a file.
void hand_off(const std::vector<int32_t>& cpus, bool on_disk) {
  const Seat seat{0, int(cpus.size()), cpus.data()}, seats[] = {seat, seat};
  Team team(seats, 2, true, 60);
  const auto mailbox = std::make_unique<Mailbox>();
  const std::unique_ptr<Gpu> gpu(new Gpu{*mailbox});
  for (size_t at = 0; at < gpu->store.size(); ++at) gpu->store[at] = at / kExpertBytes + 1;
  std::vector<char> ring(2 * kExpertBytes);
  const Link link{nullptr, copy, kMemoryLink.mark, kMemoryLink.wait};
  constexpr int64_t kRows = kExperts / 2, kRecordBytes = kExpertBytes;
  std::vector<char> rows(kLayers * kRows * kExpertBytes), transits(2 * kExperts * kExpertBytes);
  int64_t uses[kLayers][kExperts + 1] = {};
  Disk disk({4, 4, 2, 60, 16, 8});
  std::FILE* file = std::tmpfile();
  std::fwrite(gpu->store.data(), 1, gpu->store.size(), file), std::fflush(file);
  disk.readers.add_file(fileno(file), "the experts");
  std::vector<Extent> extents;
  std::vector<int32_t> likeliest;
  for (int64_t expert = 0; expert < kExperts; ++expert)
    extents.push_back({expert, 0, 0, expert * kExpertBytes, 1, 0, 0, 1, 0, 0, kExpertBytes, 0}),
        likeliest.push_back(expert);
  Pool pool({{0, 0, 0.5, {8, 0.1, 5, 0.1, 0.6, 1, 8, 0.05, 1.5, 0.1}}, 2, 0, 0, 60}, &link, mailbox.get());
  for (int layer = 0; layer < kLayers; ++layer) {
    std::fill_n(gpu->tables[layer], kExperts, -1);
    Stripe& stripe = gpu->stripes[layer] = {gpu->store.data(), kExpertBytes};
    RamCache* cache = nullptr;
    if (on_disk) {
      stripe = {&rows[layer * kRows * kExpertBytes], kExpertBytes, &transits[layer % 2 * kExperts * kExpertBytes],
                kRows};
      const CacheInfo info{kExperts,      kRows,          1,        layer % 2, &stripe,
                           &kRecordBytes, extents.data(), kExperts, nullptr,   uses[layer]};
      cache = disk.layers.emplace_back(std::make_unique<RamCache>(disk, info)).get();
    }
    pool.add_layer({kExperts,
                    kSlots,
                    8,
                    1,
                    layer - 1,
                    &stripe,
                    gpu->slots[layer][0],
                    gpu->tables[layer],
                    layer == 1 ? ring.data() : nullptr,
                    kExpertBytes,
                    {sum_numbers, &team, lend},
                    uses[layer],
                    cache});
    if (on_disk) cache->load(likeliest.data(), kSlots), pool.seed(layer, likeliest.data(), kSlots), pool.drain();
  }
  const Listener listener(pool, cpus.data(), cpus.size(), false);
  std::atomic<bool> done{false};
  std::thread device([&] {
    std::mt19937 random;
    for (int step = 0; step < kSteps; ++step) {
      const int first = (step / 100 + random() % 3) % kExperts, second = (first + 1 + random() % 2) % kExperts;
      require(gpu->run(step % kLayers, {first, second}) == first + second + 2, "each expert counts once");
    }
    done = true;
  });
  for (; !done; std::this_thread::sleep_for(std::chrono::milliseconds(5))) pool.counters(), pool.drain();
  device.join();
  const Counters counters = (pool.drain(), pool.counters());
  require(counters.hits + counters.misses == 2 * (kSteps - kSteps * 9 / 100), "each report is read once");
  require(counters.hits && counters.evictions && counters.fetches && counters.fills && counters.gap_copies,
          "every path is taken");
  require(!on_disk || (disk.ram_hits && disk.disk_hits && disk.saves), "every tier is used");
  std::printf("unpinned: %d\n", team.unpinned() + !listener.pinned());
}

// Two stages want the cores at once. The count has no lock but the turns, so the sanitizer sees any overlap.
void take_turns(const std::vector<int32_t>& cpus) {
  const Seat seat{0, int(cpus.size()), cpus.data()}, seats[] = {seat, seat};
  Turns turns{};
  int jobs = 0;
  auto stage = [&](int number) {
    Team team(seats, 2, false, 60, {&turns, number});
    for (int step = 0; step < kSteps; ++step) {
      std::lock_guard cores(team.turn());
      team.run({4}, [&](int, int, int index) { index || ++jobs; });
    }
  };
  std::thread second(stage, 1);
  stage(0);
  second.join();
  require(jobs == 2 * kSteps, "each job counts once");
}

// A worker outstays the caller's patience, and goes on using the caller's stack.
void stall(const std::vector<int32_t>& cpus) {
  const Seat seat{0, int(cpus.size()), cpus.data()}, seats[] = {seat, seat};
  Team team(seats, 2, false, 0.2);
  std::atomic<int> rounds{0};
  team.run({2}, [&](int worker, int, int) {
    while (worker || !rounds) rounds += worker;
  });
}

}  // namespace

int main(int, char** arguments) {
  const std::string scene = arguments[1];
  const auto cpus = scene == "unpinned" ? std::vector(std::begin(kNoSuchCpu), std::end(kNoSuchCpu)) : own_cpus();
  scene == "stall" ? stall(cpus) : scene == "turns" ? take_turns(cpus) : hand_off(cpus, scene == "disk");
}
