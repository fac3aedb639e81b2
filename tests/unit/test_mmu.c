// What a change of the TLB or of a thread's view costs: it must keep the translations that it does not affect.
#include "tests/unit/suite.h"
#include "exec/cpu/cpu.h"
#include "exec/cpu/system.h"
#include "exec/memory/code.h"
#include "exec/memory/mmu.h"
#include "exec/memory/soft_tlb.h"
#include "exec/memory/views.h"

enum { CODE = 0x100000, DATA = 0x200000, KERNEL = 0x300000, PRIVATE = 0x400000, ELSEWHERE = 0x900000 };
enum { USER = 1, READ_WRITE = 6, EVERYTHING = 15, GLOBAL = 1 << 10 };

static System core;
static Cpu cpu;

static void map(unsigned index, uint32_t address, uint32_t physical, unsigned rights, unsigned asid) {
    uint64_t high = 1U << 31 | asid << 20 | address >> 12;
    mmu_write_entry(&cpu, index, high << 32 | rights << 28 | physical >> 11 | 0x10);
}

static void admit(uint32_t address) {
    Translation found = mmu_translate(&cpu, address, ACCESS_WRITE);
    ck_assert_int_eq(found.cause, CAUSE_NONE);
    memory_admit(cpu.memory, address, found.physical, found.page_bytes, ACCESS_WRITE);
}

static bool is_fast(uint32_t address) { return memory_soft_tlb(cpu.memory)->write[address >> PAGE_BITS]; }

static bool takes_stale(uint32_t first, uint32_t last) {
    uint32_t got[2];
    return memory_take_stale_code(cpu.memory, &got[0], &got[1]) && got[0] == first && got[1] == last;
}

static bool is_all_fresh(void) { return !memory_take_stale_code(cpu.memory, &(uint32_t){0}, &(uint32_t){0}); }

static void set_up(void) {
    cpu_init(&cpu, memory_create(), ARCH_V60, 64);
    memory_map_all(cpu.memory, 0);
    core = (System){.reg[SREG_SYSCFG] = SYSCFG_MMU, .core = cores, .thread_count = 1};
    cpu.system = &core;
    cpu.privilege = PRIVILEGE_MONITOR;
    mmu_enter(&cpu);
    map(0, CODE, CODE, EVERYTHING, GLOBAL);
    map(1, DATA, DATA, READ_WRITE | USER, GLOBAL);
    map(2, KERNEL, KERNEL, READ_WRITE, GLOBAL);
    map(3, PRIVATE, PRIVATE, READ_WRITE | USER, 0);
    admit(DATA), admit(KERNEL), admit(PRIVATE);
    ck_assert(mmu_mark_code(&cpu, CODE, 4));
}

static void tear_down(void) { memory_destroy(cpu.memory); }

START_TEST(a_refill_drops_only_the_entry_that_it_replaces) {
    map(2, ELSEWHERE, ELSEWHERE, EVERYTHING, GLOBAL);
    ck_assert(!is_fast(KERNEL) && is_fast(DATA));
    map(0, CODE, CODE, EVERYTHING & ~READ_WRITE, GLOBAL);
    ck_assert(is_all_fresh());
    map(0, CODE, DATA, EVERYTHING, GLOBAL);
    ck_assert(takes_stale(CODE, CODE + 0xfffff) && is_all_fresh());
}
END_TEST

START_TEST(a_new_view_drops_only_what_it_may_not_use) {
    cpu.privilege = PRIVILEGE_USER;
    mmu_enter(&cpu);
    ck_assert(!is_fast(KERNEL) && is_fast(DATA) && is_fast(PRIVATE));
    system_thread(&cpu)->reg[SREG_SSR] = 1 << SSR_ASID_SHIFT;
    mmu_enter(&cpu);
    ck_assert(!is_fast(PRIVATE) && is_fast(DATA));
    ck_assert(is_all_fresh());
}
END_TEST

START_TEST(the_first_alias_ends_flat_memory) {
    map(4, ELSEWHERE, DATA, EVERYTHING, GLOBAL);
    ck_assert(memory_is_flat(cpu.memory));
    admit(ELSEWHERE), admit(ELSEWHERE + 0x80000);
    ck_assert(!memory_is_flat(cpu.memory) && is_fast(ELSEWHERE));
    ck_assert(mmu_mark_code(&cpu, DATA, 4));
    admit(ELSEWHERE + PAGE_BYTES);
    ck_assert(!is_fast(ELSEWHERE) && is_fast(ELSEWHERE + PAGE_BYTES));
}
END_TEST

START_TEST(a_store_spoils_only_the_code_that_it_overwrites) {
    map(4, ELSEWHERE, DATA, EVERYTHING, GLOBAL);
    ck_assert(mmu_mark_code(&cpu, ELSEWHERE + 16, 8));
    memory_span(cpu.memory, DATA + 12, 4, ACCESS_WRITE);
    ck_assert(is_all_fresh());
    memory_span(cpu.memory, DATA + 21, 1, ACCESS_WRITE);
    ck_assert(takes_stale(ELSEWHERE + 20, ELSEWHERE + 23) && is_all_fresh());
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("caches");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_refill_drops_only_the_entry_that_it_replaces);
    tcase_add_test(tests, a_new_view_drops_only_what_it_may_not_use);
    tcase_add_test(tests, the_first_alias_ends_flat_memory);
    tcase_add_test(tests, a_store_spoils_only_the_code_that_it_overwrites);
    return run_suite("MMU", tests);
}
