#include "host/core/seal.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/hash.h"
#include "host/core/wide.h"

namespace tumble {
namespace {

constexpr std::string_view kSealLabel = "\ntumble seal ";

}  // namespace

TUMBLE_WIDE Seal::Sum Seal::weigh(std::uint64_t at, std::span<const std::byte> bytes) {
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
  // Whole blocks go through running sums, which the compiler vectorises. Each is kept modulo 2⁶⁴,
  // and again for the words' high halves alone, from which its carries follow.
  constexpr std::size_t kLanes = 4;
  constexpr std::size_t kRows = 256;
  const auto whole = [](std::uint64_t wrapped, std::uint64_t high) {
    return (Sum{high} << 32) + (wrapped - (high << 32));
  };
  while (bytes.size() >= 8 * kLanes * kRows) {
    std::uint64_t first[2][kLanes] = {};
    std::uint64_t second[2][kLanes] = {};
    for (std::size_t row = 0; row < kRows; ++row) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data() + 8 * (row * kLanes + lane), 8);
        second[0][lane] += first[0][lane] += word;
        second[1][lane] += first[1][lane] += word >> 32;
      }
    }
    at += 8 * kLanes * kRows;
    bytes = bytes.subspan(8 * kLanes * kRows);
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      sum += whole(first[0][lane], first[1][lane]) * ((at / 8 + lane) * 2 + 1) -
             whole(second[0][lane], second[1][lane]) * (2 * kLanes);
    }
  }
  while (!bytes.empty()) {
    take(std::min<std::size_t>(bytes.size(), 8));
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
