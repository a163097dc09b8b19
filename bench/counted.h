// A Real that counts its arithmetic. A multiply-add, a quotient and a root each count as one;
// comparisons, selections and signs do not count.
#pragma once

#include "kernels/math/real.h"

namespace tumble::bench {

class Counted {
 public:
  static inline double operations = 0;

  Counted(float value = 0) : value_(value) {}
  explicit operator float() const { return value_; }

  friend Counted operator+(Counted a, Counted b) { return done(a.value_ + b.value_); }
  friend Counted operator-(Counted a, Counted b) { return done(a.value_ - b.value_); }
  friend Counted operator*(Counted a, Counted b) { return done(a.value_ * b.value_); }
  friend Counted operator/(Counted a, Counted b) { return done(a.value_ / b.value_); }
  friend Counted madd(Counted a, Counted b, Counted c) {
    return done(kernel::madd(a.value_, b.value_, c.value_));
  }
  friend Counted nmadd(Counted a, Counted b, Counted c) { return madd(-a, b, c); }
  friend Counted sqrt(Counted a) { return done(kernel::sqrt(a.value_)); }

  friend Counted operator-(Counted a) { return -a.value_; }
  friend Counted abs(Counted a) { return kernel::abs(a.value_); }
  friend bool operator<(Counted a, Counted b) { return a.value_ < b.value_; }
  friend bool operator>(Counted a, Counted b) { return a.value_ > b.value_; }
  friend Counted min(Counted a, Counted b) { return a < b ? a : b; }
  friend Counted max(Counted a, Counted b) { return a > b ? a : b; }
  friend Counted select(bool mask, Counted yes, Counted no) { return mask ? yes : no; }

 private:
  static Counted done(float result) {
    ++operations;
    return result;
  }

  float value_;
};

}  // namespace tumble::bench
