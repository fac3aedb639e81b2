// Firmware for the UART of uart.c: it sends back each byte in capitals, and sleeps in between, until a line has ended.
#include "examples/standalone/devices.h"
#include "examples/standalone/runtime.h"

#define UART 0xe0000000
enum { UART_DATA = 0, UART_LINE = 15 };

static volatile bool has_ended;

// Reading the byte lowers the line.
void on_byte(void) {
    uint32_t byte = DEVICE_WORD(UART + UART_DATA);
    DEVICE_WORD(UART + UART_DATA) = byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte;
    has_ended = byte == '\n';
    line_enable(UART_LINE);
    interrupt_done();
}
INTERRUPT_HANDLER(on_byte);

int main(void) {
    devices_map();
    DEVICE_WORD(UART + UART_DATA) = '>'; // this also brings the UART into the TLB, for the handler
    line_enable(UART_LINE);
    WRITE_SYSTEM(ssr, READ_SYSTEM(ssr) | SSR_INTERRUPTS);
    while (!has_ended) SUPERVISOR(WAIT_R0, 0, 0);
    return 0;
}
