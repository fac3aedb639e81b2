#include "cli/runner/compare.h"

#include <ctype.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_DIFFERING_LINES = 2000, DIFF_MILLISECONDS = 2000 };

// Each line may have a carriage return more than the expected one.
size_t bytes_to_compare(const Test *test) { return 2 * test->expected.size + CAPTURE_END_BYTES; }

// Absent if diff cannot be run.
static Text unified_diff(Text expected, Text actual, const char *actual_path) {
    FILE *copy = fopen(actual_path, "we");
    if (!copy) return (Text){0};
    fwrite(actual.bytes, 1, actual.size, copy);
    if (fclose(copy) != 0) return (Text){0};
    Capture capture;
    int files[] = {text_descriptor(expected), capture_open(&capture, CAPTURE_END_BYTES)};
    char *command[] = {"diff",           "--text", "--unified",         "--label=expected",
                       "--label=actual", "-",      (char *)actual_path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, files[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, files[1], STDOUT_FILENO);
    pid_t child;
    bool started = posix_spawnp(&child, command[0], &actions, NULL, command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    for (unsigned i = 0; i < sizeof files / sizeof *files; i++) close(files[i]);
    while (capture.descriptor >= 0 && poll(&(struct pollfd){capture.descriptor, POLLIN, 0}, 1, DIFF_MILLISECONDS) > 0)
        capture_read(&capture);
    if (started && capture.descriptor >= 0) kill(child, SIGKILL);
    if (started) waitpid(child, NULL, 0);
    Text difference = capture_excerpt(&capture);
    capture_release(&capture);
    return difference;
}

// The offset after that many lines from `start` on, or the size.
static size_t after_lines(Text text, size_t start, unsigned lines) {
    for (const char *end; lines-- && start < text.size; start = end ? (size_t)(end + 1 - text.bytes) : text.size)
        end = memchr(text.bytes + start, '\n', text.size - start);
    return start;
}

// diff takes quadratic time over what lies between the first difference and the last, and no test is served meanwhile.
static Text bounded_diff(Text expected, Text actual, size_t same, const char *spare_path) {
    size_t tail = 0;
    while (same + tail < expected.size && same + tail < actual.size &&
           expected.bytes[expected.size - 1 - tail] == actual.bytes[actual.size - 1 - tail])
        tail++;
    Text expected_part = {expected.bytes, after_lines(expected, same, MOST_DIFFERING_LINES)};
    Text actual_part = {actual.bytes, after_lines(actual, same, MOST_DIFFERING_LINES)};
    if (expected_part.size + tail >= expected.size && actual_part.size + tail >= actual.size)
        return unified_diff(expected, actual, spare_path);
    Text part = unified_diff(expected_part, actual_part, spare_path), difference;
    if (!part.bytes) return part;
    FILE *out = text_writer(&difference);
    fwrite(part.bytes, 1, part.size, out);
    fprintf(out, "[this covers %d lines from the first difference on; later lines differ too]\n", MOST_DIFFERING_LINES);
    fclose(out);
    free(part.bytes);
    return difference;
}

// Editors add and remove them unasked.
static void drop_last_blank_lines(Text *text) {
    size_t end = text->size;
    while (end && isspace((unsigned char)text->bytes[end - 1])) end--;
    text->size = end ? end + strcspn(text->bytes + end, "\n") + 1 : 0;
}

void compare_output(Test *test, const Capture *output, const char *spare_path) {
    Text actual = capture_head(output), expected = test->expected;
    if (!test->expected_exactly) text_normalise(&actual);
    if (!test->expected_exactly && output->total <= output->head_limit) {
        drop_last_blank_lines(&actual);
        drop_last_blank_lines(&expected);
    }
    size_t same = 0;
    while (same < actual.size && same < expected.size && actual.bytes[same] == expected.bytes[same]) same++;
    if (same < actual.size || same < expected.size || output->total > output->head_limit) {
        test_condemn(test, VERDICT_FAILED,
                     test->expected_exactly ? formatted("output differs at offset %zu (%zu bytes, expected %zu)", same,
                                                        output->total, expected.size)
                                            : formatted("output differs"));
        if (!test->expected_exactly) test->difference = bounded_diff(expected, actual, same, spare_path);
    }
    free(actual.bytes);
}
