// Teem interprets the header. Raw and gzip data, which is nearly all, is read here, without a second copy and
// up to its checksum.

#include <teem/nrrd.h>

#include <bit>
#include <cmath>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "voxels.hpp"

namespace kernwerk::ct {
namespace {

struct Loaded {
  Loaded(const std::filesystem::path& path, bool header_only) {
    // Teem keeps its messages in one list.
    static std::mutex mutex;
    const std::lock_guard lock{mutex};
    nrrdStateVerboseIO = 0;
    state->skipData = state->keepNrrdDataFileOpen = header_only;
    // "-" would be the standard input.
    if (nrrdLoad(nrrd.get(), std::filesystem::absolute(path).c_str(), state.get()) == 0) {
      if (header_only && state->dataFile) data.emplace(std::exchange(state->dataFile, nullptr));
      return;
    }
    const std::unique_ptr<char, void (*)(void*)> messages{biffGetDone(NRRD), std::free};
    // The last line has the cause, after the names of a library and a function.
    std::string cause = messages.get();
    cause.erase(cause.find_last_not_of('\n') + 1);
    cause.erase(0, cause.rfind('\n') + 1);
    refuse("it is damaged or cut short:" + cause.substr(cause.find(':') + 1, 200));
  }

  std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)> nrrd{nrrdNew(), nrrdNuke};
  std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)> state{nrrdIoStateNew(), nrrdIoStateNix};
  std::optional<Stream> data;  ///< Unless there are several files.
};

double millimetres_in(const char* unit) { return millimetres_per(unit ? unit : ""); }

Grid grid_of(const Nrrd& nrrd, const ReadOptions& options) {
  const int space = nrrd.space;
  const bool to_right =
      space == nrrdSpaceRightAnteriorSuperior || space == nrrdSpaceRightAnteriorSuperiorTime;
  const bool to_front =
      to_right || space == nrrdSpaceLeftAnteriorSuperior || space == nrrdSpaceLeftAnteriorSuperiorTime;
  if (!to_front && space != nrrdSpaceLeftPosteriorSuperior && space != nrrdSpaceLeftPosteriorSuperiorTime) {
    tell(options, no_orientation);
  }
  const bool has_space = nrrd.spaceDim >= 3;
  Grid grid;
  std::size_t axes = 0;
  for (const NrrdAxisInfo& axis : std::span{nrrd.axis, nrrd.dim}) {
    const bool spatial = has_space ? std::isfinite(axis.spaceDirection[0])
                                   : axis.kind == nrrdKindUnknown || nrrdKindIsDomain(axis.kind);
    if (!spatial || axes == 3) {
      if (axis.size > 1) refuse("it holds several volumes, or an axis has no direction");
      continue;
    }
    if (has_space) {
      std::copy_n(axis.spaceDirection, 3, grid.steps[axes].begin());
    } else if (std::isfinite(axis.spacing)) {
      grid.steps[axes][axes] = axis.spacing * millimetres_in(axis.units);
    } else if (axes == 0) {
      tell(options, no_spacing);
    }
    grid.size[axes++] = axis.size;
  }
  if (axes < 3) refuse("it does not have three axes in space");
  if (!has_space) return grid;
  if (std::isfinite(nrrd.spaceOrigin[0])) std::copy_n(nrrd.spaceOrigin, 3, grid.origin.begin());
  rescale(grid,
          {millimetres_in(nrrd.spaceUnits[0]) * (to_right ? -1 : 1),
           millimetres_in(nrrd.spaceUnits[1]) * (to_front ? -1 : 1), millimetres_in(nrrd.spaceUnits[2])});
  return grid;
}

}  // namespace

Reading read_nrrd(const std::filesystem::path& path, const ReadOptions& options) {
  Loaded header{path, true};
  const int type = header.nrrd->type;
  if (type == nrrdTypeBlock) refuse("its voxels are not numbers");
  const Grid grid = grid_of(*header.nrrd, options);
  grid.check();
  const NrrdIoState& state = *header.state;
  Encoding encoding{!nrrdTypeIsIntegral[type]  ? Encoding::real
                    : nrrdTypeIsUnsigned[type] ? Encoding::unsigned_integer
                                               : Encoding::signed_integer,
                    nrrdTypeSize[type], state.endian == airEndianBig};
  const bool gzip = state.encoding == nrrdEncodingGzip && state.byteSkip == 0;
  if (header.data && (gzip || state.encoding == nrrdEncodingRaw)) {
    if (gzip) header.data->decompress();
    return read_voxels(*header.data, grid, encoding, options);
  }
  const Loaded whole{path, false};
  Reading reading{{grid}};
  encoding.big_endian = std::endian::native == std::endian::big;
  decode(encoding, options, whole.nrrd->data, grid.voxel_count(), reading);
  return reading;
}

}  // namespace kernwerk::ct
