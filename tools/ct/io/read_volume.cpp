#include <algorithm>

#include "readers.hpp"
#include "stream.hpp"

namespace kernwerk::ct {
namespace {

bool is_metaimage(std::string_view beginning) {
  const std::string_view line = beginning.substr(0, beginning.find('\n'));
  return line.find('=') != std::string_view::npos && line.find('\0') == std::string_view::npos &&
         beginning.find("NDims") != std::string_view::npos;
}

Volume read_any(const std::filesystem::path& path, const ReadOptions& options) {
  std::error_code ignored;
  if (is_directory(path, ignored)) return read_dicom(path, options);
  if (is_other(path, ignored)) refuse("it is neither a file nor a folder");
  const std::string beginning = Stream{path}.read_up_to(4096);
  if (is_dicom(beginning)) return read_dicom(path, options);
  if (options.series > 1) refuse("only DICOM has several series");
  if (beginning.starts_with("NRRD")) return read_nrrd(path, options);
  if (is_metaimage(beginning)) return read_metaimage(path, options);
  return read_nifti(path, options);
}

}  // namespace

Volume read_volume(const std::filesystem::path& path, const ReadOptions& options) {
  try {
    return read_any(path, options);
  } catch (const Error& error) {
    throw Error{error.kind() == ErrorKind::not_found ? ErrorKind::not_found : ErrorKind::io,
                "cannot read " + path.string() + ": " + error.what()};
  } catch (const std::filesystem::filesystem_error& error) {
    refuse("cannot read " + (error.path1().empty() ? path : error.path1()).string() + ": " +
           error.code().message());
  }
}

}  // namespace kernwerk::ct
