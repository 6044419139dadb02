// SPDX-License-Identifier: GPL-2.0
#include "bench/bisect/history.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace strait::bench {

ListHistory::ListHistory(Words names) : names_(std::move(names)) {
    if (names_.size() < 2)
        throw Error("a list needs at least two kernels, from the good one to the bad one");
    for (const std::string &name : names_)
        if (name.empty() || std::ranges::count(names_, name) > 1)
            throw Error("each kernel of the list needs a name of its own, and '{}' is none",
                        printable(name));
    good_end = names_.front();
    bad_end = names_.back();
}

void ListHistory::walk(const Judge &judge) {
    for (Words open(names_.begin() + 1, names_.end() - 1); !open.empty();) {
        const auto middle = open.begin() + std::ssize(open) / 2;
        const Verdict verdict = judge(*middle);
        if (verdict == Verdict::Stop)
            return;
        open.erase(verdict == Verdict::Good ? open.begin() : middle,
                   verdict == Verdict::Bad ? open.end() : middle + 1);
    }
}

Range ListHistory::narrowest(const Words &goods, const Words &bads) {
    auto good = names_.begin();
    auto bad = names_.begin();
    for (; std::ranges::count(bads, *bad) == 0; bad++)
        if (std::ranges::count(goods, *bad) != 0)
            good = bad;
    return {{*good}, *bad, {good + 1, bad + 1}};
}

} // namespace strait::bench
