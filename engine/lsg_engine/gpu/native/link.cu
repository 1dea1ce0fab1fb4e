// Pinned memory, and the DMA link that the pool's fill thread copies through.
#include <cuda_runtime.h>

#include <cstdint>
#include <vector>

namespace {

struct Dma {
  int device;
  cudaStream_t stream;
  std::vector<cudaEvent_t> events;
};

// In the default capture mode, this thread's waits would break a graph that another thread is capturing.
Dma& enter(void* context) {
  Dma& dma = *static_cast<Dma*>(context);
  thread_local bool entered = false;
  if (!entered) {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    cudaSetDevice(dma.device);
    entered = true;
  }
  return dma;
}

}  // namespace

// Each int is a cudaError_t.
extern "C" {

const char* lsg_gpu_error_text(int error) { return cudaGetErrorString(static_cast<cudaError_t>(error)); }

int lsg_gpu_pin(void* memory, int64_t bytes, void** as_seen_by_gpu) {
  cudaError_t error = cudaHostRegister(memory, bytes, cudaHostRegisterMapped | cudaHostRegisterPortable);
  if (!error) error = cudaHostGetDevicePointer(as_seen_by_gpu, memory, 0);
  cudaGetLastError();  // a failure here must not be blamed on the next launch
  return error;
}

int lsg_gpu_unpin(void* memory) { return cudaHostUnregister(memory); }

int lsg_dma_create(int device, int tickets, void** context) {
  auto* dma = new Dma{device, nullptr, std::vector<cudaEvent_t>(tickets)};
  *context = dma;
  cudaError_t error = cudaSetDevice(device);
  if (!error) error = cudaStreamCreateWithFlags(&dma->stream, cudaStreamNonBlocking);
  for (cudaEvent_t& event : dma->events)
    if (!error) error = cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming);
  return error;
}

void lsg_dma_destroy(void* context) {
  auto* dma = static_cast<Dma*>(context);
  for (cudaEvent_t event : dma->events) cudaEventDestroy(event);
  cudaStreamDestroy(dma->stream);
  delete dma;
}

int lsg_dma_copy(void* context, void* to, const void* from, int64_t bytes) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, enter(context).stream);
}

int lsg_dma_mark(void* context, int ticket) {
  Dma& dma = enter(context);
  return cudaEventRecord(dma.events[ticket], dma.stream);
}

int lsg_dma_wait(void* context, int ticket) { return cudaEventSynchronize(enter(context).events[ticket]); }
}
