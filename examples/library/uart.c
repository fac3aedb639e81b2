// A UART as a device of the host program: it types a line at the firmware of shout.c, and prints what that sends.
#include <hexsim.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UART_ADDRESS 0xe0000000U
enum { UART_BYTES = 4096, UART_DATA = 0, UART_LINE = 15, MAX_PACKETS = 1000000 };
enum { BYTE_NANOSECONDS = 86806 }; // ten bits at 115,200 baud

typedef struct Uart {
    hexsim_machine *machine;
    const char *input; // that has yet to arrive
    char received;
} Uart;

static void receive(void *context, hexsim_machine *machine) {
    Uart *uart = context;
    uart->received = *uart->input++;
    hexsim_set_line(machine, UART_LINE, true);
    if (*uart->input) hexsim_schedule(machine, BYTE_NANOSECONDS, receive, uart);
}

static bool read_uart(void *context, uint32_t offset, void *bytes, size_t size) {
    Uart *uart = context;
    if (offset != UART_DATA) return false; // the packet faults
    memset(bytes, 0, size);
    *(char *)bytes = uart->received;
    return hexsim_set_line(uart->machine, UART_LINE, false) == HEXSIM_OK;
}

static bool write_uart(void *context, uint32_t offset, const void *bytes, size_t size) {
    (void)context, (void)size;
    return offset == UART_DATA && putchar(*(const char *)bytes) != EOF;
}

int main(int argc, char **argv) {
    Uart uart = {hexsim_create(), "hello, dsp\n", 0};
    hexsim_machine *machine = uart.machine;
    if (!machine) return EXIT_FAILURE;
    bool exited = hexsim_load(machine, argc > 1 ? argv[1] : "shout.elf", NULL, NULL) == HEXSIM_OK &&
                  hexsim_map_device(machine, UART_ADDRESS, UART_BYTES, read_uart, write_uart, &uart) == HEXSIM_OK &&
                  hexsim_schedule(machine, BYTE_NANOSECONDS, receive, &uart) == HEXSIM_OK &&
                  hexsim_run(machine, MAX_PACKETS) == HEXSIM_EXITED;
    if (exited)
        printf("%" PRIu64 " packets in %" PRIu64 " us\n", hexsim_count(machine, HEXSIM_COUNTER_PACKETS),
               hexsim_time(machine) / 1000);
    else
        fprintf(stderr, "the firmware has not exited. %s\n", hexsim_message(machine));
    hexsim_destroy(machine);
    return exited ? EXIT_SUCCESS : EXIT_FAILURE;
}
