#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace mlpfleet::support {

/// A library that is loaded at run time, and stays. Failures throw `std::runtime_error`.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& file)
      : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }

  static bool is_installed(const char* file) {
    return dlopen(file, RTLD_LAZY | RTLD_LOCAL) != nullptr;
  }

  /// Null unless the library is loaded already, and has the function.
  template <class Function>
  static Function* find_if_loaded(const char* file, const char* name) {
    void* const handle = dlopen(file, RTLD_NOW | RTLD_NOLOAD);
    return reinterpret_cast<Function*>(handle == nullptr ? nullptr : dlsym(handle, name));
  }

  template <class Function>
  Function* find(const char* name) const {
    void* const symbol = dlsym(handle_, name);
    if (symbol == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  void* handle_;
};

}  // namespace mlpfleet::support
