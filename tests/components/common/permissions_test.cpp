#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>

#include <kernwerk/output_file.hpp>

#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

struct stat status_of(const std::string& path) {
  struct stat status {};
  EXPECT_EQ(stat(path.c_str(), &status), 0);
  return status;
}

TEST(Permissions, ARewrittenFileKeepsThemAndIsPrivateMeanwhile) {
  const ScratchFolder folder;
  const std::string file = folder.write("file", "old");
  for (const mode_t mode : {0600U, 0640U, 0444U, 0775U, 0666U}) {
    chmod(file.c_str(), mode);
    OutputFile output{file};
    EXPECT_EQ(status_of(output.temporary()).st_mode & 077, 0U);
    output.commit();
    EXPECT_EQ(status_of(file).st_mode & 0777, mode);
  }
}

TEST(Permissions, ANewFileHasTheUsualOnes) {
  const ScratchFolder folder;
  OutputFile{folder.path() / "new"}.commit();
  EXPECT_EQ(status_of(folder.path() / "new").st_mode, status_of(folder.write("usual", "")).st_mode);
}

TEST(Permissions, TheOwnerAndTheGroupStay) {
  const ScratchFolder folder;
  const std::string file = folder.write("file", "old");
  if (chown(file.c_str(), 1234, 5678) != 0) GTEST_SKIP() << "only root can give a file away";
  OutputFile{file}.commit();
  EXPECT_EQ(status_of(file).st_uid, 1234U);
  EXPECT_EQ(status_of(file).st_gid, 5678U);
}

TEST(Permissions, TheAccessListStays) {
  const ScratchFolder folder;
  const std::string file = folder.write("file", "old");
  // Linux's version 2: the owner may read and write, user 1234 may read, and the group and others nothing.
  using List = std::array<std::uint32_t, 11>;
  const List list{2, 0x60001, ~0U, 0x40002, 1234, 0x00004, ~0U, 0x40010, ~0U, 0x00020, ~0U};
  const char* attribute = "system.posix_acl_access";
  if (setxattr(file.c_str(), attribute, list.data(), sizeof list, 0) != 0)
    GTEST_SKIP() << "this file system has no access lists";
  OutputFile{file}.commit();
  List kept{};
  getxattr(file.c_str(), attribute, kept.data(), sizeof kept);
  EXPECT_EQ(kept, list);
}

}  // namespace
}  // namespace kernwerk::test
