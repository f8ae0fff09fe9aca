// Paddle's C API on top of the C++ symbols of a wheel, since no package holds the C library.
// Like that library it catches nothing: an exception from Paddle ends a C program.
#include <algorithm>
#include <cstring>

#include "paddle_inference_api.h"
#include "pd_inference_api.h"

struct PD_Config : paddle_infer::Config {};
struct PD_Predictor {
  std::shared_ptr<paddle_infer::Predictor> real;
};
struct PD_Tensor {
  std::unique_ptr<paddle_infer::Tensor> real;
};

namespace {

using Precision = paddle_infer::PrecisionType;

char* Copy(const std::string& text) {
  return static_cast<char*>(std::memcpy(new char[text.size() + 1], text.c_str(), text.size() + 1));
}

PD_OneDimArrayCstr* Copy(const std::vector<std::string>& texts) {
  auto* array = new PD_OneDimArrayCstr{texts.size(), new char*[texts.size()]};
  for (size_t i = 0; i < texts.size(); ++i) array->data[i] = Copy(texts[i]);
  return array;
}

}  // namespace

const char* PD_GetVersion() {
  static const std::string version = paddle_infer::GetVersion();
  return version.c_str();
}
void PD_CstrDestroy(PD_Cstr* text) {
  delete[] text->data;
  delete text;
}
void PD_OneDimArrayCstrDestroy(PD_OneDimArrayCstr* array) {
  for (size_t i = 0; i < array->size; ++i) delete[] array->data[i];
  delete[] array->data;
  delete array;
}
void PD_OneDimArrayInt32Destroy(PD_OneDimArrayInt32* array) {
  delete[] array->data;
  delete array;
}

PD_Config* PD_ConfigCreate() { return new PD_Config; }
void PD_ConfigDestroy(PD_Config* c) { delete c; }
void PD_ConfigSetModel(PD_Config* c, const char* a, const char* b) { c->SetModel(a, b); }
void PD_ConfigSetModelDir(PD_Config* c, const char* folder) { c->SetModel(folder); }
void PD_ConfigSetProgFile(PD_Config* c, const char* file) { c->SetProgFile(file); }
void PD_ConfigSetParamsFile(PD_Config* c, const char* file) { c->SetParamsFile(file); }
void PD_ConfigSetModelBuffer(PD_Config* c, const char* a, size_t m, const char* b, size_t n) {
  c->SetModelBuffer(a, m, b, n);
}
void PD_ConfigSetOptimCacheDir(PD_Config* c, const char* folder) { c->SetOptimCacheDir(folder); }
void PD_ConfigDisableFCPadding(PD_Config* c) { c->DisableFCPadding(); }
void PD_ConfigEnableUseGpu(PD_Config* c, uint64_t pool, int32_t id, PD_PrecisionType precision) {
  c->EnableUseGpu(pool, id, Precision(precision));
}
void PD_ConfigDisableGpu(PD_Config* c) { c->DisableGpu(); }
PD_Bool PD_ConfigUseGpu(PD_Config* c) { return c->use_gpu(); }
void PD_ConfigEnableCudnn(PD_Config* c) { c->EnableCUDNN(); }
void PD_ConfigEnableGpuMultiStream(PD_Config* c) { c->EnableGpuMultiStream(); }
void PD_ConfigEnableXpu(PD_Config* c, int32_t l3_size, PD_Bool locked, PD_Bool tune,
                        const char* file, const char* precision, PD_Bool seqlen, PD_Bool streams) {
  c->EnableXpu(l3_size, locked, tune, file, precision, seqlen, streams);
}
#if PADDLE_SERIES >= 30
void PD_ConfigEnableCustomDevice(PD_Config* c, char* type, int32_t id, PD_PrecisionType precision) {
  c->EnableCustomDevice(type, id, Precision(precision));
}
#else
void PD_ConfigEnableCustomDevice(PD_Config* c, char* type, int32_t id) {
  c->EnableCustomDevice(type, id);
}
#endif
void PD_ConfigEnableONNXRuntime(PD_Config* c) { c->EnableONNXRuntime(); }
PD_Bool PD_ConfigONNXRuntimeEnabled(PD_Config* c) { return c->use_onnxruntime(); }
void PD_ConfigEnableORTOptimization(PD_Config* c) { c->EnableORTOptimization(); }
void PD_ConfigEnableTensorRtEngine(PD_Config* c, int64_t workspace, int32_t batch, int32_t subgraph,
                                   PD_PrecisionType precision, PD_Bool keep, PD_Bool calibrate) {
  c->EnableTensorRtEngine(workspace, batch, subgraph, Precision(precision), keep, calibrate);
}
void PD_ConfigSetTrtDynamicShapeInfo(PD_Config* c, size_t count, const char** names, size_t* ranks,
                                     int32_t** min, int32_t** max, int32_t** opt, PD_Bool no_fp16) {
  const auto by_name = [&](int32_t** shapes) {
    PD_Config::ShapeMap map;
    for (size_t i = 0; i < count; ++i) map[names[i]].assign(shapes[i], shapes[i] + ranks[i]);
    return map;
  };
  c->SetTRTDynamicShapeInfo(by_name(min), by_name(max), by_name(opt), no_fp16);
}
void PD_ConfigEnableTunedTensorRtDynamicShape(PD_Config* c, const char* file, PD_Bool rebuild) {
  c->EnableTunedTensorRtDynamicShape(file, rebuild);
}
void PD_ConfigCollectShapeRangeInfo(PD_Config* c, const char* file) {
  c->CollectShapeRangeInfo(file);
}
void PD_ConfigDisableTensorRtOPs(PD_Config* c, size_t n, const char** ops) {
  c->Exp_DisableTensorRtOPs({ops, ops + n});
}
void PD_ConfigEnableVarseqlen(PD_Config* c) { c->EnableVarseqlen(); }
void PD_ConfigEnableTensorRtDla(PD_Config* c, int32_t core) { c->EnableTensorRtDLA(core); }

