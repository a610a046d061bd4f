"""A priority queue over numbered items, in memory fixed beforehand."""

from glas.portable import Array, Record, allocate, portable, record


@record
class Heap(Record):
    """A binary min-heap of items 0 to capacity - 1, each queued at most once."""

    count: int
    items: Array[int]  # in heap order
    keys: Array[float]  # by item
    slots: Array[int]  # by item: its index in `items`


@portable
def heap_put(heap: Heap, slot: int, item: int) -> None:
    heap.items[slot] = item
    heap.slots[item] = slot


@portable
def heap_lower(heap: Heap, item: int, key: float) -> None:
    """Give a queued item a smaller key."""
    heap.keys[item] = key
    slot = heap.slots[item]
    while slot > 0 and heap.keys[heap.items[(slot - 1) >> 1]] > key:
        heap_put(heap, slot, heap.items[(slot - 1) >> 1])
        slot = (slot - 1) >> 1
    heap_put(heap, slot, item)


@portable
def heap_push(heap: Heap, item: int, key: float) -> None:
    """Queue an item that is not in the heap."""
    heap.slots[item] = heap.count
    heap.count += 1
    heap_lower(heap, item, key)


@portable
def heap_pop(heap: Heap) -> int:
    """Remove and return the item with the smallest key."""
    smallest = heap.items[0]
    heap.count -= 1
    last = heap.items[heap.count]
    slot = 0
    while 2 * slot + 1 < heap.count:
        child = 2 * slot + 1
        if (
            child + 1 < heap.count
            and heap.keys[heap.items[child + 1]] < heap.keys[heap.items[child]]
        ):
            child += 1
        if heap.keys[heap.items[child]] >= heap.keys[last]:
            break
        heap_put(heap, slot, heap.items[child])
        slot = child
    heap_put(heap, slot, last)
    return smallest


def new_heap(capacity: int) -> Heap:
    return Heap(
        items=allocate(int, capacity), keys=allocate(float, capacity), slots=allocate(int, capacity)
    )
