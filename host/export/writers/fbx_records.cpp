#include "host/export/writers/fbx_records.h"

namespace tumble::fbx {
namespace {

using namespace std::string_literals;

constexpr std::size_t kRecordHead = 13;

}  // namespace

void Record::begin(char type) {
  ++count_;
  values_ += type;
}

void Record::append(const std::string& text, char type) {
  begin(type);
  put(values_, static_cast<std::uint32_t>(text.size()));
  values_ += text;
}

/// The id, the time and the footer depend on each other by a rule that is not public. These are
/// one set that is known to agree.
void Record::add_identity() {
  add("FileId").append("\x28\xb3\x2a\xeb\xb6\x24\xcc\xc2\xbf\xc8\xb0\x2a\xa9\x2b\xfc\xf1", 'R');
  add("CreationTime", "1970-01-01 10:00:00:000");
}

void Record::write_children(std::string& bytes) const {
  for (const Record& child : children_) {
    child.write(bytes);
  }
  bytes.append(kRecordHead, '\0');
}

void Record::write(std::string& bytes) const {
  const std::size_t start = bytes.size();
  for (const std::uint32_t number : {0U, count_, to_offset(values_.size(), "FBX")}) {
    put(bytes, number);
  }
  bytes += static_cast<char>(name_.size()) + name_ + values_;
  if (!children_.empty() || count_ == 0 || name_ == "AnimationLayer") {
    write_children(bytes);
  }
  put_at(bytes, start, to_offset(bytes.size(), "FBX"));
}

std::string Record::to_file() const {
  std::string bytes = "Kaydara FBX Binary  \0\x1a\0"s;
  put(bytes, kVersion);
  write_children(bytes);
  bytes += "\xfa\xbc\xab\x09\xd0\xc8\xd4\x66\xb1\x76\xfb\x83\x1c\xf7\x26\x7e\0\0\0\0"s;
  bytes.append(16 - bytes.size() % 16, '\0');
  put(bytes, kVersion);
  bytes.append(120, '\0');
  return bytes + "\xf8\x5a\x8c\x6a\xde\xf5\xd9\x7e\xec\xe9\x0c\xe3\x75\x8f\x29\x0b";
}

}  // namespace tumble::fbx
