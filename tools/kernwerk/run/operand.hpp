#pragma once

#include <optional>
#include <string>

#include <kernwerk/queue.hpp>

#include "lang/signature.hpp"
#include "run/array.hpp"

namespace kernwerk::command {

/// One argument of `kernwerk run`, on its way from the command line to the device and back to a file.
class Operand {
 public:
  /// Reads the file, if the word names one.
  Operand(lang::Parameter parameter, const std::string& word);

  bool is_input() const { return role_ == Role::input || role_ == Role::in_out; }
  bool is_output() const { return role_ == Role::output || role_ == Role::in_out; }
  bool is_image() const { return parameter_.kind == lang::ParameterKind::image; }
  bool is_buffer() const { return (is_input() || is_output()) && !is_image(); }
  const std::string& path() const { return path_; }
  const HostArray& array() const { return array_; }

  /// An array's shape, counted in the parameter's vectors or in pixels.
  const Shape& elements() const { return elements_; }

  /// Settles what the word left open, from the first input if there is one, and checks that an output can be
  /// saved.
  void complete(const Operand* first_input, const Shape& range);

  const Argument& upload(const Queue& queue);
  void download(const Queue& queue);
  /// Frees a buffer's memory on the device.
  void release() {
    region_ = {};
    argument_ = {};
  }
  /// A buffer's memory on the device, once it is uploaded.
  const detail::Region& region() const { return region_; }
  /// A buffer's elements where they lie, for a device group to work on.
  detail::Place on_host();
  void save() const;

 private:
  enum class Role { value, local, sampler, input, output, in_out };

  void parse_value_word(const std::string& word);
  void parse_output(const std::string& text);
  void load_buffer();
  void require_clear_padding() const;
  void load_image();
  void shape_output(const Operand* first_input, const Shape& range);
  std::size_t image_axes() const;
  detail::Place host_place();

  lang::Parameter parameter_;
  Role role_ = Role::input;
  std::string path_;
  std::optional<Shape> given_shape_;
  HostArray array_;
  Shape elements_;
  detail::ElementType element_;  ///< The parameter's, where it has one.
  bool padded_ = false;          ///< The array has three lanes for each four on the device.

  Argument argument_;
  detail::Region region_;
  std::optional<Image> image_;
};

}  // namespace kernwerk::command
