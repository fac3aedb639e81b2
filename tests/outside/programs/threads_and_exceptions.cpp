// Workers take jobs from a queue; some jobs throw, through destructors and across threads.
#include <atomic>
#include <condition_variable>
#include <future>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <queue>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

std::atomic<long long> frames_left;

struct Frame {
    ~Frame() { frames_left++; }
};

int collatz_steps(long long n) {
    Frame frame;
    if (n > 5000) throw std::overflow_error("reached " + std::to_string(n));
    return n == 1 ? 0 : 1 + collatz_steps(n % 2 ? 3 * n + 1 : n / 2);
}

class Jobs {
  public:
    void push(std::packaged_task<int()> job) {
        std::lock_guard guard(lock);
        waiting.push(std::move(job));
        ready.notify_one();
    }

    std::packaged_task<int()> pop() {
        std::unique_lock guard(lock);
        ready.wait(guard, [this] { return !waiting.empty(); });
        auto job = std::move(waiting.front());
        waiting.pop();
        return job;
    }

  private:
    std::mutex lock;
    std::condition_variable ready;
    std::queue<std::packaged_task<int()>> waiting;
};

} // namespace

int main() {
    Jobs jobs;
    std::vector<std::thread> workers(4);
    for (auto &worker : workers) {
        worker = std::thread([&jobs] {
            for (auto job = jobs.pop(); job.valid(); job = jobs.pop()) job();
        });
    }

    std::vector<std::future<int>> results;
    for (int n = 1; n <= 64; n++) {
        std::packaged_task<int()> job([n] { return collatz_steps(n); });
        results.push_back(job.get_future());
        jobs.push(std::move(job));
    }
    for (auto &result : results) {
        try {
            std::cout << std::fixed << std::setprecision(3) << result.get() / 7.0 << '\n';
        } catch (const std::runtime_error &error) {
            std::cout << error.what() << '\n';
        }
    }

    for (size_t i = 0; i < workers.size(); i++) jobs.push({});
    for (auto &worker : workers) worker.join();
    std::cout << frames_left << " frames\n";
}
