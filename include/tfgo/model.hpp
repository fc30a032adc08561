// Runs a model from C++17. This header is all there is: link the library as a C program does.
//
//   tfgo::Model model(path);
//   auto outputs = model.run({{"x", tfgo::Tensor({2, 1}, std::vector<float>{1, 2})}});
//   float y = outputs.at("y").data<float>()[0];
//
// Every failure is a tfgo::Error. tfgo/model.h says how inputs are fitted and what is saved.
#ifndef TFGO_MODEL_HPP_
#define TFGO_MODEL_HPP_

#include <algorithm>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tensorflow/c/tf_tstring.h"
#include "tfgo/model.h"

namespace tfgo {

class Error : public std::runtime_error {
 public:
  Error(TF_Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  TF_Code code() const noexcept { return code_; }

 private:
  TF_Code code_;
};

using Shape = std::vector<int64_t>;

// The dtype whose elements are T.
template <typename T>
constexpr TF_DataType dtype_of() {
  constexpr bool is_signed = std::is_signed_v<T>;
  if constexpr (std::is_same_v<T, float>) return TF_FLOAT;
  else if constexpr (std::is_same_v<T, double>) return TF_DOUBLE;
  else if constexpr (std::is_same_v<T, bool>) return TF_BOOL;
  else if constexpr (std::is_same_v<T, std::complex<float>>) return TF_COMPLEX64;
  else if constexpr (std::is_same_v<T, std::complex<double>>) return TF_COMPLEX128;
  else if constexpr (std::is_integral_v<T> && sizeof(T) == 1) return is_signed ? TF_INT8 : TF_UINT8;
  else if constexpr (std::is_integral_v<T> && sizeof(T) == 2) return is_signed ? TF_INT16 : TF_UINT16;
  else if constexpr (std::is_integral_v<T> && sizeof(T) == 4) return is_signed ? TF_INT32 : TF_UINT32;
  else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) return is_signed ? TF_INT64 : TF_UINT64;
  else static_assert(sizeof(T) == 0, "no dtype has these elements; read strings with Tensor::strings");
}

namespace detail {

// Calls a C function whose last parameter is a status, and throws its error.
template <typename Function, typename... Arguments>
auto call(Function function, Arguments... arguments) {
  struct Status {
    TF_Status* status = TF_NewStatus();
    ~Status() { TF_DeleteStatus(status); }
    void check() const {
      if (TF_GetCode(status) == TF_OK) return;
      std::string message = TF_Message(status);
      if (message.rfind("TF_", 0) == 0) message.erase(0, message.find(' ') + 1);  // The name of the C function.
      throw Error(TF_GetCode(status), message);
    }
  } outcome;
  if constexpr (std::is_void_v<decltype(function(arguments..., outcome.status))>) {
    function(arguments..., outcome.status);
    outcome.check();
  } else {
    auto result = function(arguments..., outcome.status);
    outcome.check();
    return result;
  }
}

// C would read a text only as far as its first NUL.
inline const char* c_text(const std::string& text) {
  if (text.find('\0') != text.npos) throw Error(TF_INVALID_ARGUMENT, "a name or path must not hold a NUL character");
  return text.c_str();
}

}  // namespace detail

// An array in row-major order. Copies of a Tensor share its elements, which last as long as any of them does.
class Tensor {
 public:
  // Copies the values, which must fill the shape. They are numbers, bools or std::strings.
  template <typename T>
  Tensor(const Shape& shape, const std::vector<T>& values) : Tensor(shape, values.begin(), values.size()) {}

  // The same for `count` values at a pointer or an iterator.
  template <typename Iterator>
  Tensor(const Shape& shape, Iterator values, size_t count) {
    using T = typename std::iterator_traits<Iterator>::value_type;
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      allocate(TF_STRING, shape, count, sizeof(TF_TString));
      auto* strings = static_cast<TF_TString*>(TF_TensorData(get()));
      for (size_t i = 0; i < count; i++, ++values) {
        std::string_view text = *values;
        TF_StringCopy(strings + i, text.data(), text.size());
      }
    } else {
      allocate(dtype_of<T>(), shape, count, sizeof(T));
      std::copy_n(values, count, static_cast<T*>(TF_TensorData(get())));
    }
  }

