/* A stand-in for NVIDIA's NVML, with one RTX 3060. STANDIN_NVML: an error code for start-up, "hang", "crash",
   "slow" to start, "full" of other programs' data, or "blackwell" for compute capability 12.0. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int nvmlInitWithFlags(unsigned flags) {
    const char *mood = getenv("STANDIN_NVML");
    if (mood && !strcmp(mood, "hang")) sleep(600);
    if (mood && !strcmp(mood, "slow")) sleep(3);
    if (mood && !strcmp(mood, "crash")) abort();
    return mood ? atoi(mood) : 0;
}
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned size) { snprintf(text, size, "560.35.03"); return 0; }
int nvmlSystemGetCudaDriverVersion_v2(int *level) { *level = 12060; return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 1; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **handle) { *handle = (void *)1; return 0; }
int nvmlDeviceGetName(void *card, char *text, unsigned size) { snprintf(text, size, "NVIDIA GeForce RTX 3060"); return 0; }
int nvmlDeviceGetCudaComputeCapability(void *card, int *major, int *minor) {
    const char *mood = getenv("STANDIN_NVML");
    int blackwell = mood && !strcmp(mood, "blackwell");
    *major = blackwell ? 12 : 8;
    *minor = blackwell ? 0 : 6;
    return 0;
}
int nvmlDeviceGetMemoryInfo(void *card, unsigned long long *bytes) {
    const char *mood = getenv("STANDIN_NVML");
    bytes[0] = 12ULL << 30;
    bytes[1] = mood && !strcmp(mood, "full") ? 200 << 20 : bytes[0];
    bytes[2] = bytes[0] - bytes[1];
    return 0;
}
