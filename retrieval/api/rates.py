"""Rate limits for each user, which hold across web processes and need only the database.

A write for every call would queue searches behind an import. So a process claims calls in blocks
and spends them from memory. The limit is never passed; calls left in another process's block may
make it bite a little early.
"""

import threading
import time
from dataclasses import dataclass

from cachetools import TTLCache
from django.db import transaction
from ninja.errors import HttpError

from cbir_site import outages
from retrieval.models.tokens import ApiUsage

_BLOCKS_IN_A_LIMIT = 60


class TooManyCalls(HttpError):
    def __init__(self, limit: "Limit", wait: int) -> None:
        cause = f"You have reached the limit of {limit.per_minute:,} {limit.kind} a minute."
        super().__init__(429, f"{cause} Try again in {wait} s.")
        self.wait = wait


@dataclass
class _Block:
    left: int = 0
    granted: int = 0
    is_last: bool = False


class Limit:
    def __init__(self, kind: str, per_minute: int) -> None:
        self.kind, self.per_minute = kind, per_minute
        self._blocks: TTLCache[tuple[int, int], _Block] = TTLCache(maxsize=10_000, ttl=60)
        self._lock = threading.Lock()

    def spend(self, user_id: int) -> None:
        """Count one call, or refuse it."""
        minute, second = divmod(int(time.time()), 60)
        with self._lock:
            block = self._blocks.setdefault((user_id, minute), _Block())
            if block.left:
                block.left -= 1
                return
        # Outside the lock, as it may have to wait for the database.
        if block.is_last or not (granted := self._grant(user_id, minute, block)):
            block.is_last = True
            raise TooManyCalls(self, 60 - second)
        with self._lock:
            block.left += granted - 1
            block.granted += granted

    def _grant(self, user_id: int, minute: int, block: _Block) -> int:
        with outages.unless_disk_is_full():
            return self._claim(user_id, minute)
        return self._next_block(block.granted)  # each process then keeps the limit by itself

    def _next_block(self, claimed: int) -> int:
        size = max(self.per_minute // _BLOCKS_IN_A_LIMIT, 1)
        return max(min(size, self.per_minute - claimed), 0)

    @transaction.atomic
    def _claim(self, user_id: int, minute: int) -> int:
        rows = ApiUsage.objects.select_for_update()
        usage, _ = rows.get_or_create(user_id=user_id, kind=self.kind)
        if minute > usage.minute:  # a machine whose clock is behind must not start it afresh
            usage.minute, usage.claimed = minute, 0
        granted = self._next_block(usage.claimed)
        usage.claimed += granted
        usage.save()
        return granted


SEARCHES = Limit("searches", 1_200)
UPLOADS = Limit("uploads", 600)
READS = Limit("reads", 6_000)