  // One string, such as the bytes of a file.
  explicit Tensor(std::string_view text) : Tensor({}, &text, 1) {}

  // Takes over a tensor of the C interface.
  explicit Tensor(TF_Tensor* tensor) : Tensor(tensor, TF_TensorType(tensor)) {}

  TF_DataType dtype() const { return dtype_; }
  size_t size() const { return static_cast<size_t>(TF_TensorElementCount(checked())); }

  Shape shape() const {
    Shape sizes(static_cast<size_t>(TF_NumDims(checked())));
    for (size_t i = 0; i < sizes.size(); i++) sizes[i] = TF_Dim(get(), static_cast<int>(i));
    return sizes;
  }

  // The elements in place. T must be their type.
  template <typename T>
  T* data() {
    return static_cast<T*>(elements(dtype_of<T>()));
  }

  template <typename T>
  const T* data() const {
    return static_cast<const T*>(elements(dtype_of<T>()));
  }

  // A copy of the elements of a TF_STRING tensor.
  std::vector<std::string> strings() const {
    auto* texts = static_cast<const TF_TString*>(elements(TF_STRING));
    std::vector<std::string> copies(size());
    for (size_t i = 0; i < copies.size(); i++) {
      copies[i].assign(TF_StringGetDataPointer(texts + i), TF_StringGetSize(texts + i));
    }
    return copies;
  }

  // The tensor for the C interface. It stays this object's.
  TF_Tensor* get() const { return tensor_.get(); }

 private:
  friend class Model;

  Tensor(TF_Tensor* tensor, TF_DataType dtype) : tensor_(tensor, TF_DeleteTensor), dtype_(dtype) {}

  void allocate(TF_DataType dtype, const Shape& shape, size_t count, size_t element_size) {
    double places = 1;  // An integer could overflow.
    for (int64_t size : shape) places *= static_cast<double>(size);
    bool negative = std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; });
    if (negative || places != static_cast<double>(count)) {
      std::string sizes;
      for (int64_t size : shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
      throw Error(TF_INVALID_ARGUMENT, std::to_string(count) + " values do not fill the shape [" + sizes + "]");
    }
    TF_Tensor* tensor = TF_AllocateTensor(dtype, shape.data(), static_cast<int>(shape.size()), count * element_size);
    if (!tensor) throw Error(TF_RESOURCE_EXHAUSTED, "cannot allocate a tensor of " + std::to_string(count) + " values");
    *this = Tensor(tensor, dtype);
  }

  TF_Tensor* checked() const {
    if (!tensor_) throw Error(TF_FAILED_PRECONDITION, "the tensor is null, or has been moved from");
    return get();
  }

  void* elements(TF_DataType wanted) const {
    if (wanted == dtype_) return TF_TensorData(checked());
    throw Error(TF_INVALID_ARGUMENT, std::string("the tensor holds ") + TF_DataTypeName(dtype_) + ", and is read as " +
                                         TF_DataTypeName(wanted));
  }

  std::shared_ptr<TF_Tensor> tensor_;
  TF_DataType dtype_;
};

using Tensors = std::map<std::string, Tensor>;

// An input, an output or a variable.
struct Spec {
  std::string name;
  TF_DataType dtype;
  // Empty if any shape will do. A size that may vary is -1.
  std::optional<Shape> shape;
  // Whether this is an input that may be left out.
  bool optional;
};

// How to load a model. TF_ModelOptions gives the defaults.
struct Options {
  std::optional<std::vector<std::string>> tags;
  int threads = 0;
  std::string precision;
};

