// Linked lists that are merged and searched through a comparison function, and a small hash table with chains.
#include "bench/workloads/workload.h"

enum { ITEMS = 200, BUCKETS = 32 };

typedef struct Item {
    struct Item *next;
    int16_t key, value;
} Item;

typedef int Order(const Item *a, const Item *b);

static Item items[ITEMS], *buckets[BUCKETS];

KERNEL int by_key(const Item *a, const Item *b) { return a->key - b->key; }
KERNEL int by_value(const Item *a, const Item *b) { return a->value - b->value; }

KERNEL Item *merge(Item *a, Item *b, Order *order) {
    Item *first, **end = &first;
    while (a && b) {
        Item **least = order(a, b) <= 0 ? &a : &b;
        *end = *least;
        end = &(*least)->next;
        *least = *end;
    }
    *end = a ? a : b;
    return first;
}

KERNEL Item *sort(Item *list, int count, Order *order) {
    // NOLINTBEGIN(clang-analyzer-core.NullDereference): the list has `count` items
    if (count < 2) return list->next = NULL, list;
    Item *middle = list;
    for (int i = 0; i < count / 2; i++) middle = middle->next;
    // NOLINTEND(clang-analyzer-core.NullDereference)
    Item *front = sort(list, count / 2, order);
    return merge(front, sort(middle, count - count / 2, order), order);
}

KERNEL const Item *find(int16_t key) {
    const Item *item = buckets[key & (BUCKETS - 1)];
    while (item && item->key != key) item = item->next;
    return item;
}

static uint32_t run(void) {
    uint32_t hash = 0;
    for (int i = 0; i < ITEMS; i++)
        items[i].key = (int16_t)(next_random() & 511), items[i].value = (int16_t)next_random();
    for (int round = 0; round < ROUNDS(12000); round++) {
        for (int i = 0; i + 1 < ITEMS; i++) items[i].next = &items[i + 1];
        for (int i = 0; i < BUCKETS; i++) buckets[i] = NULL;
        for (Item *item = sort(items, ITEMS, round & 1 ? by_key : by_value), *next; item; item = next) {
            next = item->next;
            item->next = buckets[item->key & (BUCKETS - 1)];
            buckets[item->key & (BUCKETS - 1)] = item;
        }
        for (int16_t key = 0; key < 512; key++) hash = find(key) ? fold(hash, (uint16_t)find(key)->value) : hash + 1;
    }
    return hash;
}
