#include "host/cluster/affinity.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

std::vector<int> threads_of_ranks(int own, int pool, int ranks) {
  std::vector<int> threads(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads[rank] = threads_for_rank(own, pool, rank, ranks);
  }
  return threads;
}

TEST(ThreadsForRank, RanksShareWhatTheyAreBoundTo) {
  using List = std::vector<int>;
  // Two sockets of 32 processors.
  EXPECT_EQ(threads_of_ranks(32, 64, 4), (List{16, 16, 16, 16}));
  EXPECT_EQ(threads_of_ranks(32, 64, 3), (List{16, 32, 16}));
  EXPECT_EQ(threads_of_ranks(64, 64, 3), (List{21, 21, 21}));
  EXPECT_EQ(threads_of_ranks(2, 64, 3), (List{2, 2, 2}));
  EXPECT_EQ(threads_of_ranks(2, 2, 3), (List{1, 1, 1}));
}

}  // namespace
}  // namespace tumble::test
