#include "support/files.hpp"

#include <gmock/gmock.h>

#include "tests/helpers/refusals.hpp"
#include "tests/helpers/scratch_folder.hpp"

namespace mlpfleet::testing {
namespace {

TEST(ReplaceFile, KeepsLinksAndPermissionsAndLeavesNoDraft) {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  support::replace_file(folder / "file", "old");
  fs::permissions(folder / "file", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("file", folder / "link");
  support::replace_file(folder / "link", "new");
  EXPECT_EQ(support::read_file(folder / "file", 3), "new");
  EXPECT_EQ(fs::status(folder / "file").permissions() & fs::perms::others_all, fs::perms::none);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path), {}), 2);
  EXPECT_REFUSED(support::replace_file(folder.path, "text"), "not an ordinary file");
  EXPECT_THROW(support::replace_file(folder / "absent/file", "text"), std::system_error);
}

}  // namespace
}  // namespace mlpfleet::testing
