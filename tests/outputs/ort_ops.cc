// A library of one op for ONNX Runtime, test:Triple.
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

struct Kernel {
  void Compute(OrtKernelContext* raw) {
    Ort::KernelContext context(raw);
    const auto input = context.GetInput(0);
    const auto about = input.GetTensorTypeAndShapeInfo();
    float* output = context.GetOutput(0, about.GetShape()).GetTensorMutableData<float>();
    for (size_t i = 0; i < about.GetElementCount(); ++i) {
      output[i] = 3 * input.GetTensorData<float>()[i];
    }
  }
};

struct Triple : Ort::CustomOpBase<Triple, Kernel> {
  void* CreateKernel(const OrtApi&, const OrtKernelInfo*) const { return new Kernel; }
  const char* GetName() const { return "Triple"; }
  size_t GetInputTypeCount() const { return 1; }
  size_t GetOutputTypeCount() const { return 1; }
  auto GetInputType(size_t) const { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
  auto GetOutputType(size_t) const { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
};

extern "C" __attribute__((visibility("default"))) OrtStatus* RegisterCustomOps(
    OrtSessionOptions* options, const OrtApiBase* base) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  static const Triple triple;
  Ort::CustomOpDomain domain("test");
  domain.Add(&triple);
  return Ort::GetApi().AddCustomOpDomain(options, domain.release());
}
