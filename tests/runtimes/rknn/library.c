/* Stands in for librknnrt 1.4.0. The calls are those of its rknn_api.h. Rockchip publishes no
 * source, so what it refuses follows the log in rknn-toolkit2's issue 212: a file whose layout is
 * above 1. It holds its version as the text that Rockchip's manual has one look for. */
#include <stdint.h>
#include <stdio.h>

const char version[] = "librknnrt version: 1.4.0 (a10f100eb@2022-09-09T09:07:14)";

int rknn_init(uint64_t* context, void* model, uint32_t size, uint32_t flag, void* extend) {
  unsigned char header[16];
  FILE* file = size || flag || extend ? NULL : fopen(model, "rb");
  if (!file) return -5;
  const int readable = fread(header, 1, 16, file) == 16 && header[8] <= 1;
  fclose(file);
  *context = UINT64_MAX - 1;
  return readable ? 0 : -1;
}

int rknn_destroy(uint64_t context) {
  fputs(context == UINT64_MAX - 1 ? "destroyed\n" : "another context\n", stderr);
  return 0;
}
