// A hierarchy of bounding boxes, for searches that visit only what is near.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/motion/geometry.h"

namespace tumble {

using Box = Eigen::AlignedBox3d;

/// Each item is known by its index among the boxes that the tree was made from.
class BoxTree {
 public:
  explicit BoxTree(const std::vector<Box>& boxes = {});

  /// Whether `matches(item)` holds for an item whose box `is_near`. `is_near` must also hold for
  /// any box that contains such a one.
  template <class IsNear, class Matches>
  bool any_of(const IsNear& is_near, const Matches& matches, std::size_t at = 0) const {
    if (at == nodes_.size() || nodes_[at].first_item == kNone || !is_near(nodes_[at].box)) {
      return false;
    }
    const Node& node = nodes_[at];
    return node.is_leaf()
               ? matches(node.first_item)
               : any_of(is_near, matches, at + 1) || any_of(is_near, matches, node.right);
  }

  /// Calls `visit(item)` for each item whose box `is_near`, in no set order.
  template <class IsNear, class Visit>
  void for_each(const IsNear& is_near, const Visit& visit) const {
    any_of(is_near, [&](int item) {
      visit(item);
      return false;
    });
  }

  /// Removes the item that is nearest to a rectangle in X and Y, if one is within `reach`. Of
  /// equally near ones it takes the first.
  std::optional<int> take_nearest(const Eigen::AlignedBox2d& from, double reach);

 private:
  static constexpr int kNone = INT32_MAX;

  /// A node's left child follows it.
  struct Node {
    Box box;
    int first_item;  // the least that is left under it
    int right = 0;

    bool is_leaf() const { return right == 0; }
  };

  struct Nearest {
    double distance;
    int item, node;
  };

  void add(const std::vector<Box>& boxes, std::span<int> items);
  void find_nearest(const Eigen::AlignedBox2d& from, int at, Nearest& best) const;
  void remove(int leaf, int at);
  void gather(int at);

  std::vector<Node> nodes_;
};

/// A box, seen from above.
inline Eigen::AlignedBox2d footprint(const Box& box) {
  return {box.min().head<2>(), box.max().head<2>()};
}

}  // namespace tumble
