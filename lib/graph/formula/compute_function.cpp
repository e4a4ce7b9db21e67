// Translates a Boost.Compute function object by streaming one call of it into a meta_kernel.
#include <quartet/detail/compute_function.hpp>

#include "graph/formula/function.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

namespace {

namespace compute = boost::compute;

// meta_kernel prints floats with six digits, in the global locale, and keeps captured buffers to itself. It offers no
// hook for any of that, but an explicit instantiation may name private members.
auto& get_body(meta_kernel& kernel);
auto& get_helpers(meta_kernel& kernel);
auto& list_buffers(meta_kernel& kernel);

template <auto Body, auto Helpers, auto Buffers>
struct expose {
  friend auto& get_body(meta_kernel& kernel) { return kernel.*Body; }
  friend auto& get_helpers(meta_kernel& kernel) { return kernel.*Helpers; }
  friend auto& list_buffers(meta_kernel& kernel) { return kernel.*Buffers; }
};

template struct expose<&meta_kernel::m_source, &meta_kernel::m_external_function_source,
                       &meta_kernel::m_stored_buffers>;

std::string get_constant_name(std::size_t index) { return "quartet_constant_" + std::to_string(index) + '_'; }

// Prints a parameter's name in place of each floating constant, so that it keeps every bit and a new value
// compiles nothing.
class constant_collector : public std::num_put<char> {
 public:
  explicit constant_collector(std::vector<double>& constants) : constants_(constants) {}

 protected:
  using std::num_put<char>::do_put;

  iter_type do_put(iter_type out, std::ios_base& /*stream*/, char /*fill*/, double value) const override {
    const std::string name = get_constant_name(constants_.size());
    constants_.push_back(value);
    return std::copy(name.begin(), name.end(), out);
  }

  // The space keeps `x - -3` from becoming `x--3`.
  iter_type do_put(iter_type out, std::ios_base& stream, char fill, long value) const override {
    *out++ = ' ';
    return std::num_put<char>::do_put(out, stream, fill, value);
  }

 private:
  std::vector<double>& constants_;
};

}  // namespace

std::string get_parameter_name(std::size_t index) { return "quartet_argument_" + std::to_string(index); }

function_ptr translate_call(dtype result, std::size_t arity, std::vector<dtype> declared_types,
                            const std::function<void(meta_kernel&)>& write) {
  std::vector<double> constants;
  meta_kernel kernel("");
  std::stringstream& body = get_body(kernel);
  body.imbue(std::locale(std::locale::classic(), new constant_collector(constants)));
  write(kernel);

  function draft;
  draft.result = result;
  draft.declared_types = std::move(declared_types);
  draft.helpers = get_helpers(kernel).str();
  draft.body = "return " + body.str() + ';';
  draft.description = "the function \"" + draft.helpers + body.str() + '"';
  for (std::size_t i = 0; i < arity; ++i) draft.parameters.push_back(get_parameter_name(i));
  for (std::size_t i = 0; i < constants.size(); ++i) {
    // meta_kernel follows a float with its suffix, which becomes part of the name.
    const bool single = draft.body.find(get_constant_name(i) + 'f') != std::string::npos;
    draft.parameters.push_back(get_constant_name(i) + (single ? "f" : ""));
    draft.constants.push_back(single ? scalar(static_cast<float>(constants[i])) : scalar(constants[i]));
  }
  for (const auto& captured : list_buffers(kernel)) {
    draft.parameters.push_back(captured.identifier);
    draft.captures.emplace_back([buffer = compute::buffer(captured.m_mem)](const runtime_ptr& owner) {
      return view(owner, dtype::u8, buffer, std::nullopt, {buffer.get() != nullptr ? buffer.size() : 0}, 0, {});
    });
  }
  return function::finish(std::move(draft));
}

}  // namespace quartet::detail
