"""The expert pool: which experts sit in device slots, how they get there, and how a step is split."""

from lsg_engine.pool.mailbox import Mailbox
from lsg_engine.pool.pool import Pool, Slots

__all__ = ["Mailbox", "Pool", "Slots"]
