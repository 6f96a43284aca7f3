#pragma once
#include <c10/core/Device.h>

namespace peri {

/// Which of a primitive's two equivalent forms to run.
enum class Form {
  kKernel,    ///< Hand-vectorised, for the CPU.
  kComposed,  ///< LibTorch operations, for any device. Autograd can differentiate it.
};

/// Where a primitive runs, and in which form.
struct Backend {
  c10::Device device = c10::kCPU;
  Form form = device.is_cpu() ? Form::kKernel : Form::kComposed;
};

}  // namespace peri
