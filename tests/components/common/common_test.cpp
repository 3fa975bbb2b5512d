#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include <kernwerk/output_file.hpp>

#include "common/overwrite.hpp"
#include "common/progress.hpp"
#include "common/ranks.hpp"
#include "common/table.hpp"
#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

namespace fs = std::filesystem;
using namespace tools;

std::ptrdiff_t files_in(const ScratchFolder& folder) {
  return std::distance(fs::directory_iterator{folder.path()}, {});
}

TEST(OutputFile, ReplacesAFileOnlyWhenCommittedAndKeepsLinks) {
  const ScratchFolder folder;
  const fs::path file = folder.write("file", "old"), link = folder.path() / "link";
  fs::create_symlink("file", link);
  OutputFile{link}.write("abandoned");
  EXPECT_EQ(read_text(file), "old");
  OutputFile output{link};
  output.write("new");
  output.commit();
  EXPECT_EQ(read_text(file), "new");
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(files_in(folder), 2);
  EXPECT_TRUE(
      fails_with(ErrorKind::invalid_argument, {"would replace"}, [&] { refuse_to_overwrite(file, link); }));
  EXPECT_TRUE(fails_with(ErrorKind::io, {"no/file"}, [&] { OutputFile{folder.path() / "no/file"}; }));
  EXPECT_TRUE(fails_with(ErrorKind::io, {"directory"}, [&] { OutputFile{folder.path()}; }));
}

TEST(OutputFile, CannotBeCommittedAfterAFailedWrite) {
  const ScratchFolder folder;
  const fs::path file = folder.write("file", "old");
  OutputFile output{file};
  output.write("half");
  EXPECT_TRUE(fails_with(ErrorKind::io, {"cannot write"}, [&] { output.write(nullptr, 4); }));
  EXPECT_TRUE(fails_with(ErrorKind::io, {"cannot write"}, [&] { output.commit(); }));
  EXPECT_EQ(read_text(file), "old");
}

TEST(OutputFile, WritesIntoAPipe) {
  const ScratchFolder folder;
  const fs::path pipe = folder.path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  OutputFile output{pipe};
  output.write("abc");
  output.commit();
  std::string received(8, ' ');
  EXPECT_EQ(read(reader, received.data(), received.size()), 3);
  EXPECT_TRUE(fs::is_fifo(pipe));
  close(reader);
}

TEST(OutputFile, ASignalLeavesTheOldFileAndNothingElse) {
  const ScratchFolder folder;
  const fs::path file = folder.write("file", "old");
  const auto interrupted = [&] {
    remove_outputs_on_signals();
    OutputFile output{file};
    output.write("half");
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(read_text(file), "old");
  EXPECT_EQ(files_in(folder), 1);
}

TEST(Progress, WritesALineForEachTenthIntoALog) {
  const ScratchFolder folder;
  const fs::path log = folder.path() / "log";
  std::FILE* stream = std::fopen(log.c_str(), "w");
  {
    Progress progress{"images", 1000, stream, {}};
    for (int n = 0; n < 1000; ++n) progress.advance();
  }
  std::fclose(stream);
  const std::string text = read_text(log);
  EXPECT_EQ(std::ranges::count(text, '\n'), 10);
  EXPECT_TRUE(text.starts_with("100 of 1000 images (10%)")) << text;
}

TEST(Table, ReadsAFileHoweverItWasSaved) {
  const ScratchFolder folder;
  for (const char* text : {
           "name,source_x\n\"a, \"\"b\"\"\",-1.5\nc,2\n",
           "\xEF\xBB\xBFName;Source X\r\na, \"b\";-1,5\r\n;\r\nc;+2\r\n;\r\n",
           "My poses, of May\n\nsep=\t\nSOURCE-X \tnote\tname\t\r\xE2\x88\x92"
           "15e-1\t\ta, \"b\"\t\r  \r2.0\tx\t c ",
       }) {
    SCOPED_TRACE(text);
    const Table table{folder.write("t.csv", text), {"name", "source_x"}};
    ASSERT_EQ(table.rows(), 2);
    EXPECT_EQ(table.text(0, table.column("name")), "a, \"b\"");
    EXPECT_EQ(table.text(1, table.column("name")), "c");
    EXPECT_EQ(table.number(0, table.column("source_x")), -1.5);
    EXPECT_EQ(table.number(1, table.column("source_x")), 2);
  }
}

TEST(Table, NamesWhatItCannotRead) {
  const ScratchFolder folder;
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"\n", "is empty"},
           {"1,2\n", "no header"},
           {"x,X\n1,2\n", "two columns"},
           {"x,y\n\n1,5,2\n", "line 3 has 3 fields"},
           {"x,y\n1,\"2\n3,4\n", "line 2: a quote"},
           {"x,y\n,2\n", "'x' is empty"},
           {"x,y\nnan,2\n", "'nan' in column 'x'"},
           {"x,y\n\"1,234\",2\n", "'1,234'"},
           {"x;y\n1.234;2,5\n", "decimal commas"},
           {std::string{"\xFF\xFEx\0", 4}, "UTF-8"},
       }) {
    const fs::path file = folder.write("t.csv", text);
    EXPECT_TRUE(fails_with(ErrorKind::io, {"t.csv", message}, [&] {
      const Table table{file, {"x"}};
      table.number(0, table.column("x"));
    }));
  }
}

TEST(Table, AnyTextSurvivesBeingWrittenAndRead) {
  const ScratchFolder folder;
  std::mt19937 random{1};
  std::vector<std::string> texts(200, "a");
  std::string csv = "text,n\n";
  for (std::string& text : texts) {
    for (auto length = random() % 8; length > 0; --length) text += ",;\t\"\n\r x"[random() % 8];
    csv += csv_field(text += 'z') + ",1\n";
  }
  const Table table{folder.write("t.csv", csv), {"text", "n"}};
  ASSERT_EQ(table.rows(), texts.size());
  for (std::size_t row = 0; row < texts.size(); ++row) EXPECT_EQ(table.text(row, 0), texts[row]);
}

}  // namespace
}  // namespace kernwerk::test
