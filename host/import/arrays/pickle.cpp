// The pickle machine. Python's pickletools module describes each opcode.
#include "host/import/arrays/pickle.h"

#include <bit>
#include <charconv>
#include <unordered_map>

#include "host/core/text.h"
#include "host/import/arrays/pickled_arrays.h"

namespace tumble::arrays {
namespace {

constexpr int kMaxPickleDepth = 2;
constexpr std::size_t kMaxOpcodes = 10 * kMaxValues;

/// Undoes the escapes in protocol 0's texts. A \u escape is kept to one byte, since such texts are
/// only ever keys and arrays' bytes.
std::string unescaped(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      out += text[i];
      continue;
    }
    const auto code = static_cast<unsigned char>(text[++i]);
    const std::string_view digits = text.substr(i + 1, code == 'x' ? 2 : code == 'u' ? 4 : 0);
    int value = code == 'n' ? '\n' : code == 'r' ? '\r' : code == 't' ? '\t' : code;
    std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
    out += static_cast<char>(value);
    i += digits.size();
  }
  return out;
}

class PickleMachine {
 public:
  PickleMachine(PickleStream& stream, Heap& heap, const ReadStorage& storage, int depth)
      : in_(stream), heap_(heap), builder_{stream, heap, storage, depth} {}

  Datum* run() {
    for (std::size_t count = 0; count < kMaxOpcodes; ++count) {
      const auto opcode = static_cast<unsigned char>(in_.take(1)[0]);
      if (opcode == '.') {
        return pop();
      }
      if (!push_plain_value(opcode) && !change_container(opcode) && !make_object(opcode) &&
          !manage_stack(opcode)) {
        in_.fail();
      }
    }
    throw ContentError("it holds over {} values; save long lists as arrays", grouped(kMaxValues));
  }

