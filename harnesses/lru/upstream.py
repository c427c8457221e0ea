"""The LRU cache of cachetools, with the types of its keys and values."""

from collections.abc import Iterator

from cachetools import LRUCache


class Cache:
    def __init__(self, capacity: int) -> None:
        self._cache: LRUCache[int, int] = LRUCache(capacity)

    def put(self, key: int, value: int) -> None:
        self._cache[key] = value

    def get(self, key: int) -> int | None:
        return self._cache.get(key)

    def get_or_insert(self, key: int, value: int) -> int:
        return self._cache.setdefault(key, value)

    def pop(self, key: int) -> int | None:
        return self._cache.pop(key, None)

    def pop_oldest(self) -> tuple[int, int]:
        return self._cache.popitem()

    def clear(self) -> None:
        self._cache.clear()

    def __contains__(self, key: int) -> bool:
        return key in self._cache

    def __len__(self) -> int:
        return len(self._cache)

    def __iter__(self) -> Iterator[int]:
        return iter(self._cache)
