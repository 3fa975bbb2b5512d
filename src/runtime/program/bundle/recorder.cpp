#include "runtime/program/bundle/recorder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <mutex>

#include "runtime/program/bundle/format.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"

namespace kernwerk::bundle {
namespace {

/// A slip of the name must not spoil a bundle or a source.
void refuse_other_files(const std::string& path) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing)) return;
  std::string start(32, '\0');
  std::ifstream file{path, std::ios::binary};
  file.read(start.data(), std::ssize(start));
  if (file.gcount() > 0 && !is_kind(FileKind::recording, start))
    fail(ErrorKind::io, "KERNWERK_RECORD names {}, which holds something other than a recording", path);
}

}  // namespace

std::shared_ptr<const Recorder> Recorder::start(const backend::BuildRequest& request,
                                                const backend::Device& device) {
  std::string path = environment("KERNWERK_RECORD");
  if (path.empty()) return nullptr;
  refuse_other_files(path);
  auto recorder = std::make_shared<Recorder>();
  recorder->path_ = std::move(path);
  Entry& entry = recorder->program_ = entry_of(request);
  lang::Source& source = entry.request.source;
  if (is_library(request)) {
    entry.chosen_for = {device.code_target};
  } else {
    // The bundle may be made in another folder.
    source.include_paths.insert(source.include_paths.begin(),
                                std::filesystem::path{source.file_name}.parent_path());
    for (auto& folder : source.include_paths) folder = std::filesystem::current_path() / folder;
  }
  recorder->append(entry);
  source.text.clear();
  return recorder;
}

void Recorder::add_kernel(const std::string& name) const {
  if (program_.request.language != Language::cuda) return;
  Entry entry = program_;
  entry.kernels = {name};
  append(entry);
}

void Recorder::append(const Entry& entry) const {
  static std::mutex mutex;
  static auto& written = *new std::set<std::string>;
  const std::string chunk = encode(FileKind::recording, {entry}), key = path_ + digest(chunk);
  const std::lock_guard lock{mutex};
  if (written.contains(key)) return;
  // In one write, so that several processes can share the file.
  const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  const ssize_t count = file < 0 ? -1 : write(file, chunk.data(), chunk.size());
  const int cause = count < 0 ? errno : ENOSPC;
  if (file >= 0) close(file);
  if (count != std::ssize(chunk)) fail(ErrorKind::io, "cannot record to {}: {}", path_, std::strerror(cause));
  written.insert(key);
}

}  // namespace kernwerk::bundle
