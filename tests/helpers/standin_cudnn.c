/* A stand-in for cuDNN 8's main library: like the real one, it loads its parts by name and dies if one is missing. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

const char *linked_with = CUBLAS;
long cudnnGetVersion(void) { return VERSION; }
long version_of_part(void) { return VERSION; }

static int check(const char *name) {
    void *part = dlopen(name, RTLD_NOW);
    if (!part) {
        fprintf(stderr, "Could not load library %s. Error: %s\n", name, dlerror());
        abort();
    }
    return ((long (*)(void))dlsym(part, "version_of_part"))() != VERSION;
}
#define PART(function, file) int cudnn##function##VersionCheck(void) { return check("libcudnn_" file ".so.8"); }
PART(OpsInfer, "ops_infer") PART(OpsTrain, "ops_train") PART(CnnInfer, "cnn_infer")
PART(CnnTrain, "cnn_train") PART(AdvInfer, "adv_infer") PART(AdvTrain, "adv_train")
