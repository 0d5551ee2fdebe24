// The benchmark's jobs on oneTBB. peer.go describes the protocol.

#include <chrono>
#include <cstdint>
#include <functional>
#include <iostream>
#include <memory>
#include <string>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/version.h>

namespace {

uint64_t fib(int n) {
    if (n < 2) return n;
    uint64_t a, b;
    tbb::parallel_invoke([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
    return a + b;
}

struct Node {
    uint64_t value;
    std::unique_ptr<Node> left, right;

    // Builds a full tree whose values count up from first, in preorder.
    Node(int levels, uint64_t first) : value(first) {
        if (levels == 1) return;
        left = std::make_unique<Node>(levels - 1, first + 1);
        right = std::make_unique<Node>(levels - 1, first + (uint64_t{1} << (levels - 1)));
    }
};

uint64_t sum(const Node& node) {
    if (!node.left) return node.value;
    uint64_t a, b;
    tbb::parallel_invoke([&] { a = sum(*node.left); }, [&] { b = sum(*node.right); });
    return node.value + a + b;
}

// The arguments are bit masks over the next row: the empty columns, the squares
// attacked along each diagonal, and the squares still to try.
uint64_t queens(uint32_t empty, uint32_t left, uint32_t right, uint32_t tries) {
    while (tries != 0) {
        const uint32_t first = tries & -tries;
        if (first != tries) {
            uint64_t a, b;
            tbb::parallel_invoke([&] { a = queens(empty, left, right, first); },
                                 [&] { b = queens(empty, left, right, tries ^ first); });
            return a + b;
        }
        empty ^= first;
        left = (left | first) << 1;
        right = (right | first) >> 1;
        tries = empty & ~(left | right);
    }
    return empty == 0;
}

void serve(int workers, const std::function<uint64_t()>& job) {
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, workers);
    tbb::task_arena arena(workers);
    for (std::string line; std::getline(std::cin, line);) {
        const auto start = std::chrono::steady_clock::now();
        const uint64_t result = arena.execute(job);
        const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
        std::cout << took.count() << ' ' << result << std::endl;
    }
}

}  // namespace

int main(int, char** argv) {
    const std::string job = argv[1];
    if (job == "version") {
        std::cout << "oneTBB " << TBB_runtime_version() << '\n';
        return 0;
    }
    const int size = std::stoi(argv[2]), workers = std::stoi(argv[3]);
    if (job == "fib") {
        serve(workers, [&] { return fib(size); });
    } else if (job == "tree") {
        const Node root(size, 1);
        serve(workers, [&] { return sum(root); });
    } else if (job == "queens") {
        const uint32_t all = (1u << size) - 1;
        serve(workers, [&] { return queens(all, 0, 0, all); });
    } else {
        std::cerr << "unknown job " << job << '\n';
        return 2;
    }
}