#if PADDLE_SERIES >= 31
void PD_ConfigEnableMKLDNN(PD_Config* c) { c->EnableONEDNN(); }
void PD_ConfigSetMkldnnCacheCapacity(PD_Config* c, int32_t n) { c->SetOnednnCacheCapacity(n); }
void PD_ConfigSetMkldnnOp(PD_Config* c, size_t n, const char** ops) {
  c->SetONEDNNOp({ops, ops + n});
}
#else
void PD_ConfigEnableMKLDNN(PD_Config* c) { c->EnableMKLDNN(); }
void PD_ConfigSetMkldnnCacheCapacity(PD_Config* c, int32_t n) { c->SetMkldnnCacheCapacity(n); }
void PD_ConfigSetMkldnnOp(PD_Config* c, size_t n, const char** ops) {
  c->SetMKLDNNOp({ops, ops + n});
}
#endif
#if PADDLE_SERIES >= 32
PD_Bool PD_ConfigMkldnnEnabled(PD_Config* c) { return c->onednn_enabled(); }
void PD_ConfigEnableNewExecutor(PD_Config* c, PD_Bool on) { c->EnableNewExecutor(on); }
void PD_ConfigEnableNewIR(PD_Config* c, PD_Bool on) { c->EnableNewIR(on); }
void PD_ConfigUseOptimizedModel(PD_Config* c, PD_Bool on) { c->UseOptimizedModel(on); }
#else
PD_Bool PD_ConfigMkldnnEnabled(PD_Config* c) { return c->mkldnn_enabled(); }
#endif
#if PADDLE_SERIES < 30
void PD_ConfigEnableLiteEngine(PD_Config* c, PD_PrecisionType precision, PD_Bool zero_copy,
                               size_t m, const char** passes, size_t n, const char** ops) {
  c->EnableLiteEngine(Precision(precision), zero_copy, {passes, passes + m}, {ops, ops + n});
}
#endif