// A loaded model, which can be moved but not copied. Any number of threads may use one at once. Wherever a signature
// is named, "" means "serving_default", or the only one.
class Model {
 public:
  // Loads the folder of a SavedModel, or the file of a frozen GraphDef.
  explicit Model(const std::filesystem::path& path, const Options& options = {}) {
    std::vector<const char*> tags;
    TF_ModelOptions plain{};
    if (options.tags) {
      for (const std::string& tag : *options.tags) tags.push_back(detail::c_text(tag));
      plain.num_tags = static_cast<int>(tags.size());
      tags.push_back(nullptr);  // So that an empty list has an address too.
      plain.tags = tags.data();
    }
    plain.threads = options.threads;
    plain.precision = options.precision.empty() ? nullptr : detail::c_text(options.precision);
    model_.reset(detail::call(TF_LoadModel, detail::c_text(path.native()), &plain));
    for (const std::string& signature : signatures()) requests_[signature] = request(signature);
    if (requests_.size() == 1 || requests_.count("serving_default")) requests_[""] = request("");
  }

  std::vector<std::string> signatures() const {
    int count = 0;
    const char* const* names = detail::call(TF_ModelSignatures, get(), &count);
    return {names, names + count};
  }

  std::vector<Spec> inputs(const std::string& signature = "") const {
    return specs(TF_ModelInputs, detail::c_text(signature));
  }

  std::vector<Spec> outputs(const std::string& signature = "") const {
    return specs(TF_ModelOutputs, detail::c_text(signature));
  }

  std::vector<Spec> variables() const { return specs(TF_ModelVariables); }

  // Runs a signature, and returns all its outputs.
  Tensors run(const Tensors& inputs, const std::string& signature = "") const {
    std::vector<TF_ModelInput> given;
    given.reserve(inputs.size());
    for (const auto& [name, tensor] : inputs) {
      given.emplace_back().name = detail::c_text(name);
      given.back().tensor = tensor.checked();
    }
    auto known = requests_.find(signature);
    std::vector<TF_ModelOutput> wanted = known == requests_.end() ? request(signature) : known->second;
    detail::call(TF_ModelRun, get(), signature.c_str(), given.data(), static_cast<int>(given.size()), wanted.data(),
                 static_cast<int>(wanted.size()));
    Tensors results;
    try {
      for (TF_ModelOutput& output : wanted) {
        results.emplace_hint(results.end(), output.name, Tensor(std::exchange(output.tensor, nullptr), output.dtype));
      }
    } catch (...) {
      for (TF_ModelOutput& output : wanted) TF_DeleteTensor(output.tensor);
      throw;
    }
    return results;
  }

  // Returns a copy of the present value of a variable.
  Tensor variable(const std::string& name) const {
    return Tensor(detail::call(TF_ModelReadVariable, get(), detail::c_text(name)));
  }

  // Writes a SavedModel with the present variables and the assets, whole or not at all.
  void save(const std::filesystem::path& folder) const {
    detail::call(TF_ModelSave, get(), detail::c_text(folder.native()));
  }

  // The model for the C interface, which can also cancel a run and fill your own buffers. It stays this object's.
  TF_Model* get() const { return model_.get(); }

 private:
  template <typename List, typename... Arguments>
  std::vector<Spec> specs(List list, Arguments... arguments) const {
    int count = 0;
    const TF_ModelSpec* first = detail::call(list, get(), arguments..., &count);
    std::vector<Spec> copies;
    for (const TF_ModelSpec* spec = first; spec != first + count; spec++) {
      copies.push_back({spec->name, spec->dtype, std::nullopt, spec->optional});
      if (spec->num_dims >= 0) copies.back().shape.emplace(spec->dims, spec->dims + spec->num_dims);
    }
    return copies;
  }

  // Asks for each output of a signature as a tensor.
  std::vector<TF_ModelOutput> request(const std::string& signature) const {
    int count = 0;
    const TF_ModelSpec* listed = detail::call(TF_ModelOutputs, get(), detail::c_text(signature), &count);
    std::vector<TF_ModelOutput> wanted;
    for (int i = 0; i < count; i++) wanted.emplace_back().name = listed[i].name;
    return wanted;
  }

  std::unique_ptr<TF_Model, void (*)(TF_Model*)> model_{nullptr, TF_DeleteModel};
  std::map<std::string, std::vector<TF_ModelOutput>> requests_;
};

}  // namespace tfgo

#endif
