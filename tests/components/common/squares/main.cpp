// The smallest program that shares a job as the tools do: it writes the square of each byte of a file.

#include <fstream>

#include <kernwerk/output_file.hpp>

#include "common/command.hpp"
#include "common/share.hpp"

namespace kernwerk::tools {
namespace {

void write_squares(const std::string& input, const std::string& path) {
  std::string bytes;
  std::getline(std::ifstream{input}, bytes);
  const Agreement agreement = ranks().agree([&] { return Facts{{"the bytes", digest_of(bytes)}}; });
  std::optional<OutputFile> output;
  if (leads()) output.emplace(path);
  const auto square = [&](std::size_t n) { return Bytes(1, static_cast<std::byte>(bytes[n] * bytes[n])); };
  share(agreement, bytes.size(), {{"host", square}},
        [&](std::size_t, const Bytes& result) { output->write(result.data(), result.size()); });
  if (!output) return;
  output->commit();
  std::printf("written by %d\n", ranks().count);
}

int dispatch(int argc, char** argv) {
  std::string input, output, device;
  CLI::App app;
  app.require_subcommand(1);
  CLI::App& write = *app.add_subcommand("write");
  write.add_option("input", input);
  write.add_option("-o,--output", output);
  write.add_option("--device", device);
  write.callback([&] { write_squares(input, output); });
  app.add_subcommand("info")->callback([] {
    if (leads()) std::puts("info");
  });
  agree_on_commands(app, {{"write", {"input"}}});
  CLI11_PARSE(app, argc, argv);
  return 0;
}

}  // namespace
}  // namespace kernwerk::tools

int main(int argc, char** argv) {
  return kernwerk::tools::run_rank("squares", [&] { return kernwerk::tools::dispatch(argc, argv); });
}
