// The recursion behind `plan_fft_passes`: what an engine refuses is composed of what it takes.
#pragma once

#include <functional>

#include "fft/library.hpp"
#include "fft/passes.hpp"
#include "graph/node.hpp"

namespace quartet::detail {

/// `input`, padded with zeros to the problem's.
node_ptr pad_input(const fft_problem& problem, const node_ptr& input);

class pass_planner {
 public:
  pass_planner(const runtime_ptr& owner, const device_info& device, const refusal_list& refusals)
      : owner_(owner), device_(device), refusals_(refusals) {}

  /// Only a complex transform of one axis, whose length has only small factors, may have factors or be cropped.
  void add_transform(const fft_problem& problem, fft_engine engine, const node_ptr& input, const fft_output& output);

  fft_pass_list result;

 private:
  using dense_planner = std::function<void(const tensor& input, const tensor& output)>;

  void add_store(const tensor& output, const node_ptr& values) { result.passes.push_back({values, {output}}); }
  tensor add_temporary(dtype type, const dims& shape, const dims& order = {}) const;
  tensor add_table(const fft_table& table);
  fft_engine choose_engine(const fft_problem& problem) const;
  /// Whether the engine takes the problem in one pass.
  bool supports(const fft_problem& problem, fft_engine engine) const;
  void add_single_pass(const fft_problem& problem, fft_engine engine, const node_ptr& input, const fft_output& output);
  /// Copies the input and the output to and from the form that libraries take, where they lack it.
  void add_dense(const fft_problem& problem, const library_traits& traits, const node_ptr& input,
                 const fft_output& output, const dense_planner& add_passes);
  void add_axes(const fft_problem& problem, fft_engine engine, node_ptr input, const tensor& output);

  // In decompositions.cpp. Each takes a problem of one axis.
  void add_real_as_complex(const fft_problem& problem, fft_engine engine, const node_ptr& input, const tensor& output);
  void add_real_as_half(const fft_problem& problem, fft_engine engine, const tensor& input, const tensor& output);
  void add_direct(const fft_problem& problem, fft_engine engine, const tensor& input, const tensor& output);
  void add_four_step(const fft_problem& problem, fft_engine engine, const tensor& input, const tensor& output);
  void add_chirp_z(const fft_problem& problem, fft_engine engine, const tensor& input, const tensor& output);
  void add_joined_chirp_z(const fft_problem& problem, const node_ptr& input, const tensor& output);
  /// The forward transform of the convolution that gives this one.
  fft_problem pad_for_chirp_z(const fft_problem& problem) const;
  /// The chirp and the response, which broadcast to the shape of `padded`.
  std::pair<tensor, tensor> add_chirp_tables(const fft_problem& problem, const fft_problem& padded);

  const runtime_ptr& owner_;
  const device_info& device_;
  const refusal_list& refusals_;
};

}  // namespace quartet::detail
