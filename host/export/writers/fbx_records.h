// The tree of records that a binary FBX file is, in version 7.4.
#pragma once

#include <list>
#include <vector>

#include "host/core/bytes.h"
#include "host/import/fbx_gltf/fbx.h"

namespace tumble::fbx {

inline constexpr int kVersion = 7400;

class Record {
 public:
  explicit Record(std::string name = "") : name_(std::move(name)) {}

  /// Adds a child, whose address stays valid. Each value's C++ type chooses its type in the file.
  template <class... Values>
  Record& add(const char* name, const Values&... values) {
    Record& child = children_.emplace_back(name);
    (child.append(values), ...);
    return child;
  }

  /// Adds a property to a "Properties70" record.
  template <class... Values>
  void property(const char* name, const char* type, const char* label, const char* flags,
                const Values&... values) {
    add("P", name, type, label, flags, values...);
  }

  /// Serializes the unnamed root record as a whole file. Call `add_identity` first.
  std::string to_file() const;

  /// Adds the records that readers check against the file's footer.
  void add_identity();

 private:
  void append(std::int32_t value) { begin('I'), put(values_, value); }
  void append(std::int64_t value) { begin('L'), put(values_, value); }
  void append(double value) { begin('D'), put(values_, value); }
  void append(bool value) { begin('C'), put(values_, value); }
  void append(const char* text) { append(std::string(text)); }
  void append(const std::string& text, char type = 'S');

  template <class T>
  void append(const std::vector<T>& values) {
    begin(std::is_integral_v<T> ? (sizeof(T) == 4 ? 'i' : 'l') : (sizeof(T) == 4 ? 'f' : 'd'));
    for (const std::size_t number : {values.size(), std::size_t{0}, values.size() * sizeof(T)}) {
      put(values_, to_offset(number, "FBX"));
    }
    put_all<T>(values_, values);
  }

  void begin(char type);
  void write(std::string& bytes) const;
  void write_children(std::string& bytes) const;

  std::string name_, values_;
  std::uint32_t count_ = 0;
  std::list<Record> children_;
};

}  // namespace tumble::fbx
