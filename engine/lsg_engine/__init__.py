"""A CPU+GPU expert engine that plugs into stock SGLang."""
