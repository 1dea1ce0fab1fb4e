# Reads of an on-disk embedding table bypass the page cache and get a cache of their own.
schema: 1
env:
  LK_NVME_DIRECT: 1
  LK_NVME_CACHE_MB: 4096
