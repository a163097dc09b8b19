#include "host/fit/supports/box_tree.h"

#include <algorithm>
#include <numeric>

namespace tumble {

BoxTree::BoxTree(const std::vector<Box>& boxes) {
  std::vector<int> items(boxes.size());
  std::iota(items.begin(), items.end(), 0);
  nodes_.reserve(2 * items.size());
  if (!items.empty()) {
    add(boxes, items);
  }
}

void BoxTree::add(const std::vector<Box>& boxes, std::span<int> items) {
  const int at = static_cast<int>(nodes_.size());
  nodes_.push_back({boxes[items[0]], items[0]});
  if (items.size() == 1) {
    return;
  }
  Box corners;
  for (const int item : items) {
    corners.extend(boxes[item].min());
  }
  int axis = 0;
  corners.sizes().maxCoeff(&axis);
  const std::size_t half = items.size() / 2;
  std::ranges::nth_element(items, items.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [&](int item) { return boxes[item].min()[axis]; });
  add(boxes, items.first(half));
  nodes_[at].right = static_cast<int>(nodes_.size());
  add(boxes, items.subspan(half));
  gather(at);
}

/// Makes a node stand for what is left in its children.
void BoxTree::gather(int at) {
  Node& node = nodes_[at];
  node.box = nodes_[at + 1].box.merged(nodes_[node.right].box);
  node.first_item = std::min(nodes_[at + 1].first_item, nodes_[node.right].first_item);
}

std::optional<int> BoxTree::take_nearest(const Eigen::AlignedBox2d& from, double reach) {
  Nearest best{reach, kNone, 0};
  if (!nodes_.empty()) {
    find_nearest(from, 0, best);
  }
  if (best.item == kNone) {
    return std::nullopt;
  }
  remove(best.node, 0);
  return best.item;
}

void BoxTree::find_nearest(const Eigen::AlignedBox2d& from, int at, Nearest& best) const {
  const Node& node = nodes_[at];
  if (node.first_item == kNone) {
    return;
  }
  const double distance = from.exteriorDistance(footprint(node.box));
  if (std::pair(distance, node.first_item) >= std::pair(best.distance, best.item)) {
    return;
  }
  if (node.is_leaf()) {
    best = {distance, node.first_item, at};
    return;
  }
  const bool is_left_earlier = nodes_[at + 1].first_item == node.first_item;
  find_nearest(from, is_left_earlier ? at + 1 : node.right, best);
  find_nearest(from, is_left_earlier ? node.right : at + 1, best);
}

void BoxTree::remove(int leaf, int at) {
  if (at == leaf) {
    nodes_[at] = {Box(), kNone};
    return;
  }
  remove(leaf, leaf < nodes_[at].right ? at + 1 : nodes_[at].right);
  gather(at);
}

}  // namespace tumble
