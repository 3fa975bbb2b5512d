#include <gmock/gmock.h>

#include "common/agreement.hpp"
#include "common/table.hpp"
#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Launched : public testing::Test {
 protected:
  Launched() {
    folder.write("a", "\1\2\3");
    folder.write("copy_of_a", "\1\2\3");
    folder.write("b", "\1\2\4");
    folder.write("out", "old");
    std::filesystem::create_symlink(built_program("squares"), folder.path() / "squares");
  }

  Outcome shell(const std::string& line) const {
    return run_program({"bash", "-c", "cd \"$0\"; PATH=.:$PATH; " + line, folder.path()});
  }
  std::string out() const { return tools::read_text(folder.path() / "out"); }

  ScratchFolder folder;
};

TEST_F(Launched, InheritedVariablesDoNotStopACommand) {
  for (const std::string variables : {"SLURM_STEP_NUM_TASKS=4", "OMPI_COMM_WORLD_SIZE=4", "PMI_SIZE=4",
                                      "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=2 SLURM_TASK_PID=1",
                                      "OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_RANK=3 PMIX_RANK=3"}) {
    const Outcome info = shell(variables + " squares info");
    EXPECT_EQ(info.out + info.err, "info\n") << variables;
    const Outcome written = shell(variables + " squares write a -o out");
    EXPECT_EQ(written.out, "written by 1\n") << variables;
    // With a task's number, other tasks may be writing the same file.
    EXPECT_EQ(written.err.find("whole job alone") != std::string::npos,
              variables.find(' ') != std::string::npos);
  }
}

TEST_F(Launched, TasksThatCannotReachEachOtherAreRefused) {
  const std::string task =
      "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=2 SLURM_TASK_PID=$$ exec squares write a -o out";
  const Outcome refused = shell(task);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("KERNWERK_MPI=0"));
  EXPECT_EQ(out(), "old");
  const Outcome meant = shell("KERNWERK_MPI=0 " + task);
  EXPECT_EQ(meant.out + meant.err, "written by 1\n");
}

class UnderMpirun : public Launched {
 protected:
  void SetUp() override {
    if (std::string_view{MPIRUN}.empty()) GTEST_SKIP() << "this build has no MPI";
  }

  Outcome mpirun(const std::string& words) const {
    return shell("timeout 120 " MPIRUN
                 " --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
                 "--mca btl self,vader --mca odls_base_sigkill_timeout 0 " +
                 words);
  }
};

TEST_F(UnderMpirun, RanksMayDifferInDevicesAndPaths) {
  const Outcome outcome =
      mpirun("-n 2 squares write a -o out : -n 1 squares write --device x --output out copy_of_a");
  EXPECT_EQ(outcome.out, "written by 3\n") << outcome.err;
  EXPECT_EQ(out(), "\1\4\11");
}

TEST_F(UnderMpirun, AnyOtherDifferenceIsNamed) {
  for (const auto& [other, message] : std::vector<std::pair<std::string, std::string>>{
           {"write b -o out", "the bytes: digest"},
           {"write a -o other", "--output: 'out' in rank 0, but 'other' in rank 2"},
           {"info", "the command: write in rank 0, but info in rank 2"},
           {"--help", "the next step: none in rank 0, but to exit in rank 2"}}) {
    const Outcome outcome = mpirun("-n 2 squares write a -o out : -n 1 squares " + other);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("1 of 3 unlike"), HasSubstr(message)));
    EXPECT_EQ(out(), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder.path()}, {}), 5);
  }
}

TEST_F(UnderMpirun, AScriptPassesItsRankToTheCommandThatShares) {
  const Outcome outcome = mpirun("-n 2 bash -c 'squares info >/dev/null && squares write a -o out && true'");
  EXPECT_EQ(outcome.out, "written by 2\n") << outcome.err;
}

TEST_F(UnderMpirun, AnMpiProgramKeepsItsRank) {
  const Outcome outcome = mpirun("-n 2 env LD_PRELOAD=" MPI_LIBRARY
                                 " bash -c "
                                 "'unset LD_PRELOAD; squares write a -o out$PMIX_RANK && true'");
  EXPECT_EQ(outcome.out + outcome.err, "written by 1\nwritten by 1\n");
}

TEST(Digest, OfAFileIsThatOfItsBytes) {
  const ScratchFolder folder;
  for (const std::size_t size : {0U, 1U, 1U << 18, 600'011U}) {
    std::string bytes(size, 'a');
    const std::string digest = tools::digest_of_file(folder.write("file", bytes));
    EXPECT_EQ(digest, tools::digest_of(bytes));
    if (size == 0) continue;
    bytes.back() = 'b';
    EXPECT_NE(digest, tools::digest_of(bytes));
  }
  EXPECT_TRUE(
      fails_with(ErrorKind::io, {"missing"}, [&] { tools::digest_of_file(folder.path() / "missing"); }));
}

}  // namespace
}  // namespace kernwerk::test
