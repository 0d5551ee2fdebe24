// The fork/join jobs, for any runtime that can run two functions at once.

#pragma once

#include <memory>

#include "peer.h"

// The including file defines this. It may run a and b in parallel.
template <class A, class B>
void both(const A& a, const B& b);

inline uint64_t fib(int n) {
    if (n < 2) return n;
    uint64_t a, b;
    both([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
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

inline uint64_t sum(const Node& node) {
    if (!node.left) return node.value;
    uint64_t a, b;
    both([&] { a = sum(*node.left); }, [&] { b = sum(*node.right); });
    return node.value + a + b;
}

// The arguments are bit masks over the next row: the empty columns, the squares
// attacked along each diagonal, and the squares still to try.
inline uint64_t queens(uint32_t empty, uint32_t left, uint32_t right, uint32_t tries) {
    while (tries != 0) {
        const uint32_t first = tries & -tries;
        if (first != tries) {
            uint64_t a, b;
            both([&] { a = queens(empty, left, right, first); },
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

// enter runs a job on the runtime's workers, and returns its result.
template <class Enter>
int serve_recursion(const Request& request, Enter enter) {
    if (request.job == "fib") {
        return serve([&] { return enter([&] { return fib(request.size); }); });
    }
    if (request.job == "tree") {
        const Node root(request.size, 1);
        return serve([&] { return enter([&] { return sum(root); }); });
    }
    if (request.job == "queens") {
        const uint32_t all = (1u << request.size) - 1;
        return serve([&] { return enter([&] { return queens(all, 0, 0, all); }); });
    }
    return request.unknown();
}
