// SPDX-License-Identifier: GPL-2.0
#include "link/cases.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace strait::link {
namespace {

using Numbers = std::vector<std::uint32_t>;

Numbers parse_numbers(const std::string &text, const char *option, std::uint32_t largest,
                      Numbers otherwise) {
    if (text.empty())
        return otherwise;
    Numbers numbers;
    for (const std::string &item : split(text, ',')) {
        const std::size_t dash = item.find('-');
        const auto first = parse_size(item.substr(0, dash));
        const auto last = dash == std::string::npos ? first : parse_size(item.substr(dash + 1));
        if (!first || !last || *first > *last || *last > largest)
            throw Error("{} takes numbers from 1 to {}, in a list like 8,32 or a range like 1-64, "
                        "and not '{}'",
                        option, format_size(largest), printable(item));
        for (std::uint64_t number = *first; number < *last; number *= 2)
            numbers.push_back(static_cast<std::uint32_t>(number));
        numbers.push_back(static_cast<std::uint32_t>(*last));
    }
    return numbers;
}

// Pairs of a size and a depth. By default: latency, message rate and bandwidth.
std::vector<std::pair<std::uint32_t, std::uint32_t>> list_shapes(const Sweep &sweep, bool paused) {
    if (sweep.sizes.empty() && sweep.depths.empty() && !paused)
        return {{8, 1}, {4096, 1}, {4096, 32}, {1U << 20U, 4}};
    std::vector<std::pair<std::uint32_t, std::uint32_t>> shapes;
    const Numbers depths =
        parse_numbers(sweep.depths, "--depth", kDeepestQueue, paused ? Numbers{1} : Numbers{1, 32});
    for (const std::uint32_t size :
         parse_numbers(sweep.sizes, "--size", kLargestMessage, {8, 4096}))
        for (const std::uint32_t depth : depths)
            if (shapes.size() <= kMostCases)
                shapes.emplace_back(size, depth);
    return shapes;
}

void add_case(Case item, bool bidirectional, std::vector<Case> &cases) {
    if (bidirectional) {
        item.operation = item.operation == Operation::Read ? Operation::Write : item.operation;
        item.beside = Operation::Read;
    }
    if (std::ranges::count(cases, item) != 0)
        return;
    cases.push_back(item);
    if (bidirectional)
        cases.push_back({Operation::Read, item.size, item.depth, item.queue_pairs, item.operation});
}

} // namespace

const char *name_of(Operation operation) {
    return kOperationNames.at(static_cast<std::size_t>(operation));
}

std::string Case::name() const {
    return fmt::format("{} {} depth={}{}{}", name_of(operation), format_size(size), depth,
                       queue_pairs > 1 ? fmt::format(" queue-pairs={}", queue_pairs) : "",
                       beside ? fmt::format(" beside {}", name_of(*beside)) : "");
}

Operation parse_operation(const std::string &name) {
    const auto *found = std::ranges::find(kOperationNames, lower(name));
    if (found == kOperationNames.end())
        throw Error("an operation is read, write or send, and not '{}'", printable(name));
    return static_cast<Operation>(found - kOperationNames.begin());
}

std::vector<Case> list_cases(const Sweep &sweep, const Method &method) {
    const Words names = split(sweep.operations.empty() ? "read,write,send" : sweep.operations, ',');
    const auto shapes = list_shapes(sweep, method.pause_us != 0);
    const Numbers counts = parse_numbers(sweep.queue_pairs, "--queue-pairs", kMostQueuePairs, {1});
    if (names.size() * shapes.size() * counts.size() * method.directions() > kMostCases)
        throw Error("a run can have at most {} cases", kMostCases);

    std::vector<Case> cases;
    for (const std::string &name : names)
        for (const auto &[size, depth] : shapes)
            for (const std::uint32_t count : counts)
                add_case({parse_operation(name), size, depth, count}, method.bidirectional, cases);
    return cases;
}

} // namespace strait::link
