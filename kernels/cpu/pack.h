// A Real with a character in each lane of the vector that this file is being compiled for. The
// namespace is named after the instruction set, so each template that is instantiated over Pack has
// a symbol of its own for each set.
#pragma once

#include <hwy/highway.h>

#include "kernels/math/quat.h"

namespace tumble::kernel::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;

struct PackMask {
  hn::Mask<Tag> bits;

  friend TUMBLE_INLINE PackMask operator&(PackMask a, PackMask b) {
    return {hn::And(a.bits, b.bits)};
  }
  friend TUMBLE_INLINE PackMask operator|(PackMask a, PackMask b) {
    return {hn::Or(a.bits, b.bits)};
  }
  TUMBLE_INLINE bool any() const { return !hn::AllFalse(Tag(), bits); }
};

class Pack {
 public:
  using Vector = hn::Vec<Tag>;
  static constexpr int kWidth = static_cast<int>(hn::MaxLanes(Tag()));

  Pack() = default;
  // Written out, so that a struct of Packs is copied by whole vectors. Left to itself the compiler
  // copies it in halves, and the next load of a whole vector stalls.
  // NOLINTBEGIN(modernize-use-equals-default,bugprone-unhandled-self-assignment)
  TUMBLE_INLINE Pack(const Pack& other) : raw_(other.raw_) {}
  TUMBLE_INLINE Pack& operator=(const Pack& other) {
    raw_ = other.raw_;
    return *this;
  }
  // NOLINTEND(modernize-use-equals-default,bugprone-unhandled-self-assignment)
  TUMBLE_INLINE Pack(float all) : raw_(hn::Set(Tag(), all).raw) {}

  /// Lane i has the four floats from rows[i][column] on.
  TUMBLE_INLINE static Quat<Pack> load_fours(const float* const* rows, int column);

  /// The inverse of `load_fours`, for the lanes whose row is not negative.
  TUMBLE_INLINE static void store_fours(const Quat<Pack>& fours, float* to,
                                        const std::int64_t* rows, std::int64_t stride);

  /// Prefetches `count` floats into the second-level cache.
  TUMBLE_INLINE static void prefetch(const float* from, int count) {
    for (int i = 0; i < count; i += 16) {
      __builtin_prefetch(from + i, 0, 2);
    }
  }

  TUMBLE_INLINE static Pack load(const float* from) { return Pack(hn::LoadU(Tag(), from)); }
  TUMBLE_INLINE void store(float* to) const { hn::StoreU(vector(), Tag(), to); }
  TUMBLE_INLINE float get(int lane) const { return raw_[lane]; }
  TUMBLE_INLINE void set(int lane, float value) { raw_[lane] = value; }

  friend TUMBLE_INLINE Pack operator+(const Pack& a, const Pack& b) {
    return Pack(hn::Add(a.vector(), b.vector()));
  }
  friend TUMBLE_INLINE Pack operator-(const Pack& a, const Pack& b) {
    return Pack(hn::Sub(a.vector(), b.vector()));
  }
  friend TUMBLE_INLINE Pack operator*(const Pack& a, const Pack& b) {
    return Pack(hn::Mul(a.vector(), b.vector()));
  }
  friend TUMBLE_INLINE Pack operator/(const Pack& a, const Pack& b) {
    return Pack(hn::Div(a.vector(), b.vector()));
  }
  // The compiler folds its own negation into a multiply-add, but not the library's XOR.
  friend TUMBLE_INLINE Pack operator-(const Pack& a) { return Pack(Vector{-a.raw_}); }
  friend TUMBLE_INLINE PackMask operator<(const Pack& a, const Pack& b) {
    return {hn::Lt(a.vector(), b.vector())};
  }
  friend TUMBLE_INLINE PackMask operator>(const Pack& a, const Pack& b) {
    return {hn::Gt(a.vector(), b.vector())};
  }

  friend TUMBLE_INLINE Pack madd(const Pack& a, const Pack& b, const Pack& c) {
    return Pack(hn::MulAdd(a.vector(), b.vector(), c.vector()));
  }
  friend TUMBLE_INLINE Pack nmadd(const Pack& a, const Pack& b, const Pack& c) {
    return Pack(hn::NegMulAdd(a.vector(), b.vector(), c.vector()));
  }
  friend TUMBLE_INLINE Pack sqrt(const Pack& a) { return Pack(hn::Sqrt(a.vector())); }
  friend TUMBLE_INLINE Pack abs(const Pack& a) { return Pack(hn::Abs(a.vector())); }
  friend TUMBLE_INLINE Pack select(PackMask mask, const Pack& yes, const Pack& no) {
    return Pack(hn::IfThenElse(mask.bits, yes.vector(), no.vector()));
  }

