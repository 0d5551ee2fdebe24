// The sort by Highway's vqsort, which is vectorised and uses one thread.

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/highway.h>

#include "peer.h"

int main(int, char** argv) {
    const Request request(argv, "vqsort of Highway " + std::to_string(HWY_MAJOR) + "." + std::to_string(HWY_MINOR) + "." +
                                    std::to_string(HWY_PATCH));
    const hwy::Sorter sorter;
    return serve_sort(request, [&](std::vector<uint64_t>& keys) { sorter(keys.data(), keys.size(), hwy::SortAscending()); });
}
