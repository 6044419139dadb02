// SPDX-License-Identifier: GPL-2.0
// An object of a C library, with the function that ends it.
#pragma once

#include <memory>

namespace strait {

template <auto Destroy> struct Deleter {
    template <typename T> void operator()(T *object) const { Destroy(object); }
};
template <typename T, auto Destroy> using Owned = std::unique_ptr<T, Deleter<Destroy>>;

} // namespace strait