  // x86's instructions are the comparisons of real.h. Arm's treat NaN otherwise.
  friend TUMBLE_INLINE Pack min(const Pack& a, const Pack& b) {
    return HWY_ARCH_X86 ? Pack(hn::Min(a.vector(), b.vector())) : select(a < b, a, b);
  }
  friend TUMBLE_INLINE Pack max(const Pack& a, const Pack& b) {
    return HWY_ARCH_X86 ? Pack(hn::Max(a.vector(), b.vector())) : select(a > b, a, b);
  }

 private:
  TUMBLE_INLINE explicit Pack(Vector v) : raw_(v.raw) {}
  TUMBLE_INLINE Vector vector() const { return Vector{raw_}; }

  // The intrinsics' own types may alias anything, so a store of one would make the compiler load
  // every pointer and count again.
  using Raw = float __attribute__((vector_size(sizeof(Vector))));
  Raw raw_;
};

/// Block i of the vector is four floats of rows[4·i].
template <class D>
TUMBLE_INLINE hn::Vec<D> load_blocks(D tag, const float* const* rows, int column) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::LoadU(tag, rows[0] + column);
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, load_blocks(half, rows + hn::MaxLanes(half), column),
                       load_blocks(half, rows, column));
  }
}

template <class D>
TUMBLE_INLINE void store_blocks(D tag, hn::Vec<D> blocks, float* to, const std::int64_t* rows,
                                std::int64_t stride) {
  if constexpr (hn::MaxLanes(D()) > 4) {
    const hn::Half<D> half;
    store_blocks(half, hn::LowerHalf(half, blocks), to, rows, stride);
    store_blocks(half, hn::UpperHalf(half, blocks), to, rows + hn::MaxLanes(half), stride);
  } else if (rows[0] >= 0) {
    hn::StoreU(blocks, tag, to + rows[0] * stride);
  }
}

/// As a 4×4 matrix within each block.
TUMBLE_INLINE void transpose_blocks(Pack::Vector& a, Pack::Vector& b, Pack::Vector& c,
                                    Pack::Vector& d) {
  const Tag tag;
  const Pack::Vector low_ac = hn::InterleaveLower(tag, a, c);
  const Pack::Vector low_bd = hn::InterleaveLower(tag, b, d);
  const Pack::Vector high_ac = hn::InterleaveUpper(tag, a, c);
  const Pack::Vector high_bd = hn::InterleaveUpper(tag, b, d);
  a = hn::InterleaveLower(tag, low_ac, low_bd);
  b = hn::InterleaveUpper(tag, low_ac, low_bd);
  c = hn::InterleaveLower(tag, high_ac, high_bd);
  d = hn::InterleaveUpper(tag, high_ac, high_bd);
}

TUMBLE_INLINE Quat<Pack> Pack::load_fours(const float* const* rows, int column) {
  Vector a = load_blocks(Tag(), rows, column);
  Vector b = load_blocks(Tag(), rows + 1, column);
  Vector c = load_blocks(Tag(), rows + 2, column);
  Vector d = load_blocks(Tag(), rows + 3, column);
  transpose_blocks(a, b, c, d);
  return {Pack(a), {Pack(b), Pack(c), Pack(d)}};
}

TUMBLE_INLINE void Pack::store_fours(const Quat<Pack>& fours, float* to, const std::int64_t* rows,
                                     std::int64_t stride) {
  Vector a{fours.w.raw_};
  Vector b{fours.v.x.raw_};
  Vector c{fours.v.y.raw_};
  Vector d{fours.v.z.raw_};
  transpose_blocks(a, b, c, d);
  store_blocks(Tag(), a, to, rows, stride);
  store_blocks(Tag(), b, to, rows + 1, stride);
  store_blocks(Tag(), c, to, rows + 2, stride);
  store_blocks(Tag(), d, to, rows + 3, stride);
}

}  // namespace tumble::kernel::HWY_NAMESPACE

template <>
inline constexpr int tumble::kernel::kLanes<tumble::kernel::HWY_NAMESPACE::Pack> =
    tumble::kernel::HWY_NAMESPACE::Pack::kWidth;
