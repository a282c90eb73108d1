// Stands in for LLVM's header. A plugin has no command line, so each option is its default:
// a constant, which needs no constructor to run and none of LLVM's system code.
#pragma once

namespace llvm::cl {

enum boolOrDefault { BOU_UNSET, BOU_TRUE, BOU_FALSE };
enum { Hidden };

template <class T> struct Default { T value; };
template <class T> constexpr Default<T> init(T value) { return {value}; }
template <class... Ignored> constexpr int desc(Ignored...) { return 0; }
template <class... Ignored> constexpr int values(Ignored...) { return 0; }
#define clEnumVal(value, description) 0

template <class T> class opt {
    T value{};
    constexpr void take(Default<T> given) { value = given.value; }
    template <class Ignored> constexpr void take(Ignored) {}

public:
    template <class... Settings> constexpr opt(Settings... settings) { (take(settings), ...); }
    constexpr operator T() const { return value; }
    void operator=(T given) { value = given; }
};

} // namespace llvm::cl
