// The TLB's instructions, and that no change to a mapping, an ASID or a privilege leaves a stale translation in use.
#include "tests/guests/standalone/probe.h"

RECORD(on_error, 2);
RECORD(on_trap0, 8);

enum { A = 0x40000000, B = 0x41000000, PHYSICAL = 0x50000000, OTHER = 0x51000000, MEGABYTE = 1 << 20, PAGE = 4096 };

// NOLINTBEGIN(clang-analyzer-core.FixedAddressDereference): fixed addresses are the subject
#define AT(address) (*(volatile uint32_t *)(address))
#define ASK(text, value)                                                       \
    ({                                                                         \
        uint32_t result_;                                                      \
        __asm__ volatile(text : "=r"(result_) : "r"(value) : "r28", "memory"); \
        result_;                                                               \
    })

// The first access to a page takes the slow path, so each of these makes several.
#define AGAIN for (volatile int again = 0; again < 3; again++)

static void set_asid(unsigned asid) { WRITE_SYSTEM(ssr, (READ_SYSTEM(ssr) & ~0x7f00) | asid << 8); }
static uint32_t call(uint32_t address) { return ((uint32_t (*)(void))address)(); }

static void write_function(uint32_t address, uint32_t result) {
    AT(address) = 0x7800c000 | result << 5; // r0 = #result
    AT(address + 4) = 0x529fc000;           // jumpr r31
}

static void instructions(void) {
    uint64_t own = entry(A, PHYSICAL, 1, R, 5), back, large = entry(A, OTHER, 4, R, 5);
    tlb_write(128 + 3, own);
    __asm__ volatile("%0 = tlbr(%1)" : "=r"(back) : "r"(3));
    CHECK(back == own);
    EQUAL(ASK("%0 = tlbp(%1)", 1U << 31 | 5 << 20 | (A + 3 * PAGE) >> 12), 3);
    EQUAL(ASK("%0 = tlbp(%1)", 5 << 20 | (A + 4 * PAGE) >> 12), 0x80000000);
    EQUAL(ASK("%0 = tlbp(%1)", 6 << 20 | A >> 12), 0x80000000);
    EQUAL(ASK("r28 = #4; %0 = ctlbw(%1,r28)", large), 3);
    EQUAL(ASK("r28 = #4; %0 = ctlbw(%1,r28)", entry(A + 4 * PAGE, OTHER, 0, R, GLOBAL | 5)), 0x80000000);
    EQUAL(ASK("%0 = tlboc(%1)", large), 0xffffffff);
    EQUAL(ASK("%0 = tlboc(%1)", entry(A, OTHER, 4, R, 6)), 4);
    SUPERVISOR(TLBINVASID_R0, 5 << 20, 0);
    EQUAL(ASK("%0 = tlboc(%1)", large), 4);
    tlb_write(4, 0);
}

static void sizes_and_remapping(void) {
    for (unsigned size = 0; size <= 6; size++) {
        uint32_t last = (PAGE << 2 * size) - 4;
        AT(PHYSICAL + last) = size, AT(OTHER + last) = ~size;
        tlb_write(1, entry(A + (last & -PAGE), PHYSICAL, size, ALL, GLOBAL)); // the base is rounded down
        AGAIN EQUAL(AT(A + last), size);
        tlb_write(1, entry(A, OTHER, size, ALL, GLOBAL));
        AGAIN EQUAL(AT(A + last), ~size), AT(A) = 100 + again;
        EQUAL(AT(OTHER), 102);
    }
    CLEAR_BITS(syscfg, MMU);
    AGAIN AT(A) = 1;
    SET_BITS(syscfg, MMU);
    EQUAL(AT(A), 102);
}

static void try_rights(unsigned mode, unsigned load, unsigned store, unsigned fetch) {
    AGAIN AT(A + 8) = AT(A + 8) + call(A); // monitor mode may do anything
    AGAIN {
        ATTEMPT(mode, "r0 = memw(r0+#8)", A);
        load ? (SAW_FAULT(2, load), EQUAL(seen[0].badva, A + 8)) : SAW_NOTHING();
        ATTEMPT(mode, "memw(r0+#8) = r0", A);
        store ? SAW_FAULT(2, store) : SAW_NOTHING();
        ATTEMPT(mode, "callr r0", A);
        fetch ? (SAW(2, fetch), EQUAL(seen[0].elr, A)) : SAW_NOTHING();
    }
}

static void permissions(void) {
    write_function(PHYSICAL, 1);
    for (int rights = ALL; rights >= 0; rights--) {
        unsigned load = rights & R ? 0 : 0x22, store = rights & W ? 0 : 0x23, fetch = rights & X ? 0 : 0x11;
        tlb_write(1, entry(A, PHYSICAL, 0, rights, GLOBAL));
        try_rights(UM | GM, load, store, fetch);
        rights &U ? try_rights(UM, load, store, fetch) : try_rights(UM, 0x24, 0x25, 0x12);
    }
}

static void address_spaces(void) {
    write_function(PHYSICAL, 11), write_function(OTHER, 22);
    tlb_write(1, entry(A, PHYSICAL, 0, ALL, 1)), tlb_write(2, entry(A, OTHER, 0, ALL, 2));
    for (unsigned turn = 0; turn < 6; turn++) {
        set_asid(1 + turn % 2);
        AGAIN EQUAL(call(A), turn % 2 ? 22 : 11), EQUAL(AT(A), AT(turn % 2 ? OTHER : PHYSICAL));
    }
    for (unsigned asid = 3; asid < 50; asid++) set_asid(asid), EQUAL(call(OTHER), 22); // more than the engine keeps
    set_asid(0);
}

static void code_under_aliases(void) {
    tlb_write(1, entry(A, PHYSICAL + PAGE, 0, ALL, GLOBAL)), tlb_write(2, entry(B, PHYSICAL + PAGE, 0, ALL, GLOBAL));
    for (uint32_t value = 1; value < 5; value++) {
        AGAIN write_function(value % 2 ? B : PHYSICAL + PAGE, value);
        AGAIN EQUAL(call(A), value);
    }
    tlb_write(1, entry(A, OTHER, 0, ALL, GLOBAL));
    EQUAL(call(A), 22);
    tlb_write(1, 0), tlb_write(2, 0);
}

// More megabytes of code and data than the TLB has entries.
static void refill(void) {
    for (uint32_t i = 0; i < 150; i++) write_function(B + i * MEGABYTE, i);
    for (uint32_t i = 0; i < 2 * 150; i++) {
        uint32_t address = B + i % 150 * MEGABYTE;
        EQUAL(call(address), i % 150);
    }
    EQUAL(ASK("%0 = tlbp(%1)", B >> 12), 0x80000000);
}

int main(void) {
    instructions();
    sizes_and_remapping();
    permissions();
    address_spaces();
    code_under_aliases();
    refill();
    return 0;
}
// NOLINTEND(clang-analyzer-core.FixedAddressDereference)
