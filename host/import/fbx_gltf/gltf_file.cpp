#include "host/import/fbx_gltf/gltf_file.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "host/core/bytes.h"
#include "host/core/text.h"
#include "host/import/clip_format.h"
#include "host/import/fbx_gltf/gltf.h"

namespace tumble::gltf {
namespace {

using nlohmann::json;

constexpr int kMaxDepth = 16;  // of the JSON; tinygltf recurses, and glTF itself needs 8
/// The most numbers in an accessor, or bytes in a view, that a small file can ask for.
constexpr double kMaxExpanded = 1 << 27;

/// Leaves out what has no bearing on motion, so that tinygltf opens no image and refuses no
/// material.
void prune(json& value, int depth) {
  if (!value.is_structured()) {
    return;
  }
  if (depth > kMaxDepth) {
    value.clear();
  }
  if (value.is_object()) {
    value.erase("extras");
    value.erase("targets");
  }
  for (const char* key : {"images", "textures", "materials", "samplers", "cameras"}) {
    if (depth == 0) {
      value.erase(key);
    }
  }
  for (json& inner : value) {
    prune(inner, depth + 1);
  }
}

/// A mesh that Draco has compressed is left with no surface, and its skin still gives the joints.
void drop_draco_surfaces(json& text) {
  for (json& mesh : text["meshes"]) {
    for (json& primitive : mesh["primitives"]) {
      if (primitive["extensions"].contains("KHR_draco_mesh_compression")) {
        primitive = {{"attributes", json::object()}};
      }
    }
  }
}

template <class T>
double component_at(std::string_view bytes, std::size_t at, bool is_normalized) {
  const double value = number_at<T>(bytes, at);
  return is_normalized ? std::max(value / std::numeric_limits<T>::max(), -1.0) : value;
}

double component_at(std::string_view bytes, std::size_t at, int type, bool is_normalized) {
  switch (type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE:
      return component_at<std::int8_t>(bytes, at, is_normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
      return component_at<std::uint8_t>(bytes, at, is_normalized);
    case TINYGLTF_COMPONENT_TYPE_SHORT:
      return component_at<std::int16_t>(bytes, at, is_normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
      return component_at<std::uint16_t>(bytes, at, is_normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT:
      return component_at<std::uint32_t>(bytes, at, is_normalized);
    default:
      return component_at<float>(bytes, at, false);
  }
}

}  // namespace

File::File(const std::string& bytes, std::string path) : path_(std::move(path)) {
  const bool is_binary = bytes.starts_with("glTF");
  const std::size_t text_size = number_at<std::uint32_t>(bytes, kTextSizeAt);
  const std::size_t chunk = kTextStart + text_size;
  if (is_binary && chunk > bytes.size()) {
    refuse("it is cut short");
  }
  try {
    // Reading from a stream stops at the text's end, before any buffer files.
    std::istringstream stream(is_binary ? bytes.substr(kTextStart, text_size) : bytes);
    json text;
    stream >> text;
    prune(text, 0);
    if (!text["asset"].value("version", "").starts_with('2')) {
      refuse("it is not glTF 2");
    }
    // tinygltf would refuse the buffer without data that meshoptimizer leaves, and misread a '+' in
    // a file's name.
    const json buffers = std::exchange(text["buffers"], json::array());
    drop_draco_surfaces(text);
    const std::string needed = text.dump();
    std::string fault;
    std::string warning;
    if (!tinygltf::TinyGLTF().LoadASCIIFromString(&model_, &fault, &warning, needed.data(),
                                                  needed.size(), "")) {
      refuse(excerpt(trimmed(fault)));
    }
    model_.buffers.resize(buffers.size());
    for (std::size_t b = 0; b < buffers.size(); ++b) {
      const std::string uri = buffers.at(b).value("uri", "");
      std::vector<unsigned char>& data = model_.buffers[b].data;
      const auto keep = [&](std::string_view own) { data.assign(own.begin(), own.end()); };
      if (std::string type; uri.starts_with("data:")) {
        if (!tinygltf::DecodeDataURI(&data, type, uri, buffers[b].at("byteLength"), true)) {
          refuse(fmt::format("the data in buffer {} is damaged or cut short", b));
        }
      } else if (!uri.empty()) {
        keep(read_file(side_file_path(path_, uri), kMaxClipBytes));
      } else if (is_binary && b == 0 && chunk + kChunkHeadBytes <= bytes.size()) {
        keep(bytes.substr(chunk + kChunkHeadBytes, number_at<std::uint32_t>(bytes, chunk)));
      }
    }
  } catch (const json::exception& error) {
    const std::string_view said = error.what();
    refuse(printable(said.substr(said.find(']') + 2, 200)));
  }
}

void File::refuse(const std::string& fault) const {
  throw InputError("{}: it cannot be read as glTF: {}; copy or export it again", path_, fault);
}

std::string_view File::slice(int buffer, double offset, double length) const {
  const std::vector<unsigned char>& data = at(model_.buffers, buffer, "buffer").data;
  if (!(offset >= 0 && length >= 0 && offset + length <= static_cast<double>(data.size()))) {
    refuse(fmt::format("buffer {} is cut short", buffer));
  }
  return {reinterpret_cast<const char*>(data.data()) + static_cast<std::size_t>(offset),
          static_cast<std::size_t>(length)};
}

std::string File::decompressed(int index, const tinygltf::Value& extension) const {
  const auto number = [&](const char* key) {
    return extension.Has(key) ? std::clamp(extension.Get(key).GetNumberAsDouble(), 0.0, 2e9) : 0;
  };
  const auto word = [&](const char* key) {
    return extension.Has(key) ? extension.Get(key).Get<std::string>() : "NONE";
  };
  const std::string_view packed =
      slice(static_cast<int>(number("buffer")), number("byteOffset"), number("byteLength"));
  const auto* source = reinterpret_cast<const unsigned char*>(packed.data());
  const auto count = static_cast<std::size_t>(number("count"));
  const auto stride = static_cast<std::size_t>(number("byteStride"));
  const std::string mode = word("mode");
  const std::string filter = word("filter");
  // meshoptimizer asserts on sizes that the extension forbids.
  const bool is_allowed = mode == "ATTRIBUTES" ? stride > 0 && stride <= 256 && stride % 4 == 0 &&
                                                     (filter != "QUATERNION" || stride == 8)
                                               : (stride == 2 || stride == 4) && filter == "NONE" &&
                                                     (mode == "INDICES" || count % 3 == 0);
  const bool is_known = filter == "NONE" || filter == "QUATERNION" || filter == "EXPONENTIAL";
  using Decoder = int (*)(void*, std::size_t, std::size_t, const unsigned char*, std::size_t);
  const Decoder decode = mode == "ATTRIBUTES" ? Decoder(meshopt_decodeVertexBuffer)
                         : mode == "INDICES"  ? Decoder(meshopt_decodeIndexSequence)
                                              : Decoder(meshopt_decodeIndexBuffer);
  std::string bytes(number("count") * number("byteStride") <= kMaxExpanded ? count * stride : 0, 0);
  if (!is_allowed || !is_known || bytes.empty() ||
      decode(bytes.data(), count, stride, source, packed.size()) != 0) {
    refuse(fmt::format("buffer view {} is damaged, or needs a newer meshoptimizer", index));
  }
  if (filter != "NONE") {
    (filter == "QUATERNION" ? meshopt_decodeFilterQuat : meshopt_decodeFilterExp)(bytes.data(),
                                                                                  count, stride);
  }
  return bytes;
}

std::string_view File::view(int index) const {
  const tinygltf::BufferView& own = at(model_.bufferViews, index, "buffer view");
  for (const auto& [name, extension] : own.extensions) {
    if (name.ends_with("_meshopt_compression")) {
      const std::lock_guard lock(*decompressing_);
      if (!decompressed_.contains(index)) {
        decompressed_.emplace(index, decompressed(index, extension));
      }
      return decompressed_[index];
    }
  }
  return slice(own.buffer, static_cast<double>(own.byteOffset),
               static_cast<double>(own.byteLength));
}

void File::read(int view_index, std::size_t offset, int type, bool is_normalized, int width,
                std::vector<double>& values) const {
  const std::string_view bytes = view(view_index);
  const int size = tinygltf::GetComponentSizeInBytes(type);
  const std::size_t element = static_cast<std::size_t>(size) * width;
  const std::size_t stride = std::max(model_.bufferViews[view_index].byteStride, element);
  const std::size_t count = values.size() / width;
  if (size < 1 || size > 4 || offset > bytes.size() ||
      (count > 0 && offset + (count - 1) * stride + element > bytes.size())) {
    refuse(fmt::format("an accessor does not fit buffer view {}", view_index));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] =
        component_at(bytes, offset + i / width * stride + i % width * size, type, is_normalized);
  }
}

std::vector<double> File::numbers(int accessor, int width) const {
  const tinygltf::Accessor& own = at(model_.accessors, accessor, "accessor");
  const auto& sparse = own.sparse;
  if (tinygltf::GetNumComponentsInType(own.type) != width ||
      static_cast<double>(own.count) * width > kMaxExpanded ||
      (sparse.isSparse && static_cast<std::size_t>(sparse.count) > own.count)) {
    refuse(fmt::format("accessor {} has the wrong type or size", accessor));
  }
  std::vector<double> values(own.count * width);
  if (own.bufferView >= 0) {
    read(own.bufferView, own.byteOffset, own.componentType, own.normalized, width, values);
  }
  std::vector<double> places(sparse.isSparse ? sparse.count : 0);
  std::vector<double> changes(places.size() * width);
  if (!places.empty()) {
    read(sparse.indices.bufferView, sparse.indices.byteOffset, sparse.indices.componentType, false,
         1, places);
    read(sparse.values.bufferView, sparse.values.byteOffset, own.componentType, own.normalized,
         width, changes);
  }
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!(places[i] >= 0 && places[i] < static_cast<double>(own.count))) {
      refuse(fmt::format("accessor {} has a sparse index past its end", accessor));
    }
    std::copy_n(&changes[i * width], width, &values[static_cast<std::size_t>(places[i]) * width]);
  }
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    refuse(fmt::format("accessor {} holds a number that is not finite", accessor));
  }
  return values;
}

}  // namespace tumble::gltf
