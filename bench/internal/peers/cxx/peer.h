// What the C++ peers share. peer.go describes the protocol.

#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

struct Request {
    std::string job;
    int size, workers;

    // Prints the version and exits, if that is all that was asked for.
    Request(char** argv, const std::string& version) : job(argv[1]) {
        if (job == "version") {
            std::cout << version << std::endl;
            std::exit(0);
        }
        size = std::stoi(argv[2]);
        workers = std::stoi(argv[3]);
    }

    int unknown() const {
        std::cerr << "unknown job " << job << '\n';
        return 2;
    }
};

// Answers each request with the time that work takes. The other two are not timed.
template <class Prepare, class Work, class Result>
int serve(Prepare prepare, Work work, Result result) {
    for (std::string line; std::getline(std::cin, line);) {
        prepare();
        const auto start = std::chrono::steady_clock::now();
        work();
        const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
        std::cout << took.count() << ' ' << result() << std::endl;
    }
    return 0;
}

template <class Work>
int serve(Work work) {
    uint64_t result;
    return serve([] {}, [&] { result = work(); }, [&] { return result; });
}

// As jobs.Random.
inline std::vector<uint64_t> random_keys(size_t n) {
    std::vector<uint64_t> keys(n);
    for (size_t i = 0; i < n; i++) {
        uint64_t z = (i + 1) * 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        keys[i] = z ^ z >> 31;
    }
    return keys;
}

// The result weighs each key by its place, so it checks the keys and their order.
template <class Sort>
int serve_sort(const Request& request, Sort sort) {
    if (request.job != "sort") return request.unknown();
    const std::vector<uint64_t> input = random_keys(request.size);
    std::vector<uint64_t> keys;
    return serve([&] { keys = input; }, [&] { sort(keys); },
                 [&] {
                     uint64_t sum = 0, place = 0;
                     for (uint64_t key : keys) sum += ++place * key;
                     return sum;
                 });
}
