// What a device has once, whatever its experts' shape: pinned memory, a step's streams, and the fill thread's DMA link.
#include <utility>
#include <vector>

#include "arguments.h"

using namespace lsg;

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

std::vector<cudaEvent_t*> events_of(Streams& s) {
  return {&s.routed, &s.planned, &s.copied, &s.computed[0], &s.computed[1], &s.gap_planned, &s.copied_ahead};
}

}  // namespace

#pragma GCC visibility push(default)
// Each int result is a cudaError_t, except the state's size.
extern "C" {

const char* lsg_gpu_error_text(int error) { return cudaGetErrorString(static_cast<cudaError_t>(error)); }

int lsg_gpu_pin(void* memory, int64_t bytes, void** as_seen_by_gpu) {
  cudaError_t error = cudaHostRegister(memory, bytes, cudaHostRegisterMapped | cudaHostRegisterPortable);
  if (!error) error = cudaHostGetDevicePointer(as_seen_by_gpu, memory, 0);
  cudaGetLastError();  // a failure here must not be blamed on the next launch
  return error;
}

int lsg_gpu_unpin(void* memory) { return cudaHostUnregister(memory); }

int lsg_gpu_state_bytes() { return sizeof(DeviceState); }

// The link's kernels go first whenever a multiprocessor has room, so that matrix kernels cannot delay a copy.
int lsg_streams_create(int device, Streams** created) {
  Streams& streams = *(*created = new Streams{});
  int lowest = 0, highest = 0;
  cudaError_t error = cudaSetDevice(device);
  if (!error) error = cudaDeviceGetStreamPriorityRange(&lowest, &highest);
  for (cudaStream_t* stream : {&streams.link, &streams.arrivals})
    if (!error)
      error = cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking, highest + (stream != &streams.link));
  for (cudaEvent_t* event : events_of(streams))
    if (!error) error = cudaEventCreateWithFlags(event, cudaEventDisableTiming);
  return error;
}

void lsg_streams_destroy(Streams* streams) {
  for (cudaEvent_t* event : events_of(*streams)) cudaEventDestroy(*event);
  cudaStreamDestroy(streams->link), cudaStreamDestroy(streams->arrivals);
  delete streams;
}

int lsg_streams_join(Streams* streams, cudaStream_t stream) {
  const bool is_open = std::exchange(streams->open, Streams::kNothing) != Streams::kNothing;
  return is_open ? cudaStreamWaitEvent(stream, streams->copied_ahead) : 0;
}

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
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, enter(context).stream);
}

int lsg_dma_mark(void* context, int ticket) {
  Dma& dma = enter(context);
  return cudaEventRecord(dma.events[ticket], dma.stream);
}

int lsg_dma_wait(void* context, int ticket) { return cudaEventSynchronize(enter(context).events[ticket]); }
}
#pragma GCC visibility pop
