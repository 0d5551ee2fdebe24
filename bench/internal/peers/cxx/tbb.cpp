// The fork/join jobs on oneTBB.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/version.h>

#include "recursions.h"

template <class A, class B>
void both(const A& a, const B& b) {
    tbb::parallel_invoke(a, b);
}

int main(int, char** argv) {
    const Request request(argv, std::string("oneTBB ") + TBB_runtime_version());
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, request.workers);
    tbb::task_arena arena(request.workers);
    return serve_recursion(request, [&](auto job) { return arena.execute(job); });
}
