/* runner INPUT OBJECT...
 * Runs four work-groups of each object's kernel, and prints a digest of what it wrote.
 * INPUT holds the launch's header, then the words that the kernels read. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define WORDS (16 * 256)
#define ALIGNED __attribute__((aligned(128)))

static uint32_t in[WORDS] ALIGNED, out[WORDS] ALIGNED;
static char local[1 << 20] ALIGNED, scratch[1 << 20] ALIGNED;
static struct {
    char header[128];
    uint32_t *out, *in;
    int n;
} launch ALIGNED = {{0}, out, in, 234};

int main(int argc, char **argv) {
    FILE *input = fopen(argv[1], "rb");
    if (fread(launch.header, sizeof launch.header, 1, input) + fread(in, sizeof in, 1, input) != 2) return 1;
    for (int i = 2; i < argc; i++) {
        void *object = dlopen(argv[i], RTLD_NOW);
        if (!object) return fprintf(stderr, "%s\n", dlerror()), 1;
        void (*entry)(const void *, void *, void *, size_t, size_t) = dlsym(object, "epicl_entry");
        memset(out, 0, sizeof out);
        entry(&launch, local + 4096, scratch + 4096, 0, 4);
        uint64_t digest = 0;
        for (int k = 0; k < WORDS; k++) digest = (digest ^ digest >> 31) * 1099511628211u + out[k];
        printf("%llx\n", (unsigned long long)digest);
    }
    return 0;
}
