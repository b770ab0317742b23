// Records as safetensors bytes: an 8-byte header size, a JSON header, then the arrays. docs/files.md has the details.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "oplearn/core/record.hpp"
#include "oplearn/io/file.hpp"
#include "oplearn/io/flat_json.hpp"

namespace oplearn {

inline constexpr int model_format_version = 1;
inline constexpr std::uint64_t model_byte_limit = std::uint64_t{16} << 30;
inline constexpr std::uint64_t model_header_byte_limit = std::uint64_t{16} << 20;

namespace detail {

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

/// zlib's CRC-32, eight bytes at a time. `crc` continues an earlier call.
inline std::uint32_t crc32(std::string_view bytes, std::uint32_t crc = 0) {
  static const auto tables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> shifted{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t value = byte;
      for (auto& table : shifted) {
        for (int bit = 0; bit < 8; ++bit) value = (value >> 1) ^ ((value & 1) * 0xedb88320);
        table[byte] = value;
      }
    }
    return shifted;
  }();
  crc = ~crc;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc;
    crc = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) crc ^= tables[7 - i][(word >> (8 * i)) & 255];
  }
  for (const char byte : bytes) crc = (crc >> 8) ^ tables[0][(crc ^ static_cast<unsigned char>(byte)) & 255];
  return ~crc;
}

inline constexpr std::string_view checksum_key = R"("checksum":")";
inline constexpr std::string_view blank_checksum = "00000000";

inline std::string hexadecimal(std::uint32_t checksum) {
  std::array<char, 9> hex{};
  std::snprintf(hex.data(), hex.size(), "%08x", checksum);
  return hex.data();
}

/// Of the whole file, with zeros in place of the checksum's own digits, which start at `digits`.
inline std::string file_checksum(std::string_view bytes, std::size_t digits) {
  const std::uint32_t before = crc32(blank_checksum, crc32(bytes.substr(0, digits)));
  return hexadecimal(crc32(bytes.substr(digits + blank_checksum.size()), before));
}

inline std::string_view bytes_of(const Tensor& tensor) {
  const auto bytes = [](const auto& v) {
    return std::string_view(reinterpret_cast<const char*>(v.data()), v.size() * sizeof(v[0]));
  };
  return std::visit(bytes, tensor.data);
}

template <class Real>
void read_tensor(std::string_view bytes, Tensor& tensor) {
  double count = 1;
  for (const Index size : tensor.shape) {
    require_range("an array's size", size, 0, Index{1} << 31);
    count *= static_cast<double>(size);
  }
  require(count * sizeof(Real) == static_cast<double>(bytes.size()), "an array's shape does not match its bytes");
  auto& data = tensor.data.emplace<std::vector<Real>>(bytes.size() / sizeof(Real));
  bytes.copy(reinterpret_cast<char*>(data.data()), bytes.size());
}

/// `header` is the flat form of the JSON at the start of `bytes`, and the arrays begin at `data_start`.
inline Record decode_parts(const Record& header, std::string_view bytes, std::size_t data_start) {
  const auto metadata = [&](const char* key) { return header.get<std::string>(text("__metadata__/", key)); };
  require(header.values.contains("__metadata__/format") && metadata("format") == "oplearn",
          "this safetensors file is not an oplearn model");
  const std::string version = metadata("format_version");
  require(version == text(model_format_version), "the model has format version ", version.substr(0, 20),
          " and this release reads version ", model_format_version, "; use a newer oplearn");

  const std::string_view data = bytes.substr(data_start);
  Record record;
  std::size_t data_end = 0;
  for (const auto& entry : header.values) {
    if (!entry.first.ends_with("/dtype")) continue;
    const std::string name = entry.first.substr(0, entry.first.rfind('/'));
    const auto offsets = header.get<std::vector<Index>>(name + "/data_offsets");
    require(offsets.size() == 2 && offsets[0] >= 0 && offsets[0] <= offsets[1], "an array's offsets are damaged");
    // The sum, so that arrays which overlap cannot take more memory than the file.
    data_end += offsets[1] - offsets[0];
    require(offsets[1] <= std::ssize(data) && data_end <= data.size(), "the model file is cut short");
    Tensor& tensor = record.tensors[name];
    tensor.shape = header.get<std::vector<Index>>(name + "/shape");
    const std::string_view part = data.substr(offsets[0], offsets[1] - offsets[0]);
    const auto type = header.get<std::string>(entry.first);
    require(type == "F32" || type == "F64", "an array is neither F32 nor F64");
    type == "F32" ? read_tensor<float>(part, tensor) : read_tensor<double>(part, tensor);
  }

  const std::size_t key = bytes.substr(0, data_start - blank_checksum.size()).find(checksum_key);
  require(key != std::string_view::npos && metadata("checksum") == file_checksum(bytes, key + checksum_key.size()),
          "the model file was altered: its checksum does not match");
  read_flat_json(metadata("model"), record);
  return record;
}

