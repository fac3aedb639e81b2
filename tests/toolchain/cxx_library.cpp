// Uses much of the C++ library. It must print the same on the host, on Linux and on bare metal.
#include <charconv>
#include <filesystem>
#include <fstream>
#include <future>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <regex>
#include <thread>

namespace {

struct Noisy {
    const char *name;
    ~Noisy() { std::cout << "end of " << name << '\n'; }
};

thread_local Noisy per_thread{"a thread's"};
const Noisy global{"the global"};

[[gnu::noinline]] void fail(int depth, const int *aligned) {
    if (depth) throw std::runtime_error("at " + std::to_string(*aligned));
}

// Such a frame is addressed through a register of its own, which unwinding must restore.
[[gnu::noinline]] int through_aligned_frame(int depth) {
    alignas(128) int values[64] = {depth};
    Noisy local{"a local"};
    try {
        fail(depth, values);
    } catch (const std::logic_error &) {
        return -1;
    }
    return values[0];
}

void exceptions(int one) {
    alignas(128) volatile int kept[32] = {41 + one};
    try {
        through_aligned_frame(one);
    } catch (const std::exception &error) {
        std::cout << error.what() << ' ' << kept[0] << ' ' << !!dynamic_cast<const std::runtime_error *>(&error)
                  << '\n';
    }
    try {
        std::async(std::launch::async, [] { return std::map<int, int>().at(3); }).get();
    } catch (const std::out_of_range &) {
        std::cout << "from another thread\n";
    }
}

} // namespace

int main(int argc, char **) try {
    exceptions(argc);
    std::thread([] { std::cout << per_thread.name << " variable\n"; }).join();

    std::filesystem::create_directories("folder/inner");
    std::ofstream("folder/numbers") << std::setprecision(12) << 1.0 / 3 << ' ' << std::hex << std::mt19937(7)();
    std::string line;
    std::getline(std::ifstream("folder/numbers"), line);
    std::cout << std::regex_replace(line, std::regex("3+"), "<$&>") << ' '
              << std::filesystem::file_size("folder/numbers") << ' '
              << std::distance(std::filesystem::directory_iterator("folder"), {}) << '\n';
    for (const char *name : {"folder/numbers", "folder/inner", "folder"}) std::cout << std::filesystem::remove(name);

    char digits[32];
    std::cout << std::string(digits, std::to_chars(digits, digits + sizeof digits, 0.1 * 3).ptr) << '\n';
    struct alignas(128) Vector {
        char bytes[128];
    };
    std::cout << reinterpret_cast<uintptr_t>(std::make_unique<Vector>().get()) % 128 << per_thread.name << '\n';
} catch (const std::exception &error) {
    std::cout << error.what() << '\n';
    return 1;
}
