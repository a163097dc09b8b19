#include "host/core/block_file.h"
#include "host/core/child.h"
#include "host/core/encoding.h"
#include "host/core/files.h"
#include "host/core/hash.h"
#include "host/core/seal.h"
#include "host/core/shell.h"
#include "host/core/text.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

TEST(Hash, IsSha256) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(hash64("abc"), 0xBA7816BF8F01CFEA);
}

TEST(Text, OtherEncodingsBecomeUtf8) {
  EXPECT_EQ(as_utf8("Hüfte"), "Hüfte");
  EXPECT_EQ(as_utf8("H\xFC"
                    "fte"),
            "Hüfte");
  EXPECT_EQ(as_utf8("\xC9paule"), "Épaule");
  EXPECT_EQ(as_utf8("\x83\x5A\x83\x93\x83\x5E\x81\x5B"), "センター");
  EXPECT_EQ(as_utf8("\x8D\xB6\x98\x72"), "左腕");
  EXPECT_EQ(decode_text(std::string("\xFF\xFEH\0i\0", 6)), "Hi");
  EXPECT_EQ(decode_text(std::string("\0H\0i", 4)), "Hi");
}

TEST(Text, ShortNamesAreReadInTheEncodingThatTheyWereWrittenIn) {
  const auto expect_read = [](const std::string& text, const char* encoding) {
    EXPECT_EQ(as_utf8(decode_text(convert_text(text, "UTF-8", encoding).value())), text)
        << encoding;
  };
  for (const std::string name : {"Füße", "Tête", "Muñeca", "Schädel", "Épaule", "Pé", "Søren"}) {
    for (const char* encoding : {"UTF-8", "CP1252"}) {
      expect_read(name, encoding);
      expect_read("path,subject\nwalk.bvh," + name + "\n", encoding);
    }
  }
  for (const char* name : {"首", "左腕", "上半身2", "左ひじ", "左足ＩＫ", "グルーブ"}) {
    expect_read(name, "UTF-8");
    expect_read(name, "CP932");
  }
  for (const char* encoding : {"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"}) {
    expect_read("seed=1", encoding);
  }
}

TEST(Text, NoControlCharacterReachesATerminal) {
  EXPECT_EQ(printable("a\x1B[2J\xC2\x9B\rb\n"), "a?[2J??b\n");
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const std::string text = excerpt(bytes);
    RC_ASSERT(as_utf8(text) == text);
    RC_ASSERT(text.size() <= std::size_t{43});
  }));
}

TEST(Text, NumbersAreGrouped) {
  EXPECT_EQ(counted(1, "clip"), "1 clip");
  EXPECT_EQ(counted(1234567, "clip"), "1,234,567 clips");
  EXPECT_EQ(grouped(-123), "-123");
}

TEST(BlockFile, HoldsWhatWasWrittenWhereverItWas) {
  const TemporaryFolder folder;
  write_file(folder / "file", "", false);
  BlockFile file(folder / "file");
  std::string expected(3 * BlockFile::kBlock, '\0');
  // Within a block, across two, past a whole one, and back over what has gone to the disk.
  constexpr std::size_t kBlock = BlockFile::kBlock;
  char fill = 'a';
  for (const std::size_t at : {std::size_t{900}, kBlock - 10, std::size_t{5}, 2 * kBlock + 7000,
                               2 * kBlock - 300, kBlock}) {
    const std::string bytes(600, ++fill);
    file.write(at, std::as_bytes(std::span(bytes)));
    expected.replace(at, bytes.size(), bytes);
    std::string seen(2000, '?');
    file.read(at - 5, std::as_writable_bytes(std::span(seen)));
    EXPECT_EQ(seen, expected.substr(at - 5, seen.size()));
  }
  file.finish(expected.size());
  EXPECT_TRUE(read_file(folder / "file", 2 * expected.size()).starts_with(expected));
  EXPECT_EQ(check_seal(folder / "file"), SealState::kIntact);
}

TEST(Seal, IsTheSameInBlocksAsByteByByte) {
  for (const bool is_full : {false, true}) {
    std::vector<std::byte> bytes(40'000);
    Seal by_bytes;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = static_cast<std::byte>(is_full ? 255 : i * i / 7);
      by_bytes.add((std::uint64_t{1} << 40) + 3 + i, std::span(bytes).subspan(i, 1));
    }
    Seal at_once;
    at_once.add((std::uint64_t{1} << 40) + 3, bytes);
    EXPECT_EQ(at_once.line(), by_bytes.line());
  }
}

TEST(Seal, ShowsAnyOneBitThatIsFlipped) {
  const TemporaryFolder folder;
  const std::string text = "thirty-one bytes, over 4 words.";
  Seal seal;
  seal.add(13, std::as_bytes(std::span(text)).subspan(13));
  seal.add(0, std::as_bytes(std::span(text)).first(13));
  const std::string whole = text + seal.line();
  for (std::size_t bit = 0; bit <= 8 * whole.size(); bit += bit < 8 * text.size() ? 1 : 8) {
    std::string bytes = whole;
    if (bit < 8 * whole.size()) {
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    }
    write_file(folder / "file", bytes, true);
    EXPECT_EQ(check_seal(folder / "file") == SealState::kIntact, bytes == whole) << bit;
  }
}

TEST(Shell, ReadsBackAnyWords) {
  EXPECT_TRUE(rc::check([](std::string word) {
    std::erase(word, '\0');
    for (const std::string& text : {word, word + "$(echo x) `echo y` \\ \"'!"}) {
      const std::string line = shell_line({"printf", "%s", text});
      RC_ASSERT(line.find('\n') == std::string::npos);
      RC_ASSERT(run_program({"bash"}, line) == text);
    }
  }));
}

TEST(PendingFile, AppearsOnlyWhenPublished) {
  const TemporaryFolder folder;
  { const PendingFile abandoned(folder / "out", false); }
  EXPECT_EQ(folder.entries(), 0);
  PendingFile file(folder / "out", false);
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
  file.publish();
  EXPECT_TRUE(std::filesystem::exists(folder / "out"));
  EXPECT_EQ(folder.entries(), 1);
}

TEST(PendingFile, LosesNeitherFileIfItsNameIsTakenMeanwhile) {
  const TemporaryFolder folder;
  {
    PendingFile slow(folder / "out", false);
    write_file(folder / "out", "quick", false);
    EXPECT_THROW(slow.publish(), std::system_error);
  }
  EXPECT_EQ(read_file(folder / "out", 100), "quick");
  EXPECT_EQ(folder.entries(), 2);
}

}  // namespace
}  // namespace tumble::test