/// All that comes before the arrays. A template, so that a program that only loads does not compile the JSON writer.
template <class Json>
std::string encode_header(const Record& record) {
  Json values = Json::object();
  for (const auto& entry : record.values) {
    std::visit([&](const auto& value) { values[entry.first] = value; }, entry.second);
  }
  Json header;
  header["__metadata__"] = {{"format", "oplearn"},
                            {"format_version", std::to_string(model_format_version)},
                            {"checksum", blank_checksum},
                            {"model", values.dump(-1, ' ', false, Json::error_handler_t::replace)}};
  std::size_t end = 0;
  for (const auto& [name, tensor] : record.tensors) {
    const std::size_t begin = end;
    end += bytes_of(tensor).size();
    header[name] = {
        {"dtype", tensor.data.index() == 0 ? "F32" : "F64"}, {"shape", tensor.shape}, {"data_offsets", {begin, end}}};
  }
  std::string json = header.dump();
  json.append(-json.size() % 8, ' ');
  const std::uint64_t header_size = json.size();
  require(header_size <= model_header_byte_limit, "the model's names and settings exceed the header's limit");
  json.insert(0, reinterpret_cast<const char*>(&header_size), 8);
  std::uint32_t checksum = crc32(json);
  for (const auto& entry : record.tensors) checksum = crc32(bytes_of(entry.second), checksum);
  return json.replace(json.find(checksum_key) + checksum_key.size(), blank_checksum.size(), hexadecimal(checksum));
}

}  // namespace detail

template <class Json = nlohmann::json>
std::string encode_record(const Record& record) {
  std::string bytes = detail::encode_header<Json>(record);
  for (const auto& entry : record.tensors) bytes += detail::bytes_of(entry.second);
  return bytes;
}

/// Whether these first bytes of a file are those of a safetensors file.
inline bool starts_like_model(std::string_view bytes) { return bytes.size() > 8 && bytes[8] == '{' && bytes[7] == 0; }

inline Record decode_record(std::string_view bytes) {
  require(starts_like_model(bytes), "this is not an oplearn model file, or it is cut short");
  std::uint64_t header_size = 0;
  std::memcpy(&header_size, bytes.data(), 8);
  require(header_size <= model_header_byte_limit, "the model file is damaged: its header size is ", header_size);
  require(header_size <= bytes.size() - 8, "the model file is cut short");
  Record header;
  detail::read_flat_json(bytes.substr(8, header_size), header);
  return detail::decode_parts(header, bytes, 8 + header_size);
}

inline Record read_record(const std::filesystem::path& path) {
  // A large log or array that is named by mistake is not read to its end.
  std::string bytes(9, ' ');
  std::error_code unknown;
  const bool other = std::filesystem::is_regular_file(path, unknown) && open_file(path).read(bytes.data(), 9) &&
                     !starts_like_model(bytes);
  if (!other) bytes = read_file(path, model_byte_limit);
  return naming_file(path, [&] { return decode_record(bytes); });
}

/// Saves any fitted model. The earlier file stays whole if this fails.
template <class Model, class Json = nlohmann::json>
void save(const Model& model, const std::filesystem::path& path) {
  const Record record = model.to_record();
  const std::string header = detail::encode_header<Json>(record);
  write_file(path, [&](std::ostream& file) {
    file << header;
    for (const auto& entry : record.tensors) file << detail::bytes_of(entry.second);
  });
}

}  // namespace oplearn
