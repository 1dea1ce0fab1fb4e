# A server that others can reach needs a key.
schema: 1
severity: warning
checks:
  - if: host not in ('localhost', '::1', '[::1]') and not host.startswith('127.') and not api_key
    say: --host {host} is reachable from other machines, and there is no --api-key
    mend: add api-key with !secret, or use 127.0.0.1
