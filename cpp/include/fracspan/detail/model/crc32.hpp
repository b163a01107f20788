#pragma once

#include <array>
#include <cstdint>

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail::model {

using CrcTables = std::array<std::array<std::uint32_t, 256>, 8>;

/// Table k holds the CRC of a byte that is followed by k zero bytes (slicing-by-8).
inline CrcTables build_crc_tables() {
  CrcTables tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0xedb88320 : 0);
      table[byte] = crc;
    }
  }
  return tables;
}

/// Returns the CRC-32 of zlib and PNG.
inline std::uint32_t compute_crc32(const unsigned char* bytes, Size size) {
  static const CrcTables tables = build_crc_tables();
  std::uint32_t crc = 0xffffffff;
  for (; size >= 8; size -= 8, bytes += 8) {
    std::uint32_t next = 0;
    unroll<4>([&](auto i) {
      next ^= tables[7 - i][(crc >> 8 * i ^ bytes[i]) & 255] ^ tables[3 - i][bytes[4 + i]];
    });
    crc = next;
  }
  for (; size != 0; --size) crc = crc >> 8 ^ tables[0][(crc ^ *bytes++) & 255];
  return ~crc;
}

}  // namespace fracspan::detail::model
