# Each thread that computes experts on the CPU should have a physical core.
schema: 1
severity: warning
checks:
  - if: LK_THREADS * ranks > cores and hybrid
    say: >-
      every rank starts LK_THREADS workers, so {ranks} rank(s) put {LK_THREADS * ranks} workers on {cores} physical
      cores
    mend: use LK_THREADS={max(1, cores // ranks)}
    engines: [lsglang, hybrid]
  - if: cores - 2 < LK_THREADS * ranks <= cores and threads_per_core == 1 and hybrid
    say: without SMT, LK_THREADS={LK_THREADS} leaves the scheduler fewer than the two cores that Lsglang advises
    mend: use LK_THREADS={max(1, (cores - 2) // ranks)}
    engines: lsglang
  - if: int(OMP_NUM_THREADS) > 1 and hybrid and device != 'cpu'
    say: Lsglang loads slowly unless OMP_NUM_THREADS is 1
    engines: lsglang
  - if: int(OMP_NUM_THREADS) * ranks > cores * threads_per_core
    say: OMP_NUM_THREADS={OMP_NUM_THREADS} on {ranks} rank(s) is more than the host's {cores * threads_per_core} threads
  - if: hybrid and numa_nodes > 32
    say: Lsglang supports at most 32 NUMA nodes, and the host has {numa_nodes}
    engines: lsglang
    at: hardware.numa_nodes
  - if: hybrid and numa_nodes > 1 and numa_nodes % ranks
    say: Lsglang prefers a number of NUMA nodes, here {numa_nodes}, that is a multiple of the {ranks} ranks
    engines: lsglang
    severity: note
    at: hardware.numa_nodes
  - if: kt_cpuinfer > cores
    say: --kt-cpuinfer {kt_cpuinfer} should count physical cores, and the host has {cores}
  - if: kt_weight_path and kt_threadpool_count > numa_nodes
    say: --kt-threadpool-count {kt_threadpool_count} should be the number of NUMA nodes, {numa_nodes}
