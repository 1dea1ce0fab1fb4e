# What the launches from SGLang's cookbook have in common. Its `latest` image was SGLang 0.5.18.
schema: 1
status: reported
engine: sglang@0.5.18
differences:
  args.host: Upstream listens on every address without an API key. The default is loopback.
  args.port: The default is kept.
