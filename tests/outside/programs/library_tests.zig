//! Exercises Zig's standard library under its own test runner.
const std = @import("std");
const testing = std.testing;

test "SHA-256 gives the standard's digest of abc" {
    var digest: [32]u8 = undefined;
    std.crypto.hash.sha2.Sha256.hash("abc", &digest, .{});
    try testing.expectEqualStrings(
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        &std.fmt.bytesToHex(digest, .lower),
    );
}

test "a hash map grows" {
    var squares = std.AutoHashMap(u64, u64).init(std.heap.c_allocator);
    defer squares.deinit();
    for (0..2000) |i| try squares.put(i, i * i);
    try testing.expectEqual(1234 * 1234, squares.get(1234).?);
}

test "random numbers sort" {
    var generator = std.Random.DefaultPrng.init(1);
    var values: [1000]i64 = undefined;
    for (&values) |*value| value.* = generator.random().int(i64);
    std.mem.sort(i64, &values, {}, std.sort.asc(i64));
    try testing.expect(std.sort.isSorted(i64, &values, {}, std.sort.asc(i64)));
}

test "floats survive printing and parsing" {
    var buffer: [64]u8 = undefined;
    var value: f64 = 1.0 / 3.0;
    for (0..100) |_| {
        const text = try std.fmt.bufPrint(&buffer, "{e}", .{value});
        try testing.expectEqual(value, try std.fmt.parseFloat(f64, text));
        value *= -97.3;
    }
}

test "JSON parses into a structure" {
    const Filter = struct { name: []const u8, taps: []const i16 };
    const parsed = try std.json.parseFromSlice(Filter, std.heap.c_allocator,
        \\{"name": "low pass", "taps": [1, -4, 6]}
    , .{});
    defer parsed.deinit();
    try testing.expectEqualSlices(i16, &.{ 1, -4, 6 }, parsed.value.taps);
}
