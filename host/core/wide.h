#pragma once

/// Compiles a function that passes over every stored byte again for AVX2, which is chosen at run
/// time.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_ADDRESS__)
#define TUMBLE_WIDE __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define TUMBLE_WIDE
#endif
