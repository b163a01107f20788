#pragma once

#include "fracspan/detail/counting/key_index.hpp"

namespace fracspan::detail {

/// Counts Lempel-Ziv phrases in linear time, for any alphabet.
///
/// Ukkonen's construction of a suffix tree tracks the longest suffix that has occurred before. A
/// phrase ends as soon as that suffix no longer reaches back to the phrase's start.
class SuffixTreePhrases {
 public:
  void reserve_for_bits(Size n) {
    children_.reserve(2 * (n + 1));
    nodes_.reserve(n + 2);
  }

  Size count(const Id* text, Size n, Size alphabet_size) {
    if (alphabet_size <= 4) {
      Id* children = children_.reserve_zeroed((n + 1) * alphabet_size);
      return parse(text, n,
                   [=](Id node, Id symbol) { return children + node * alphabet_size + symbol; });
    }
    Id* children = children_.reserve_zeroed(2 * n + 1);
    edges_.reset((std::uint64_t{n} + 1) * alphabet_size, 2 * n);
    return parse(text, n, [=](Id node, Id symbol) {
      Id edge = 0;
      edges_.add(1, [=](Size) { return std::uint64_t{node} * alphabet_size + symbol; }, &edge);
      return children + edge;
    });
  }

 private:
  struct Node {
    Id depth, start, link;  // Represents text[start, start + depth).
  };
  /// A child is 0 if absent, a node index, or this bit plus the start of a leaf's suffix.
  static constexpr Id leaf_flag = Id{1} << 31;

  template <class Child>
  FRACSPAN_KERNEL Size parse(const Id* text, Size n, Child child) {
    Node* nodes = nodes_.reserve(n + 2);
    nodes[0] = {0, 0, 0};
    const auto sentinel = static_cast<Id>(n + 1);  // Receives the suffix links that no node needs.
    Id last_node = 0;
    Id node = 0;
    Id suffix = 0;
    Id phrase_start = 0;
    Size phrase_count = 0;
    for (Id end = 0; end < n; ++end) {
      for (Id pending_link = sentinel; suffix <= end;) {
        const Id length = end - suffix;
        Id* slot = child(node, text[suffix + nodes[node].depth]);
        if (nodes[node].depth == length) {
          nodes[std::exchange(pending_link, sentinel)].link = node;
          if (*slot != 0) break;
          *slot = leaf_flag | suffix;
        } else {
          const Id child_node = *slot;
          if (child_node < leaf_flag && nodes[child_node].depth <= length) {
            node = child_node;
            continue;
          }
          const Id start =
              child_node < leaf_flag ? nodes[child_node].start : child_node - leaf_flag;
          if (text[start + length] == text[end]) break;
          nodes[*slot = ++last_node] = {length, start, 0};
          *child(last_node, text[start + length]) = child_node;
          *child(last_node, text[end]) = leaf_flag | suffix;
          nodes[std::exchange(pending_link, last_node)].link = last_node;
        }
        node = nodes[node].link;
        ++suffix;
      }
      if (suffix > phrase_start) {
        ++phrase_count;
        phrase_start = end + 1;
      }
      if (end % 8192 == 8191) check_interrupt(65536);
    }
    return phrase_count + (phrase_start < n ? 1 : 0);
  }

  Buffer<Node> nodes_;
  Buffer<Id> children_;
  KeyIndex<std::uint64_t> edges_;
};

}  // namespace fracspan::detail
