// Launches 10 kernels: two by hand and one for each expression. With an argument, it has no context and launches none.
#include <iostream>

#include "check.h"

#define __CLVECTOR_FULLAUTO
#define __CLMULTI_ARRAY_FULLAUTO
#include <clmulti_array.h>
#include <clvector.h>

using namespace std;

static void by_hand()
{
    cl_kernel scale = clsym(stdgpu, clopen(stdgpu, "kernels.cl", 0), "scale", 0);
    clndrange_t range = clndrange_init1d(0, 40, 0);
    clvector<float> v;
    CHECK(v.clmattach(stdgpu) == 0);
    for (int i = 0; i < 40; i++)
        v.push_back(i);
    CHECK(v.clmsync(stdgpu, 0, CL_MEM_DEVICE | CL_EVENT_NOWAIT));
    CHECK(clforka(stdgpu, 0, scale, &range, CL_EVENT_NOWAIT, v.size(), 2.0f, v));
    CHECK(v.clmsync(stdgpu, 0, CL_MEM_HOST | CL_EVENT_WAIT) && v[39] == 78);

    clmulti_array<float, 2> m(boost::extents[2][2]);
    m[1][1] = 7;
    CHECK(m.clmattach(stdgpu) == 0);
    m.resize(boost::extents[5][8]);
    CHECK(clarg_set(stdgpu, scale, 1, 3.0f) == 0 && m.clarg_set_global(stdgpu, scale, 2) == 0);
    CHECK(clfork(stdgpu, 0, scale, &range, CL_EVENT_WAIT) && m.clmsync(stdgpu, 0, CL_MEM_HOST) && m[1][1] == 21);
    CHECK(m.clmdetach() == 0 && v.clmdetach() == 0);
}

static void vectors()
{
    clvector<float> a, b(37, 2), c(37);
    clvector<int> n(37);
    for (int i = 0; i < 37; i++)
        a.push_back(i);

    c = a * a - sqrt(a) / b + 0.5f * pow(a, 2) + cos(-a);
    for (int i = 0; i < 37; i++)
        CHECK(fabs(c[i] - (1.5 * i * i - sqrt(double(i)) / 2 + cos(double(i)))) < 1e-3);
    n = where(a > 9 && a != 20, a, -1);
    n <<= 1;
    n = n % 7 + !n;
    CHECK(n[3] == -2 && n[10] == 6 && n[20] == -2 && n[36] == 2);
    a += fmax(a, 30.0f);
    CHECK(a[0] == 30 && a[36] == 72);
    b = 4;

    clvector<float> copy = b, shorter(5);
    copy = a;
    CHECK(copy == a && a != b && b[36] == 4 && sqrt(4.0) == 2);
    try {
        a = b + shorter;
        CHECK(!"an exception");
    } catch (const length_error &) {
    }
}

static void arrays()
{
    clmulti_array<short, 1> row(boost::extents[3]);
    clmulti_array<float, 2> plane(boost::extents[3][4]);
    clmulti_array<double, 3> box(boost::extents[3][4][5]);
    for (int i = 0; i < 3; i++)
        row[i] = i + 1;
    plane = row * 10;
    plane[2][3] = 0.5f;
    box = plane - row;
    CHECK(box[0][0][0] == 9 && box[2][2][4] == 27 && box[2][3][0] == -2.5);
    plane = boost::multi_array<float, 2>(boost::extents[3][4]);
    CHECK(plane[2][3] == 0);
}

int main(int argc, char **)
{
    if (argc == 1)
        by_hand();
    vectors();
    arrays();
}
