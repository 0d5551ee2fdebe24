// The loops on OpenMP, each with the schedule that suits it. Package loops has
// the same ones in Go.

#include <algorithm>
#include <numeric>

#include <omp.h>

#include "peer.h"

namespace {

// As jobs.Scramble. It is called, not inlined, as in Go.
[[gnu::noinline]] uint64_t scramble(uint64_t x, int rounds) {
    for (int i = 0; i < rounds; i++) x = ((x ^ x >> 29) + 1) * 0xbf58476d1ce4e5b9;
    return x;
}

int serve_even(int n) {
    const std::vector<uint64_t> input = random_keys(n);
    return serve([&] {
        uint64_t sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
        for (int i = 0; i < n; i++) sum += scramble(input[i], 50);
        return sum;
    });
}

// All the cost is in the 64 iterations from first, if there are any. Only small
// chunks share that, and only large ones suit a loop that has none.
int serve_uneven(int n, int first, int rounds) {
    if (first < n) {
        omp_set_schedule(omp_sched_dynamic, 8);
    } else {
        omp_set_schedule(omp_sched_static, 0);
    }
    return serve([&] {
        uint64_t sum = 0;
#pragma omp parallel for schedule(runtime) reduction(+ : sum)
        for (int i = 0; i < n; i++) {
            if (i >= first && i < first + 64) sum += scramble(i, rounds);
        }
        return sum;
    });
}

// A short loop, many times over. The steps are an argument here as they are in
// Go, so that neither compiler unrolls them.
int serve_repeated(int n, int steps, int passes) {
    const std::vector<uint64_t> in = random_keys(n);
    std::vector<uint64_t> out(n);
    const auto work = [&] {
        for (int pass = 0; pass < passes; pass++) {
#pragma omp parallel for schedule(static)
            for (int i = 0; i < n; i++) {
                uint64_t x = in[i];
                for (int step = 0; step < steps; step++) x = x * x + 1;
                out[i] += x;
            }
        }
    };
    return serve([&] { std::fill(out.begin(), out.end(), 0); }, work,
                 [&] { return std::accumulate(out.begin(), out.end(), uint64_t{0}); });
}

}  // namespace

int main(int, char** argv) {
    const Request request(argv, "OpenMP " + std::to_string(_OPENMP));
    omp_set_num_threads(request.workers);
    if (request.job == "even") return serve_even(request.size);
    if (request.job == "uneven") return serve_uneven(request.size, std::stoi(argv[4]), std::stoi(argv[5]));
    if (request.job == "repeated") return serve_repeated(request.size, std::stoi(argv[4]), std::stoi(argv[5]));
    return request.unknown();
}
