// A plug-in for Paddle, on phi/backends/device_ext.h of the wheels 2.6.2 to 3.3.1: two devices named
// "fake", with memory and no kernels. Tensors are copied to and fro, and each op runs on the CPU.
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "paddle/phi/backends/device_ext.h"

namespace {

constexpr size_t kDevices = 2;
thread_local int current = 0;

C_Status Allocate(C_Device, void** at, size_t size) {
  *at = std::malloc(size);
  return *at ? C_SUCCESS : C_FAILED;
}

C_Status Free(C_Device, void* at, size_t) {
  std::free(at);
  return C_SUCCESS;
}

C_Status Copy(C_Device, void* to, const void* from, size_t size) {
  std::memcpy(to, from, size);
  return C_SUCCESS;
}

}  // namespace

void InitPlugin(CustomRuntimeParams* params) {
  PADDLE_CUSTOM_RUNTIME_CHECK_VERSION(params);
  params->device_type = const_cast<char*>("fake");
  params->sub_device_type = const_cast<char*>("v1");
  C_DeviceInterface& calls = *params->interface;
  std::memset(&calls, 0, sizeof calls);
  calls.size = sizeof calls;

  calls.get_device_count = [](size_t* count) { return *count = kDevices, C_SUCCESS; };
  calls.get_device_list = [](size_t* ids) {
    for (size_t id = 0; id < kDevices; ++id) ids[id] = id;
    return C_SUCCESS;
  };
  calls.set_device = [](C_Device device) { return current = device->id, C_SUCCESS; };
  calls.get_device = [](C_Device device) { return device->id = current, C_SUCCESS; };

  calls.device_memory_allocate = calls.host_memory_allocate = Allocate;
  calls.device_memory_deallocate = calls.host_memory_deallocate = Free;
  calls.memory_copy_h2d = calls.memory_copy_d2h = calls.memory_copy_d2d = Copy;
  calls.device_min_chunk_size = [](C_Device, size_t* size) { return *size = 512, C_SUCCESS; };
  calls.device_memory_stats = [](C_Device, size_t* total, size_t* left) {
    return *total = *left = size_t{1} << 30, C_SUCCESS;
  };

  // Every call has ended when it returns, so streams and events have nothing to do.
  const auto done = [](auto...) { return C_SUCCESS; };
  calls.create_stream = [](C_Device, C_Stream* stream) { return *stream = nullptr, C_SUCCESS; };
  calls.destroy_stream = calls.synchronize_stream = done;
  calls.destroy_event = calls.synchronize_event = done;
  calls.record_event = calls.stream_wait_event = done;
  calls.create_event = done;
  calls.synchronize_device = done;
}
