/* A stand-in for NVIDIA's driver that runs the one kernel on the CPU. Compiled against the real cuda.h, so the names
   and types are NVIDIA's. STANDIN_DRIVER: "zeros", "crash", "old", or the error number for cuInit. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static int mood(const char *name) { return getenv("STANDIN_DRIVER") && !strcmp(getenv("STANDIN_DRIVER"), name); }
/* Above 32 bits, so that a handle that was cut short is noticed. */
#define HANDLE(type, number) ((type)(0x7100000000ULL + number))
static CUcontext current;

CUresult cuInit(unsigned flags) { return getenv("STANDIN_DRIVER") ? atoi(getenv("STANDIN_DRIVER")) : CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *level) { *level = mood("old") ? 10020 : 12060; return CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) { *count = 1; return CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int index) { *device = 7; return index ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    *context = HANDLE(CUcontext, 1);
    return device == 7 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuCtxSetCurrent(CUcontext context) { current = context; return CUDA_SUCCESS; }
CUresult cuCtxSynchronize(void) { return CUDA_SUCCESS; }

static const char *ptx;
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    if (current != HANDLE(CUcontext, 1)) return CUDA_ERROR_INVALID_CONTEXT;
    ptx = strdup(image);
    *module = HANDLE(CUmodule, 2);
    return CUDA_SUCCESS;
}
CUresult cuModuleGetFunction(CUfunction *kernel, CUmodule module, const char *name) {
    if (module != HANDLE(CUmodule, 2) || !strstr(ptx, name)) return CUDA_ERROR_NOT_FOUND;
    *kernel = HANDLE(CUfunction, 3);
    return CUDA_SUCCESS;
}
CUresult cuMemAlloc(CUdeviceptr *address, size_t size) { *address = (CUdeviceptr)malloc(size); return CUDA_SUCCESS; }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) { memcpy((void *)to, from, size); return CUDA_SUCCESS; }
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) { memcpy(to, (void *)from, size); return CUDA_SUCCESS; }

CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned gy, unsigned gz, unsigned threads, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **arguments, void **extra) {
    if (kernel != HANDLE(CUfunction, 3) || gy * gz * by * bz != 1 || shared || stream || extra) return CUDA_ERROR_INVALID_VALUE;
    if (mood("crash")) abort();
    float *first = *(float **)arguments[0], *second = *(float **)arguments[1], *sums = *(float **)arguments[2];
    for (unsigned index = 0; index < blocks * threads && index < *(unsigned *)arguments[3]; index++)
        sums[index] = mood("zeros") ? 0 : first[index] + second[index];
    return CUDA_SUCCESS;
}

/* What the CUDA runtime inside Paddle asks for before it believes anything else. */
static int agree(void) { return CUDA_SUCCESS; }
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    static void *functions[64];
    for (int index = 0; index < 64; index++) functions[index] = agree;
    *table = functions;
    return CUDA_SUCCESS;
}
#undef cuGetProcAddress
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags) {
    *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
