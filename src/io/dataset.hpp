// A dataset of an input file, and how Shoal reads it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "comm/failure.hpp"
#include "io/file.hpp"
#include "io/hdf5.hpp"

namespace shoal::io {

/// What --complex-pairs or --real says about a last axis of length 2 that has no `__complex__` attribute.
enum class Pairs { unstated, complex, real };

struct ReadOptions {
  Order order = Order::row;  ///< of datasets that do not state their own
  Pairs pairs = Pairs::unstated;
};

/// An HDF5 file opened for reading. Refuses anything else, and says what it is instead.
class InputFile {
 public:
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] hid_t id() const { return handle_; }
  [[nodiscard]] const std::shared_ptr<const File>& bytes() const { return bytes_; }
  [[nodiscard]] bool is_jld2() const { return is_jld2_; }

  /// The paths of all that may hold a user's array, including what `describe` refuses.
  [[nodiscard]] std::vector<std::string> list() const;

 private:
  std::string path_;
  std::shared_ptr<const File> bytes_;
  Handle handle_;
  bool is_jld2_ = false;
};

/// Refuses text, records, scalars and the like, as opposed to an array of numbers that cannot be read.
class NoArray : public Refusal {
 public:
  using Refusal::Refusal;
};

/// Runs `look`. A Failure in it becomes a Refusal of the input `name`.
void blame_input(const std::string& name, const std::function<void()>& look);

/// netCDF's conventions for missing and packed numbers.
struct Decoding {
  std::vector<double> missing;  ///< stored values that are read as NaN
  double scale = 1;
  double offset = 0;

  [[nodiscard]] bool needed() const { return !missing.empty() || scale != 1 || offset != 0; }
};

/// A batch of matrices, or of vectors, which count as matrices of one column.
struct Dataset {
  std::shared_ptr<const InputFile> file;
  std::string path;
  Shape shape;        ///< as h5py shows it, less an axis of complex pairs
  int item_axes = 2;  ///< how many of the last axes make one matrix or vector; the others are the batch
  ElementType type = ElementType::float64;  ///< integers and long double count as float64
  Order order = Order::row;
  bool pair_axis = false;  ///< the file has one more axis, for the real and imaginary parts
  Decoding decoding;

  std::string stored_type;           ///< in words: "big-endian int16"
  std::string storage;               ///< in words: "contiguous", "compressed", "virtual", ...
  std::string order_reason;          ///< what set the order, if not the option
  std::vector<std::string> sources;  ///< the files that hold it, its own first
  std::optional<Index> raw_offset;   ///< where it lies in the last source, if it can be read without HDF5
  Shape chunk;                       ///< the shape of its chunks in the file, if it has any

  [[nodiscard]] Shape batch() const { return {shape.begin(), shape.end() - item_axes}; }
  [[nodiscard]] Index count() const { return element_count(std::span(shape).first(shape.size() - item_axes)); }
  [[nodiscard]] Index item_elements() const { return element_count(std::span(shape).last(item_axes)); }

  /// Of the logical matrix.
  [[nodiscard]] Index rows() const { return item_axes == 2 && order == Order::row ? shape.end()[-2] : shape.back(); }
  [[nodiscard]] Index cols() const { return item_axes == 1 ? 1 : shape.end()[order == Order::row ? -1 : -2]; }

  /// The matrices around `matrix` that share chunks with each other and with no others, as [begin, end).
  [[nodiscard]] std::pair<Index, Index> band(Index matrix) const;

  /// An unmarked real shape (..., 2, 2, 2) is a batch of real matrices or of complex ones.
  [[nodiscard]] bool reads_both_ways() const;

  /// "in.h5:/A"
  [[nodiscard]] std::string name() const { return file->path() + ":" + path; }

  /// One line on how it is read: "7 matrices of 9x9, float64, row order, contiguous".
  [[nodiscard]] std::string summary() const;
};

/// Refuses, with the cause, whatever is not an array of numbers with at least one axis. One axis makes a vector.
Dataset describe(const std::shared_ptr<const InputFile>& file, const std::string& path, const ReadOptions& options);

}  // namespace shoal::io