void PD_ConfigEnableMkldnnBfloat16(PD_Config* c) { c->EnableMkldnnBfloat16(); }
void PD_ConfigSetBfloat16Op(PD_Config* c, size_t n, const char** ops) {
  c->SetBfloat16Op({ops, ops + n});
}
void PD_ConfigEnableMkldnnInt8(PD_Config* c) { c->EnableMkldnnInt8(); }
void PD_ConfigSetCpuMathLibraryNumThreads(PD_Config* c, int32_t threads) {
  c->SetCpuMathLibraryNumThreads(threads);
}
void PD_ConfigSwitchIrOptim(PD_Config* c, PD_Bool on) { c->SwitchIrOptim(on); }
void PD_ConfigSwitchIrDebug(PD_Config* c, PD_Bool on) { c->SwitchIrDebug(on); }
void PD_ConfigEnableMemoryOptim(PD_Config* c, PD_Bool on) { c->EnableMemoryOptim(on); }
void PD_ConfigEnableProfile(PD_Config* c) { c->EnableProfile(); }
void PD_ConfigDisableGlogInfo(PD_Config* c) { c->DisableGlogInfo(); }
void PD_ConfigDeletePass(PD_Config* c, const char* pass) { c->pass_builder()->DeletePass(pass); }
void PD_ConfigInsertPass(PD_Config* c, size_t index, const char* pass) {
  c->pass_builder()->InsertPass(index, pass);
}
void PD_ConfigAppendPass(PD_Config* c, const char* pass) { c->pass_builder()->AppendPass(pass); }
PD_OneDimArrayCstr* PD_ConfigAllPasses(PD_Config* c) {
  return Copy(c->pass_builder()->AllPasses());
}
PD_Cstr* PD_ConfigSummary(PD_Config* c) {
  const std::string summary = c->Summary();
  return new PD_Cstr{summary.size() + 1, Copy(summary)};
}

PD_Predictor* PD_PredictorCreate(PD_Config* c) {
  return new PD_Predictor{paddle_infer::CreatePredictor(*c)};
}
PD_Predictor* PD_PredictorClone(PD_Predictor* p) { return new PD_Predictor{p->real->Clone()}; }
void PD_PredictorDestroy(PD_Predictor* p) { delete p; }
PD_OneDimArrayCstr* PD_PredictorGetOutputNames(PD_Predictor* p) {
  return Copy(p->real->GetOutputNames());
}
PD_Tensor* PD_PredictorGetInputHandle(PD_Predictor* p, const char* name) {
  return new PD_Tensor{p->real->GetInputHandle(name)};
}
PD_Tensor* PD_PredictorGetOutputHandle(PD_Predictor* p, const char* name) {
  return new PD_Tensor{p->real->GetOutputHandle(name)};
}
PD_Bool PD_PredictorRun(PD_Predictor* p) { return p->real->Run(); }
void PD_TensorDestroy(PD_Tensor* t) { delete t; }
void PD_TensorReshape(PD_Tensor* t, size_t rank, int32_t* shape) {
  t->real->Reshape({shape, shape + rank});
}
PD_OneDimArrayInt32* PD_TensorGetShape(PD_Tensor* t) {
  const std::vector<int> shape = t->real->shape();
  auto* array = new PD_OneDimArrayInt32{shape.size(), new int32_t[shape.size()]};
  std::copy(shape.begin(), shape.end(), array->data);
  return array;
}
void PD_TensorCopyFromCpuFloat(PD_Tensor* t, const float* data) { t->real->CopyFromCpu(data); }
void PD_TensorCopyFromCpuInt64(PD_Tensor* t, const int64_t* data) { t->real->CopyFromCpu(data); }
void PD_TensorCopyFromCpuInt32(PD_Tensor* t, const int32_t* data) { t->real->CopyFromCpu(data); }
void PD_TensorCopyFromCpuInt8(PD_Tensor* t, const int8_t* data) { t->real->CopyFromCpu(data); }
void PD_TensorCopyFromCpuUint8(PD_Tensor* t, const uint8_t* data) { t->real->CopyFromCpu(data); }
void PD_TensorCopyToCpuFloat(PD_Tensor* t, float* data) { t->real->CopyToCpu(data); }
