/* Stands in for NVIDIA's driver: two GPUs, whose name and generation the environment gives. */
#include <stdio.h>
#include <stdlib.h>

int cuInit(unsigned flags) { return (int)flags; }

int cuDeviceGet(int* device, int index) {
  *device = index;
  return index < 2 ? 0 : 101;
}

int cuDeviceGetName(char* name, int size, int device) {
  (void)device;
  snprintf(name, (size_t)size, "%s", getenv("GPU_NAME") ? getenv("GPU_NAME") : "T4");
  return 0;
}

int cuDeviceComputeCapability(int* major, int* minor, int device) {
  const int capability = getenv("GPU_CAPABILITY") ? atoi(getenv("GPU_CAPABILITY")) : 75;
  (void)device;
  *major = capability / 10;
  *minor = capability % 10;
  return 0;
}
