// The schedule of the step. Each stage is written for one body, joint or contact, and a Team says
// who calls it, and when. This one is a single worker, whose calls are plain loops: a CPU's vector,
// or one GPU thread. kernels/cuda/warp_team.h shares the same calls among several threads.
//
// For every team to give the same bits, a stage keeps to these rules:
// - A call writes only what belongs to its own index, and reads nothing that another call of the
//   same loop writes. A sweep may also read its children's or its parent's results.
// - What adds up over indices goes through `sum` or `fold`, which have one order.
// - A Team's functions are not nested, and every member reaches each of them. So a branch around
//   one asks `Team::any_of`, and not `any`.
#pragma once

#include "kernels/data/character.h"

namespace tumble::kernel {

/// Applies `operation` to each pair of Reals of two structs that hold nothing else.
template <class R, class T, class Operation>
TUMBLE_INLINE T zip_reals(T a, const T& b, const Operation& operation) {
  TUMBLE_UNROLL
  for (int i = 0; i < kRealsIn<R, T>; ++i) {
    R& result = reinterpret_cast<R*>(&a)[i];
    result = operation(result, reinterpret_cast<const R*>(&b)[i]);
  }
  return a;
}

template <class R, class T>
TUMBLE_INLINE T select_reals(const Mask<R>& mask, const Like<T>& yes, const T& no) {
  return zip_reals<R>(yes, no, [&](const R& a, const R& b) -> R { return select(mask, a, b); });
}

template <class R>
struct Team {
  /// Whether any character that runs in lockstep with this one needs some work.
  TUMBLE_INLINE static bool any_of(const Mask<R>& mask) { return any<R>(mask); }

  /// Begins a step together with any neighbours that share its instruction cache.
  TUMBLE_INLINE static void align() {}

  template <class Work>
  TUMBLE_INLINE static void once(const Work& work) {
    work();
  }

  template <class Work>
  TUMBLE_INLINE static void each(int count, const Work& work) {
    for (int i = 0; i < count; ++i) {
      work(i);
    }
  }

  /// Combines `first` with term(0), that with term(1), and so on.
  template <class T, class Term, class Combine>
  TUMBLE_INLINE static T fold(int count, T first, const Term& term, const Combine& combine) {
    for (int i = 0; i < count; ++i) {
      first = combine(first, term(i));
    }
    return first;
  }

  /// Children before parents. `prepare` comes first at each body, and needs no other body's result.
  template <class Prepare, class Work>
  TUMBLE_INLINE static void inward(const Tree& tree, const Prepare& prepare, const Work& work) {
    for (int i = 0; i < tree.bodies; ++i) {
      const int b = tree.order[i];
      prepare(b);
      work(b);
    }
  }

  /// Parents before children. `finish` comes last at each body, and no other body needs its result.
  template <class Work, class Finish>
  TUMBLE_INLINE static void outward(const Tree& tree, const Work& work, const Finish& finish) {
    for (int i = tree.bodies - 1; i >= 0; --i) {
      const int b = tree.order[i];
      work(b);
      finish(b);
    }
  }

  /// Makes a list, in order, of each make(i) whose `is_kept` is set, and returns its length.
  /// put(slot, item) stores an item, and may be called for a slot that a later item overwrites.
  template <class Make, class Put>
  TUMBLE_INLINE static int compact(int count, const Make& make, const Put& put) {
    int kept = 0;
    for (int i = 0; i < count; ++i) {
      const auto item = make(i);
      // On a CPU, a store is cheaper than a branch that cannot be predicted.
      if (kLanes<R> != 1 || item.is_kept) {
        put(kept, item);
      }
      kept += item.is_kept ? 1 : 0;
    }
    return kept;
  }
};

/// Folds term(0), term(1) and so on, starting from zero. A term is a Real or a struct of Reals, and
/// each Real is folded separately.
template <class R, class T, class Term, class Operation>
TUMBLE_INLINE T fold_reals(int count, const Term& term, const Operation& operation) {
  T zero;
  TUMBLE_UNROLL
  for (int i = 0; i < kRealsIn<R, T>; ++i) {
    reinterpret_cast<R*>(&zero)[i] = R(0);
  }
  return Team<R>::fold(count, zero, term,
                       [&](const T& a, const T& b) { return zip_reals<R>(a, b, operation); });
}

template <class R, class T = R, class Term>
TUMBLE_INLINE T sum(int count, const Term& term) {
  return fold_reals<R, T>(count, term, [](const R& x, const R& y) -> R { return x + y; });
}

template <class R, class T = R, class Term>
TUMBLE_INLINE T largest(int count, const Term& term) {
  return fold_reals<R, T>(count, term, [](const R& x, const R& y) -> R { return max(x, y); });
}

template <class R, class Work>
TUMBLE_INLINE void each_body(const Character<R>& c, const Work& work) {
  Team<R>::each(c.count.bodies, work);
}

/// Each body that has a parent.
template <class R, class Work>
TUMBLE_INLINE void each_joint(const Character<R>& c, const Work& work) {
  each_body(c, [&](int b) {
    if (c.parent(b) >= 0) {
      work(b);
    }
  });
}

template <class R, class Work>
TUMBLE_INLINE void each_child(const Character<R>& c, int b, const Work& work) {
  for (int child = c.link(b).first_child; child >= 0; child = c.link(child).next_sibling) {
    work(child);
  }
}

/// A team works on a copy of the bodies' state. The team fetches the copy before its first step,
/// and stores the copy after its last.
template <class R>
TUMBLE_INLINE void fetch_bodies(const Character<R>& c) {
  if constexpr (kTeamSize<R> != 1) {
    each_body(c, [&](int b) { c.body[b] = c.stored_body[b]; });
  }
}

template <class R>
TUMBLE_INLINE void put_back_bodies(const Character<R>& c) {
  if constexpr (kTeamSize<R> != 1) {
    each_body(c, [&](int b) { c.stored_body[b] = c.body[b]; });
  }
}

}  // namespace tumble::kernel
