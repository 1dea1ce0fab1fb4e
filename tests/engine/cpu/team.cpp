// How a team shares out its tasks and makes its choices. The first argument names the scenario, which prints a result.
#include "cpu/native/team.hpp"

#include <random>
#include <string>

#include "cpu/native/trial.hpp"

using namespace lsg;

namespace {

// Plays a job on a clock that counts a fast core's tasks. Prints when the job ends, and when it would at best.
void race(int fast, int slow, int slowness, int tasks) {
  std::vector<Seat> seats(fast + slow);
  for (int worker = fast; worker < fast + slow; ++worker) seats[worker].is_slow = true;
  Shares shares(seats.data(), seats.size());
  shares.deal({tasks});
  constexpr int kHasLeft = INT_MAX;
  std::vector<int> free_at(seats.size());
  int end = 0;
  for (auto next = free_at.begin(); *next != kHasLeft; next = std::min_element(free_at.begin(), free_at.end())) {
    const int worker = next - free_at.begin(), count = shares.claim(worker).run.size();
    end = std::max(end, *next);
    *next = count ? *next + count * (worker < fast ? 1 : slowness) : kHasLeft;
  }
  std::printf("%d %f\n", end, tasks / (fast + double(slow) / slowness));
}

// The slow worker stays in its first task until the caller has done all the others. Prints how many each did.
void slowed(int tasks) {
  const Seat seats[] = {{}, {0, 0, nullptr, true}};
  Team team(seats, 2, true, 60);
  std::atomic<int> done[2] = {};
  team.run({tasks}, [&](int worker, int, int) {
    ++done[worker];
    while (worker ? done[0] + done[1] < tasks : !done[1]) sched_yield();
  });
  std::printf("%d %d\n", done[0].load(), done[1].load());
}

// Random teams and jobs, with stripes that have no worker. Prints how many tasks did not run exactly once.
void mixed() {
  std::mt19937 random;
  int wrong = 0;
  for (int round = 0; round < 30; ++round) {
    std::vector<Seat> seats(1 + random() % 6);
    for (Seat& seat : seats) seat.home = random() % 4, seat.is_slow = random() % 2;
    Team team(seats.data(), seats.size(), true, 60);
    for (int job = 0; job < 30; ++job) {
      std::vector<int> counts(1 + random() % 5);
      std::vector<std::vector<int>> runs;
      for (int& count : counts) runs.emplace_back(count = random() % 60);
      auto wish = [&](int worker, Wishes& wishes) { wishes.add("", 64 * team.first_run(worker, counts).size()); };
      auto task = [&](int, int stripe, int index) { ++runs[stripe][index], index % 16 || sched_yield(); };
      team.alone([&] { team.run(counts, task, wish); }, wish);
      for (const auto& stripe : runs) wrong += stripe.size() - std::count(stripe.begin(), stripe.end(), 1);
    }
  }
  std::printf("%d\n", wrong);
}

// On this made-up host, each choice but `best`'s costs `loss` more, and some calls are disturbed. Prints the result.
void choose(Choices best, float loss, int32_t usual_cache) {
  std::mt19937 random;
  Trial trial({Choices::halves, usual_cache});
  while (trial.is_timing()) {
    const Choices tried = trial.next();
    const int worse = (tried.order != best.order) + (tried.cache != best.cache) + (tried.tasks != best.tasks) +
                      (tried.fetch_while_waiting != best.fetch_while_waiting);
    const int size = 2 + random() % 2;
    trial.record(size * 1e-5f * (1 + loss * worse) * (random() % 8 ? 1 : 30), size);
  }
  const Choices found = trial.next();
  std::printf("%d %d %d %d\n", found.order, found.cache, found.tasks, found.fetch_while_waiting);
}

}  // namespace

int main(int, char** arguments) {
  const std::string scene = arguments[1];
  auto number = [&](int index) { return std::stoi(arguments[index + 2]); };
  if (scene == "race") race(number(0), number(1), number(2), number(3));
  if (scene == "slowed") slowed(number(0));
  if (scene == "mixed") mixed();
  if (scene == "choose") choose({number(0), number(1), number(2), number(3)}, number(4) / 100.f, number(5));
}
