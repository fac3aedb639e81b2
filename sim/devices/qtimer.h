// The QTimer, whose frames compare the core's timer with a value each. It is plain data, and holds no count of its own.
#pragma once

#include "sim/devices/options.h"
#include "sim/devices/registers.h"

typedef struct TimerFrame {
    uint64_t compare;
    uint32_t control;
    uint32_t permissions, view_permissions; // they forbid nothing, since many drivers never set them
    unsigned line;                          // of the L2VIC
} TimerFrame;

typedef struct QTimer {
    uint32_t frequency, security; // these too are only stored
    unsigned frame_count;
    TimerFrame frames[MAX_TIMER_FRAMES];
} QTimer;

// The control block takes the first page, and each frame one of those after it.
extern const DeviceRegister timer_control_registers[], timer_frame_registers[];

// At an offset from the first page.
uint32_t qtimer_read(const QTimer *timer, uint32_t offset, uint64_t count);
void qtimer_write(QTimer *timer, uint32_t offset, uint32_t value, uint64_t count);

// If so, its line is high from the count `compare` on.
bool timer_frame_is_armed(const TimerFrame *frame);