 private:
  Datum* top() {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back())) {
      in_.fail();
    }
    return stack_.back();
  }

  Datum* pop() {
    Datum* value = top();
    stack_.pop_back();
    return value;
  }

  std::vector<Datum*> pop(std::size_t count) {
    std::vector<Datum*> items(count);
    while (count > 0) {
      items[--count] = pop();
    }
    return items;
  }

  std::vector<Datum*> pop_to_mark() {
    if (marks_.empty()) {
      in_.fail();
    }
    std::vector<Datum*> items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  // These return true, so that a case of a switch can end with them.
  bool push(Datum* value) {
    stack_.push_back(value);
    return true;
  }
  bool push_number(double number) { return push(heap_.add(Datum{Datum::kNumber, number})); }
  bool push_text(std::string_view text) { return push(heap_.add({Datum::kText, 0, text})); }
  bool push_container(Datum::Kind kind, std::vector<Datum*> items = {}) {
    return push(heap_.add({.kind = kind, .items = std::move(items)}));
  }
  bool append(const std::vector<Datum*>& items) {
    top()->items.insert(top()->items.end(), items.begin(), items.end());
    return true;
  }

  double line_number() {
    const std::string_view text = in_.line();
    double number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
  }

  /// A little-endian integer in two's complement.
  double signed_number(std::uint64_t count) {
    const std::string_view bytes = in_.take(count);
    double number = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
    for (std::size_t i = bytes.size(); i > 0; --i) {
      number = number * 256 + static_cast<unsigned char>(bytes[i - 1]);
    }
    return number;
  }

  bool push_quoted_text(std::string_view line) {
    return push_text(heap_.keep(unescaped(line.size() < 2 ? "" : line.substr(1, line.size() - 2))));
  }

  // clang-format off
  bool push_plain_value(unsigned char opcode) {
    switch (opcode) {
      case 'N': return push_container(Datum::kNone);
      case 0x88: return push_number(1);  // True
      case 0x89: return push_number(0);  // False
      case 'I': case 'L': case 'F': return push_number(line_number());
      case 'K': return push_number(static_cast<double>(in_.integer(1)));
      case 'M': return push_number(static_cast<double>(in_.integer(2)));
      case 'J': return push_number(signed_number(4));
      case 0x8A: return push_number(signed_number(in_.integer(1)));
      case 0x8B: return push_number(signed_number(in_.integer(4)));
      case 'G': return push_number(std::bit_cast<double>(__builtin_bswap64(in_.integer(8))));
      case 'U': case 'C': case 0x8C: return push_text(in_.take(in_.integer(1)));
      case 'T': case 'B': case 'X': return push_text(in_.take(in_.integer(4)));
      case 0x8D: case 0x8E: case 0x96: return push_text(in_.take(in_.integer(8)));
      case 'S': return push_quoted_text(in_.line());
      case 'V': return push_text(heap_.keep(*convert_text(unescaped(in_.line()), "ISO-8859-1")));
      default: return false;
    }
  }

  /// Tuples and sets become lists.
  bool change_container(unsigned char opcode) {
    switch (opcode) {
      case ']': case ')': case 0x8F: return push_container(Datum::kList);
      case 'l': case 't': case 0x91: return push_container(Datum::kList, pop_to_mark());
      case 0x85: case 0x86: case 0x87: return push_container(Datum::kList, pop(opcode - 0x84));
      case '}': return push_container(Datum::kDict);
      case 'd': return push_container(Datum::kDict, pop_to_mark());
      case 'a': return append(pop(1));
      case 's': return append(pop(2));
      case 'e': case 'u': case 0x90: return append(pop_to_mark());
      default: return false;
    }
  }

  /// A class or a function is only ever its name, without its module.
  bool make_object(unsigned char opcode) {
    switch (opcode) {
      case 'c': in_.line(); return push_text(in_.line());
      case 0x93: return push(pop(2)[1]);
      case 'R': case 0x81: return call(pop(2));
      case 0x92: return call(pop(3));
      case 'Q': return push(builder_.persistent_value(*pop()));
      case 'b': { const Datum* state = pop(); builder_.set_state(*top(), *state); return true; }
      default: return false;
    }
  }

  bool manage_stack(unsigned char opcode) {
    switch (opcode) {
      case 0x80: in_.take(1); return true;  // the protocol
      case 0x95: in_.take(8); return true;  // a frame's length
      case '(': marks_.push_back(stack_.size()); return true;
      case '0': pop(); return true;
      case '1': pop_to_mark(); return true;
      case '2': return push(top());
      case 'p': return remember(line_number());
      case 'q': return remember(static_cast<double>(in_.integer(1)));
      case 'r': return remember(static_cast<double>(in_.integer(4)));
      case 0x94: return remember(static_cast<double>(memo_.size()));
      case 'g': return recall(line_number());
      case 'h': return recall(static_cast<double>(in_.integer(1)));
      case 'j': return recall(static_cast<double>(in_.integer(4)));
      default: return false;
    }
  }
  // clang-format on

  bool call(const std::vector<Datum*>& function_and_arguments) {
    return push(builder_.result_of(function_and_arguments[0]->text, *function_and_arguments[1]));
  }

  bool remember(double key) {
    memo_[key] = top();
    return key >= 0 && memo_.size() <= kMaxValues;
  }

  bool recall(double key) {
    const auto found = memo_.find(key);
    return found != memo_.end() && push(found->second);
  }

  PickleStream& in_;
  Heap& heap_;
  ObjectBuilder builder_;
  std::vector<Datum*> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<double, Datum*> memo_;
};

}  // namespace

std::string_view PickleStream::take(std::uint64_t count) {
  if (count > bytes_.size() - at_) {
    throw ContentError("the pickle is cut short; save or download the file again");
  }
  at_ += count;
  return bytes_.substr(at_ - count, count);
}

std::uint64_t PickleStream::integer(int bytes) {
  std::uint64_t number = 0;
  take(bytes).copy(reinterpret_cast<char*>(&number), bytes);
  return number;
}

std::string_view PickleStream::line() {
  const std::string_view text = take(rest().find('\n'));
  take(1);
  return text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0));
}

void PickleStream::fail() const {
  throw ContentError(
      "at byte {}, it is not a NumPy file or a pickle that can be read; save it again with "
      "numpy.savez",
      at_);
}

Datum* unpickle_next(PickleStream& stream, Heap& heap, const ReadStorage& storage, int depth) {
  if (depth > kMaxPickleDepth) {
    stream.fail();
  }
  return PickleMachine(stream, heap, storage, depth).run();
}

Datum* unpickle(std::string_view bytes, Heap& heap, const ReadStorage& storage) {
  PickleStream stream(bytes);
  return unpickle_next(stream, heap, storage, 0);
}

}  // namespace tumble::arrays
