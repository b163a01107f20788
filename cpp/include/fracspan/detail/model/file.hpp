#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/model/crc32.hpp"
#include "fracspan/detail/model/errors.hpp"
#include "fracspan/detail/model/parameters.hpp"

// The model file: a header, and then the fields of Parameters in order. Numbers are little-endian,
// and a string or a list begins with its length in 8 bytes.
namespace fracspan::detail::model {

inline constexpr std::string_view magic = "FRACSPAN";
/// The magic, the version, the CRC-32 of the body, and the file size.
inline constexpr Size header_size = 24;

/// Copies `count` numbers between the native byte order and the file's.
template <class Number>
void copy_little_endian(void* destination, const void* source, Size count) {
  if (count == 0) return;
  std::memcpy(destination, source, count * sizeof(Number));
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  for (auto* bytes = static_cast<char*>(destination); count-- != 0; bytes += sizeof(Number)) {
    std::reverse(bytes, bytes + sizeof(Number));
  }
#endif
}

class FieldWriter {
 public:
  std::string bytes;

  template <class Number>
  void write(Number value) {
    append(&value, 1);
  }
  void write(const std::string& text) { write_list(text); }
  template <class Number>
  void write(const std::vector<Number>& values) {
    write_list(values);
  }
  void write(const Parameters::StringVector& strings) {
    write(std::uint64_t{strings.size()});
    for (const std::string& text : strings) write(text);
  }

 private:
  template <class List>
  void write_list(const List& list) {
    write(std::uint64_t{list.size()});
    append(list.data(), list.size());
  }

  template <class Number>
  void append(const Number* values, Size count) {
    const Size offset = bytes.size();
    bytes.resize(offset + count * sizeof(Number));
    copy_little_endian<Number>(&bytes[offset], values, count);
  }
};

/// Validates each stored length against the remaining bytes before it allocates.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : remaining_(bytes) {}

  bool is_at_end() const { return remaining_.empty(); }

  template <class Number>
  void read(const char* name, Number& value) {
    consume(name, &value, 1);
  }
  void read(const char* name, std::string& text) { read_list(name, text); }
  template <class Number>
  void read(const char* name, std::vector<Number>& values) {
    read_list(name, values);
  }
  void read(const char* name, Parameters::StringVector& strings) {
    strings.resize(read_length(name, sizeof(std::uint64_t)));
    for (std::string& text : strings) read(name, text);
  }

 private:
  Size read_length(const char* name, Size min_item_size) {
    std::uint64_t count = 0;
    read(name, count);
    validate_field(count <= remaining_.size() / min_item_size, name);
    return static_cast<Size>(count);
  }

  template <class List>
  void read_list(const char* name, List& list) {
    list.resize(read_length(name, sizeof(typename List::value_type)));
    consume(name, list.data(), list.size());
  }

  template <class Number>
  void consume(const char* name, Number* values, Size count) {
    validate_field(count * sizeof(Number) <= remaining_.size(), name);
    copy_little_endian<Number>(values, remaining_.data(), count);
    remaining_.remove_prefix(count * sizeof(Number));
  }

  std::string_view remaining_;
};

inline std::uint32_t compute_checksum(std::string_view body) {
  return compute_crc32(reinterpret_cast<const unsigned char*>(body.data()), body.size());
}

struct Header {
  std::uint32_t version = 0, checksum = 0;
  std::uint64_t file_size = 0;
};

/// Parses and validates the first bytes of a file of `file_size` bytes.
inline Header parse_header(std::string_view bytes, std::uint64_t file_size) {
  if (file_size == 0) throw_file_error("the model file is empty", "truncated-model");
  if (bytes.substr(0, magic.size()) != magic.substr(0, bytes.size())) {
    throw_file_error("this is not a fracspan model file: it does not begin with \"FRACSPAN\"",
                     "not-a-model");
  }
  if (bytes.size() < header_size) {
    throw_file_error("the model file is truncated within its header", "truncated-model");
  }
  Header header;
  FieldReader reader(bytes.substr(magic.size()));
  reader.read("version", header.version);
  reader.read("checksum", header.checksum);
  reader.read("file_size", header.file_size);
  if (header.version > latest_format_version) {
    throw_file_error("the model file has format version " + std::to_string(header.version) +
                         ", but this fracspan reads only up to version " +
                         std::to_string(latest_format_version) + ": upgrade fracspan",
                     "newer-model-format");
  }
  validate_field(header.version != 0, "version");
  if (file_size != header.file_size) {
    const bool is_truncated = file_size < header.file_size;
    throw_file_error(std::string("the model file is ") +
                         (is_truncated ? "truncated" : "corrupted") + ": it has " +
                         std::to_string(file_size) + " bytes, but its header declares " +
                         std::to_string(header.file_size),
                     is_truncated ? "truncated-model" : "corrupted-model");
  }
  return header;
}

/// Parses a file. The class that evaluates the parameters validates their values.
inline Parameters from_bytes(std::string_view bytes) {
  const Header header = parse_header(bytes, bytes.size());
  bytes.remove_prefix(header_size);
  if (header.checksum != compute_checksum(bytes)) {
    throw_file_error("the model file is corrupted: its checksum is wrong", "corrupted-model");
  }
  Parameters p;
  p.format_version = header.version;
  FieldReader reader(bytes);
  for_each_field(p, [&](const char* name, auto& field) { reader.read(name, field); });
  validate_field(reader.is_at_end(), "file_size");
  return p;
}

inline Parameters read_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t file_size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  const auto read_prefix = [&](std::uintmax_t byte_count) {
    bytes.resize(error ? 0 : static_cast<Size>(byte_count));
    file.seekg(0).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    if (file && !error) return;
    throw_invalid_argument("cannot read " + path.string() + (error ? ": " + error.message() : ""));
  };
  read_prefix(std::min<std::uintmax_t>(file_size, header_size));
  parse_header(bytes, file_size);  // Rejects a large file of another format before it is read.
  read_prefix(file_size);
  return from_bytes(bytes);
}

/// Overwrites the first `header_size` bytes with the header that matches the rest.
inline void write_header(std::string& bytes, std::uint32_t version) {
  FieldWriter header{std::string(magic)};
  header.write(version);
  header.write(compute_checksum(std::string_view(bytes).substr(header_size)));
  header.write(std::uint64_t{bytes.size()});
  bytes.replace(0, header_size, header.bytes);
}

inline std::string to_bytes(const Parameters& p) {
  FieldWriter file{std::string(header_size, '\0')};
  for_each_field(p, [&](const char* /*name*/, const auto& field) { file.write(field); });
  write_header(file.bytes, p.format_version);
  return std::move(file.bytes);
}

}  // namespace fracspan::detail::model
