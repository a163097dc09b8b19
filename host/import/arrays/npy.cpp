#include "host/import/arrays/npy.h"

#include <charconv>

#include "host/import/arrays/pickle.h"

namespace tumble::arrays {
namespace {

constexpr std::size_t kMaxHeaderBytes = 1 << 12;

[[noreturn]] void refuse_header() {
  throw ContentError("its NumPy header is damaged; save or download the file again");
}

/// The header is a Python dict. This returns all that follows a key's colon.
std::string_view header_value(std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of(": ", header.find(':', header.find(key)));
  if (start == std::string_view::npos) {
    refuse_header();
  }
  return header.substr(start);
}

Dims parse_shape(std::string_view text) {
  const std::size_t close = text.find(')');
  if (text[0] != '(' || close == std::string_view::npos) {
    refuse_header();
  }
  Dims shape;
  // Python 2 wrote an L after each number.
  for (std::size_t at = 1; (at = text.find_first_not_of(", L", at)) < close;) {
    const auto [end, error] = std::from_chars(&text[at], &text[close], shape.emplace_back());
    if (error != std::errc()) {
      refuse_header();
    }
    at = end - text.data();
  }
  return shape;
}

}  // namespace

Datum* read_npy(const ReadStart& read, Heap& heap) {
  const std::string head = read(kMaxHeaderBytes);
  if (!is_npy(head) || head.size() < 12) {
    refuse_header();
  }
  const std::size_t length_bytes = head[6] == 1 ? 2 : 4;
  const std::size_t start = 8 + length_bytes;
  std::uint32_t length = 0;
  head.copy(reinterpret_cast<char*>(&length), length_bytes, 8);
  const std::string_view header = std::string_view(head).substr(start, length);
  const std::string_view descr = header_value(header, "descr");
  const ElementType type = ElementType::parse(descr.substr(1, descr.find(descr[0], 1) - 1));

  const auto body = [read, &heap, skipped = start + length,
                     bytes = std::optional<std::string_view>()]() mutable {
    const auto locked = heap.lock();
    bytes = bytes ? *bytes : heap.keep(read(SIZE_MAX));
    return bytes->substr(std::min(skipped, bytes->size()));
  };
  // Slices of the array share one copy of the bytes.
  const auto shared = std::make_shared<std::function<std::string_view()>>(body);
  if (type.kind == 'O') {
    return unpickle((*shared)(), heap);
  }
  return heap.add(Array::packed(type, parse_shape(header_value(header, "shape")),
                                header_value(header, "fortran_order").starts_with("True"),
                                [shared] { return (*shared)(); }));
}

}  // namespace tumble::arrays
