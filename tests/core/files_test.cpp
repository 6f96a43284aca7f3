#include "peri/core/files.hpp"

#include <atomic>

#include "peri/core/parallel.hpp"
#include "peri/core/table.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

TEST(Files, WritesIntoMissingFoldersAndLeavesNoDraft) {
  const test::Scratch scratch;
  write_atomically(scratch / "a/b/file", "old");
  write_atomically(scratch / "a/b/file", "new", Durability::kPowerCut);
  EXPECT_EQ(read_file(scratch / "a/b/file"), "new");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(scratch / "a/b")), 1);
}

TEST(Files, NamesTheFileAndTheCause) {
  const test::Scratch scratch;
  EXPECT_THAT([&] { read_file(scratch / "gone"); }, test::throws("gone: No such file"));
  EXPECT_THAT([&] { write_atomically(scratch.path(), "x"); }, test::throws("not a regular file"));
}

TEST(Files, Sha256MatchesTheFipsExample) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Table, QuotesTextAndDisarmsFormulas) {
  const Table table{{"name", "value"}, {{"a,\"b\"", -0.75}, {"=1+1", {}}}};
  EXPECT_EQ(table.to_csv(), "name,value\n\"a,\"\"b\"\"\",-0.75\n'=1+1,\n");
}

TEST(Parallel, VisitsEachRowOnceAndRethrows) {
  std::atomic<int> sum = 0;
  parallel_rows(1001, [&](int y) { sum += y; });
  EXPECT_EQ(sum, 500'500);
  EXPECT_THAT([] { parallel_for(9, [](std::int64_t) { throw Error("inner"); }); },
              test::throws("inner"));
}

}  // namespace
}  // namespace peri
