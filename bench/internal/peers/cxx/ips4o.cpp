// The sort by ips4o, an in-place parallel samplesort.

#include <functional>

#include <ips4o.hpp>

#include "peer.h"

int main(int, char** argv) {
    const Request request(argv, "ips4o");
    ips4o::StdThreadPool threads(request.workers);  // started off the clock, as magpie's are
    return serve_sort(request, [&](std::vector<uint64_t>& keys) {
        ips4o::parallel::sort(keys.begin(), keys.end(), std::less<>(), threads);
    });
}
