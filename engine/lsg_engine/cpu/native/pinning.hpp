// Keeps a thread on given CPUs.
#pragma once
#include <pthread.h>
#include <sched.h>

#include <cstdint>
#include <thread>

namespace lsg {

// False if Linux refuses, as it does for CPUs outside a container's cpuset.
inline bool pin(std::thread& thread, const int32_t* cpus, int count) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (int i = 0; i < count; ++i) CPU_SET(cpus[i], &allowed);
  return pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed) == 0;
}

}  // namespace lsg
