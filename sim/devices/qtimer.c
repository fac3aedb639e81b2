#include "sim/devices/qtimer.h"

enum { CONTROL_CNTFRQ = 0x000, CNTSR = 0x004, CNTTID = 0x008, CNTACR = 0x040, VERSION = 0xfd0 };
enum { CNTPCT = 0x000, CNTFRQ = 0x010, CNTPL0ACR = 0x014, CVAL = 0x020, TVAL = 0x028, CTL = 0x02c };
enum { CTL_ENABLED = 1, CTL_MASKED = 2, CTL_MET = 4, VERSION_NUMBER = 0x20020000 };

static const uint64_t COUNT_MASK = (1ULL << 56) - 1;

const DeviceRegister timer_control_registers[] = {
    {"CNTFRQ", CONTROL_CNTFRQ, 1, READ_WRITE}, {"CNTSR", CNTSR, 1, READ_WRITE},
    {"CNTTID", CNTTID, 1, ACCESS_READ},        {"CNTACR", CNTACR, MAX_TIMER_FRAMES, READ_WRITE},
    {"VERSION", VERSION, 1, ACCESS_READ},      {},
};

const DeviceRegister timer_frame_registers[] = {
    {"CNTPCT", CNTPCT, 2, ACCESS_READ},      {"CNTFRQ", CNTFRQ, 1, ACCESS_READ},
    {"CNTPL0ACR", CNTPL0ACR, 1, READ_WRITE}, {"CVAL", CVAL, 2, READ_WRITE},
    {"TVAL", TVAL, 1, READ_WRITE},           {"CTL", CTL, 1, READ_WRITE},
    {"VERSION", VERSION, 1, ACCESS_READ},    {},
};

bool timer_frame_is_armed(const TimerFrame *frame) { return frame->control == CTL_ENABLED; }

static uint32_t read_control(const QTimer *timer, uint32_t offset) {
    switch (offset) {
    case CONTROL_CNTFRQ: return timer->frequency;
    case CNTSR: return timer->security;
    case CNTTID: return 0x11111111 >> (32 - 4 * timer->frame_count);
    case VERSION: return VERSION_NUMBER;
    default: return timer->frames[(offset - CNTACR) / 4].permissions;
    }
}

uint32_t qtimer_read(const QTimer *timer, uint32_t offset, uint64_t count) {
    if (offset < PAGE_BYTES) return read_control(timer, offset);
    const TimerFrame *frame = &timer->frames[offset / PAGE_BYTES - 1];
    switch (offset % PAGE_BYTES) {
    case CNTPCT: return count;
    case CNTPCT + 4: return (count & COUNT_MASK) >> 32;
    case CNTFRQ: return timer->frequency;
    case CNTPL0ACR: return frame->view_permissions;
    case CVAL: return frame->compare;
    case CVAL + 4: return frame->compare >> 32;
    case TVAL: return frame->compare - count;
    case CTL: return frame->control | (frame->control & CTL_ENABLED && count >= frame->compare ? CTL_MET : 0);
    default: return VERSION_NUMBER;
    }
}

static void write_control(QTimer *timer, uint32_t offset, uint32_t value) {
    switch (offset) {
    case CONTROL_CNTFRQ: timer->frequency = value; break;
    case CNTSR: timer->security = value; break;
    default: timer->frames[(offset - CNTACR) / 4].permissions = value;
    }
}

static void write_frame(TimerFrame *frame, uint32_t offset, uint32_t value, uint64_t count) {
    switch (offset) {
    case CNTPL0ACR: frame->view_permissions = value; break;
    case CVAL: frame->compare = (frame->compare >> 32 << 32) | value; break;
    case CVAL + 4: frame->compare = ((uint64_t)value << 32 | (uint32_t)frame->compare) & COUNT_MASK; break;
    case TVAL: frame->compare = (count + (int32_t)value) & COUNT_MASK; break;
    default: frame->control = value & (CTL_ENABLED | CTL_MASKED);
    }
}

void qtimer_write(QTimer *timer, uint32_t offset, uint32_t value, uint64_t count) {
    if (offset < PAGE_BYTES)
        write_control(timer, offset, value);
    else
        write_frame(&timer->frames[offset / PAGE_BYTES - 1], offset % PAGE_BYTES, value, count);
}
