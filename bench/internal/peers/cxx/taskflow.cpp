// The fork/join jobs on Taskflow.

#include <taskflow/taskflow.hpp>

#include "recursions.h"

static tf::Executor* executor;

// One half runs in place, so there is one task for each fork.
template <class A, class B>
void both(const A& a, const B& b) {
    tf::TaskGroup group = executor->task_group();
    group.silent_async([&b] { b(); });
    a();
    group.corun();
}

int main(int, char** argv) {
    const Request request(argv, std::string("Taskflow ") + tf::version());
    tf::Executor workers(request.workers);
    executor = &workers;
    return serve_recursion(request, [&](auto job) { return workers.async(job).get(); });
}
