#include "host/core/seal.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/hash.h"

namespace tumble {
namespace {

constexpr std::string_view kSealLabel = "\ntumble seal ";

}  // namespace

Seal::Sum Seal::weigh(std::uint64_t at, std::span<const std::byte> bytes) {
  Sum sum = 0;
  const auto take = [&](std::size_t count) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), count);
    sum += Sum{word << 8 * (at % 8)} * (at / 8 * 2 + 1);
    at += count;
    bytes = bytes.subspan(count);
  };
  while (!bytes.empty() && at % 8 != 0) {
    take(1);
  }
  const std::size_t words = bytes.size() / 8;
  for (std::size_t i = 0; i < words; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + 8 * i, 8);
    sum += Sum{word} * ((at / 8 + i) * 2 + 1);
  }
  at += 8 * words;
  bytes = bytes.subspan(8 * words);
  while (!bytes.empty()) {
    take(1);
  }
  return sum;
}

std::string Seal::line() const {
  return fmt::format("{}{:016x}{:016x}\n", kSealLabel, static_cast<std::uint64_t>(sum_ >> 64),
                     static_cast<std::uint64_t>(sum_));
}

SealState check_seal(const std::string& path) {
  constexpr std::uint64_t kStride = std::uint64_t{1} << 20;
  const InputFile file(path);
  Seal seal;
  const std::size_t length = seal.line().size();
  const std::uint64_t end = file.size() - std::min<std::uint64_t>(file.size(), length);
  const std::string line = file.read(end, length);
  if (!line.starts_with(kSealLabel)) {
    return SealState::kAbsent;
  }
  for (std::uint64_t at = 0; at < end; at += kStride) {
    const std::string bytes = file.read(at, std::min(kStride, end - at));
    seal.add(at, std::as_bytes(std::span(bytes)));
  }
  return seal.line() == line ? SealState::kIntact : SealState::kBroken;
}

std::uint64_t fingerprint(const std::string& path) {
  const InputFile file(path);
  const std::size_t length = std::min<std::size_t>(Seal().line().size(), file.size());
  return hash64(std::to_string(file.size()) + file.read(file.size() - length, length));
}

}  // namespace tumble
