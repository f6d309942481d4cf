/* As COPRTHR's Parallella manual writes kernels: no keyword and no address spaces. */
#include <stdcl.h>

void sums(unsigned int n, float *data)
{
    uint32_t me = get_global_id(0);
    float row[n];
    for (int i = 0; i < n; i++)
        row[i] = float(i * me);
    data[me] = row[n - 1] + row[n / 2] + sizeof(long long);
}
