#include "host/dataset/codec.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "host/core/wide.h"
#include "host/dataset/row_deflate.h"

namespace tumble {
namespace {

using Bytes = std::vector<std::uint8_t>;
constexpr std::size_t kMaxStored = 0xFFFF;  // bytes in a block that is not compressed
static_assert(std::endian::native == std::endian::little);

/// HDF5's shuffle filter: the first byte of every value, then the second of every value, and so on.
TUMBLE_WIDE void shuffle(std::span<const float> values, std::uint8_t* __restrict out) {
  const std::size_t count = values.size();
  const auto* __restrict in = reinterpret_cast<const std::uint8_t*>(values.data());
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = in[4 * i];
    out[count + i] = in[4 * i + 1];
    out[2 * count + i] = in[4 * i + 2];
    out[3 * count + i] = in[4 * i + 3];
  }
}

std::uint8_t* put_stored_blocks(std::span<const std::uint8_t> bytes, std::uint8_t* out) {
  while (!bytes.empty()) {
    const std::size_t size = std::min<std::size_t>(bytes.size(), kMaxStored);
    for (const std::size_t byte : {std::size_t{0}, size, size >> 8, ~size, ~size >> 8}) {
      *out++ = static_cast<std::uint8_t>(byte);
    }
    out = std::copy_n(bytes.data(), size, out);
    bytes = bytes.subspan(size);
  }
  return out;
}

bool from_zlib(std::span<const std::uint8_t> bytes, Bytes& out) {
  thread_local const auto kState = std::make_unique<inflate_state>();
  isal_inflate_init(kState.get());
  kState->crc_flag = ISAL_ZLIB;
  kState->next_in = const_cast<std::uint8_t*>(bytes.data());  // ISA-L only reads it
  kState->avail_in = static_cast<std::uint32_t>(bytes.size());
  kState->next_out = out.data();
  kState->avail_out = static_cast<std::uint32_t>(out.size());
  return isal_inflate_stateless(kState.get()) == ISAL_DECOMP_OK && kState->avail_out == 0;
}

}  // namespace

TUMBLE_WIDE std::uint32_t fletcher32(std::span<const std::uint8_t> bytes) {
  // HDF5 sums big-endian words, modulo 65535 with 65535 for a non-zero multiple. Swapping a word's
  // bytes multiplies it by 256 in that modulus, so native words are summed, in lanes that the
  // compiler vectorises, and the swap is made once at the end.
  constexpr std::size_t kLanes = 16;
  constexpr std::size_t kRows = 256;  // few enough that the sums fit 32 bits
  constexpr std::uint64_t kModulus = 65535;
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  bool any = false;
  while (bytes.size() >= 2 * kLanes) {
    const std::size_t rows = std::min(kRows, bytes.size() / (2 * kLanes));
    std::uint32_t first[kLanes] = {};
    std::uint32_t second[kLanes] = {};
    for (std::size_t row = 0; row < rows; ++row) {
      const std::uint8_t* words = bytes.data() + row * 2 * kLanes;
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        std::uint16_t word = 0;
        std::memcpy(&word, words + 2 * lane, 2);
        first[lane] += word;
        second[lane] += first[lane];
      }
    }
    sum_of_sums += sum * rows * kLanes;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      sum += first[lane];
      sum_of_sums += std::uint64_t{second[lane]} * kLanes - first[lane] * lane;
    }
    any = any || sum != 0;
    sum %= kModulus;
    sum_of_sums %= kModulus;
    bytes = bytes.subspan(rows * 2 * kLanes);
  }
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    sum += bytes[i] + (i + 1 < bytes.size() ? bytes[i + 1] * 256U : 0);
    sum_of_sums += sum;
  }
  any = any || sum != 0;
  const auto finish = [&](std::uint64_t value) {
    return static_cast<std::uint32_t>(any ? (value * 256 + kModulus - 1) % kModulus + 1 : 0);
  };
  return finish(sum_of_sums) << 16 | finish(sum);
}

std::span<std::uint8_t> compress_chunk(std::span<const float> values, std::size_t width,
                                       const std::function<std::uint8_t*(std::size_t)>& room) {
  const std::size_t count = values.size();
  thread_local Bytes scratch;
  scratch.resize(std::max(scratch.size(), 4 * count + deflate_rows_bound(4 * count)));
  const std::span planes(scratch.data(), 4 * count);
  shuffle(values, planes.data());
  // Low bytes of simulated values are noise, which is stored as it is. Only where many values are
  // zero is there anything to gain in them. A zero high byte is a good enough test for that.
  std::uint32_t zeros = 0;
  for (const std::uint8_t high : planes.last(count)) {
    zeros += high == 0 ? 1 : 0;
  }
  const std::size_t noise = zeros > count / 2 ? 0 : 3 * count;
  std::uint8_t* const spare = planes.data() + planes.size();
  const std::span deflated(spare, deflate_rows(planes.subspan(noise), width, spare));

  const std::size_t blocks = (noise + kMaxStored - 1) / kMaxStored;
  std::uint8_t* const start = room(2 + 5 * blocks + noise + deflated.size() + 4);
  std::uint8_t* out = start;
  *out++ = 0x78;  // zlib's header
  *out++ = 0x01;
  out = std::ranges::copy(deflated, put_stored_blocks(planes.first(noise), out)).out;
  const std::uint32_t adler = isal_adler32(1, planes.data(), planes.size());
  for (int shift = 24; shift >= 0; shift -= 8) {
    *out++ = static_cast<std::uint8_t>(adler >> shift);
  }
  return {start, out};
}

bool decode_chunk(std::span<const std::uint8_t> bytes, bool compressed, std::size_t count,
                  std::size_t first, std::span<float> values) {
  std::uint32_t checksum = 0;
  if (bytes.size() < sizeof checksum) {
    return false;
  }
  std::memcpy(&checksum, bytes.last(sizeof checksum).data(), sizeof checksum);
  bytes = bytes.first(bytes.size() - sizeof checksum);
  if (checksum != fletcher32(bytes) || (!compressed && bytes.size() != 4 * count)) {
    return false;
  }
  if (!compressed) {
    std::memcpy(values.data(), &bytes[4 * first], values.size_bytes());
    return true;
  }
  thread_local Bytes planes;
  planes.resize(4 * count);
  if (!from_zlib(bytes, planes)) {
    return false;
  }
  const std::uint8_t* __restrict in = planes.data() + first;
  auto* __restrict out = reinterpret_cast<std::uint8_t*>(values.data());
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t plane = 0; plane < 4; ++plane) {
      out[4 * i + plane] = in[plane * count + i];
    }
  }
  return true;
}

}  // namespace tumble
