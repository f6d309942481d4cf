// Made by coefficients.sollya, which says what each polynomial approximates. Do not edit.

#define __LN2_float (0x1.62e43p-1f)
#define __LOG2_E_float (0x1.715476p0f)
#define __LOG2_10_float (0x1.a934fp1f)
#define __LOG10_E_float (0x1.bcb7b2p-2f)
#define __LOG10_E_REST_float (-0x1.5b235ep-27f)
#define __SQRT_HALF_float (0x1.6a09e6p-1f)
#define __SHORT_LN2_float (0x1.62e4p-1f)
#define __SHORT_LN2_REST_float (0x1.7f7d1cp-20f)
#define __SHORT_LOG10_2_float (0x1.344p-2f)
#define __SHORT_LOG10_2_REST_float (0x1.3509f8p-18f)
#define __INVERSE_PI_float (0x1.45f306p-2f)
#define __INVERSE_PI_REST_float (0x1.b9391p-27f)
#define __LOG_SQRT_2PI_float (0x1.d67f1cp-1f)
#define __LOG_SQRT_2PI_REST_float (0x1.0c97d6p-26f)
#define __PI_float (0x1.921fb6p1f)
#define __PI_REST_float (-0x1.777a5cp-24f)
#define __PI_LAST_float (-0x1.ee59dap-49f)
#define __PI_PIECE_1_float (0x1.92p1f)
#define __PI_PIECE_2_float (0x1.fb4p-11f)
#define __PI_PIECE_3_float (0x1.444p-23f)
#define __PI_PIECE_4_float (0x1.68c234p-38f)
#define __LN2_double (0x1.62e42fefa39efp-1)
#define __LOG2_E_double (0x1.71547652b82fep0)
#define __LOG2_10_double (0x1.a934f0979a371p1)
#define __LOG10_E_double (0x1.bcb7b1526e50ep-2)
#define __LOG10_E_REST_double (0x1.95355baaafad3p-57)
#define __SQRT_HALF_double (0x1.6a09e667f3bcdp-1)
#define __SHORT_LN2_double (0x1.62e42fefa3p-1)
#define __SHORT_LN2_REST_double (0x1.3de6af278ece6p-42)
#define __SHORT_LOG10_2_double (0x1.34413509f7p-2)
#define __SHORT_LOG10_2_REST_double (0x1.3fde623e2566bp-43)
#define __INVERSE_PI_double (0x1.45f306dc9c883p-2)
#define __INVERSE_PI_REST_double (-0x1.6b01ec5417056p-56)
#define __LOG_SQRT_2PI_double (0x1.d67f1c864beb5p-1)
#define __LOG_SQRT_2PI_REST_double (-0x1.65b5a1b7ff5dfp-55)
#define __PI_double (0x1.921fb54442d18p1)
#define __PI_REST_double (0x1.1a62633145c07p-53)
#define __PI_LAST_double (-0x1.f1976b7ed8fbcp-109)
#define __PI_PIECE_1_double (0x1.921fb548p1)
#define __PI_PIECE_2_double (-0x1.de973dc8p-30)
#define __PI_PIECE_3_double (-0x1.9d9cceb8p-61)
#define __PI_PIECE_4_double (-0x1.1fc8f8cbb5bf7p-92)
#define __TWO_THIRDS_double (0x1.5555555555555p-1)
#define __TWO_THIRDS_REST_double (0x1.5555555555555p-55)

constant uint __turns_per_radian_float[] = {
    0u,
    683565275u,
    2475754826u,
    2131351028u,
    2102212464u,
    920167782u,
    1326507024u,
    2140428522u,
};

constant ulong __turns_per_radian_double[] = {
    0u,
    2935890503282001226u,
    9154082963658192752u,
    3952090531849364496u,
    9193070505571053912u,
    7910884519577875640u,
    113236205062349959u,
    4577762542105553359u,
    13411875259589513505u,
    4208363204685324176u,
    5648769086999809661u,
    2819561105158720014u,
    14410997638931506691u,
    18143811452576897863u,
    15802462262049030765u,
    15263138777117751947u,
    6722166367014452318u,
    14934444879404901562u,
    11168601535743743810u,
    1549462648408431338u,
};

// The fit's relative error is below 2^-23.
float __exp_polynomial(float x) {
    float p = 0x1.105e04p-7f;
    p = __MAD(p, x, 0x1.572a3ap-5f);
    p = __MAD(p, x, 0x1.5557b6p-3f);
    p = __MAD(p, x, 0x1.fffdfcp-2f);
    return p;
}

// The fit's relative error is below 2^-57.
double __exp_polynomial(double x) {
    double square = x * x;
    double odd = 0x1.ad8d40ca1dafap-26;
    odd = __MAD(odd, square, 0x1.71df1c6bdedf7p-19);
    odd = __MAD(odd, square, 0x1.a01a012e6ba7cp-13);
    odd = __MAD(odd, square, 0x1.1111111126f7cp-7);
    odd = __MAD(odd, square, 0x1.55555555554fdp-3);
    double even = 0x1.28ae17933d4d9p-22;
    even = __MAD(even, square, 0x1.a0199945f735cp-16);
    even = __MAD(even, square, 0x1.6c16c1847e597p-10);
    even = __MAD(even, square, 0x1.55555555506a7p-5);
    return __MAD(__MAD(even, x, odd), x, 0x1.000000000000ap-1);
}

// The fit's relative error is below 2^-23.
float __exp2_polynomial(float x) {
    float p = 0x1.5bfd72p-10f;
    p = __MAD(p, x, 0x1.3ceafap-7f);
    p = __MAD(p, x, 0x1.c6b69ap-5f);
    p = __MAD(p, x, 0x1.ebf9bap-3f);
    p = __MAD(p, x, 0x1.62e42ap-1f);
    return p;
}

// The fit's relative error is below 2^-57.
double __exp2_polynomial(double x) {
    double square = x * x;
    double odd = 0x1.e61d43b08abe4p-28;
    odd = __MAD(odd, square, 0x1.62bfc6593c9d1p-20);
    odd = __MAD(odd, square, 0x1.4309130f6cc63p-13);
    odd = __MAD(odd, square, 0x1.3b2ab6fb9fda6p-7);
    odd = __MAD(odd, square, 0x1.ebfbdff82c5a6p-3);
    double even = 0x1.e9733a792ec7p-32;
    even = __MAD(even, square, 0x1.b52522ab7ec41p-24);
    even = __MAD(even, square, 0x1.ffcbfc668ad76p-17);
    even = __MAD(even, square, 0x1.5d87fe789e968p-10);
    even = __MAD(even, square, 0x1.c6b08d704a12cp-5);
    return __MAD(__MAD(even, x, odd), x, 0x1.62e42fefa39efp-1);
}

// The fit's relative error is below 2^-28.
float __exp10_polynomial(float x) {
    float p = 0x1.a491a2p-3f;
    p = __MAD(p, x, 0x1.156bc4p-1f);
    p = __MAD(p, x, 0x1.2bdbdep0f);
    p = __MAD(p, x, 0x1.046f9ap1f);
    p = __MAD(p, x, 0x1.535248p1f);
    p = __MAD(p, x, 0x1.26bb1cp1f);
    return p;
}

// The fit's relative error is below 2^-57.
double __exp10_polynomial(double x) {
    double square = x * x;
    double odd = 0x1.2f73228bf7e8ap-10;
    odd = __MAD(odd, square, 0x1.41165f9cd13c7p-6);
    odd = __MAD(odd, square, 0x1.a7ed70a10d06fp-3);
    odd = __MAD(odd, square, 0x1.2bd7609fd5309p0);
    odd = __MAD(odd, square, 0x1.53524c73cea76p1);
    double even = 0x1.f7307fbf3ab6dp-13;
    even = __MAD(even, square, 0x1.4899fa9cb0217p-8);
    even = __MAD(even, square, 0x1.16e4dee2ffa52p-4);
    even = __MAD(even, square, 0x1.1429ffd221cd4p-1);
    even = __MAD(even, square, 0x1.0470591de2b42p1);
    return __MAD(__MAD(even, x, odd), x, 0x1.26bb1bbb55516p1);
}

// The fit's relative error is below 2^-26.
float __expm1_polynomial(float x) {
    float p = 0x1.6b7098p-10f;
    p = __MAD(p, x, 0x1.1227a2p-7f);
    p = __MAD(p, x, 0x1.555718p-5f);
    p = __MAD(p, x, 0x1.5554bp-3f);
    p = __MAD(p, x, 0x1.fffffep-2f);
    return p;
}

// The fit's relative error is below 2^-55.
double __expm1_polynomial(double x) {
    double square = x * x;
    double odd = 0x1.ae6fbf71dbfbcp-26;
    odd = __MAD(odd, square, 0x1.71de85854b06ap-19);
    odd = __MAD(odd, square, 0x1.a01a017621bbep-13);
    odd = __MAD(odd, square, 0x1.1111111118cebp-7);
    odd = __MAD(odd, square, 0x1.555555555553ap-3);
    double even = 0x1.28a2aa18218c3p-22;
    even = __MAD(even, square, 0x1.a019a689f0ed9p-16);
    even = __MAD(even, square, 0x1.6c16c17f35654p-10);
    even = __MAD(even, square, 0x1.55555555520fcp-5);
    return __MAD(__MAD(even, x, odd), x, 0x1.0000000000005p-1);
}

// The fit's relative error is below 2^-26.
float __sinh_polynomial(float x) {
    float p = 0x1.1227acp-7f;
    p = __MAD(p, x, 0x1.5554bp-3f);
    return p;
}

// The fit's relative error is below 2^-61.
double __sinh_polynomial(double x) {
    double p = 0x1.af5f4c18a49e2p-26;
    p = __MAD(p, x, 0x1.71ddf8002e2d1p-19);
    p = __MAD(p, x, 0x1.a01a01b008173p-13);
    p = __MAD(p, x, 0x1.111111110f64ep-7);
    p = __MAD(p, x, 0x1.5555555555559p-3);
    return p;
}

// The fit's relative error is below 2^-33.
float __cosh_polynomial(float x) {
    float p = 0x1.6d515ap-10f;
    p = __MAD(p, x, 0x1.5554e4p-5f);
    p = __MAD(p, x, 0x1p-1f);
    return p;
}

// The fit's relative error is below 2^-58.
double __cosh_polynomial(double x) {
    double p = 0x1.28af99ebe08b5p-22;
    p = __MAD(p, x, 0x1.a019976f6935dp-16);
    p = __MAD(p, x, 0x1.6c16c185476b4p-10);
    p = __MAD(p, x, 0x1.555555555024ap-5);
    p = __MAD(p, x, 0x1.000000000000bp-1);
    return p;
}

// The fit's relative error is below 2^-24.
float __log_polynomial(float x) {
    float p = 0x1.660aa4p-4f;
    p = __MAD(p, x, -0x1.251a28p-3f);
    p = __MAD(p, x, 0x1.3181f6p-3f);
    p = __MAD(p, x, -0x1.53599p-3f);
    p = __MAD(p, x, 0x1.98d2b8p-3f);
    p = __MAD(p, x, -0x1.0004b2p-2f);
    p = __MAD(p, x, 0x1.5556f4p-2f);
    p = __MAD(p, x, -0x1.fffffap-2f);
    return p;
}

// The fit's relative error is below 2^-30.
float __atanh_polynomial(float x) {
    float p = 0x1.31e03ap-2f;
    p = __MAD(p, x, 0x1.995ed8p-2f);
    p = __MAD(p, x, 0x1.55557ap-1f);
    return p;
}

// The fit's relative error is below 2^-59.
double __atanh_polynomial(double x) {
    double p = 0x1.2f02bc1b2f46bp-3;
    p = __MAD(p, x, 0x1.39a2024d18ee6p-3);
    p = __MAD(p, x, 0x1.74663bf27dcf1p-3);
    p = __MAD(p, x, 0x1.c71c5218e11f5p-3);
    p = __MAD(p, x, 0x1.24924941dc60dp-2);
    p = __MAD(p, x, 0x1.999999997ff58p-2);
    p = __MAD(p, x, 0x1.5555555555592p-1);
    return p;
}

// The fit's relative error is below 2^-66.
double __atanh_fifth_polynomial(double x) {
    double p = 0x1.0e42b7ad9ca2fp-3;
    p = __MAD(p, x, 0x1.0f7fe8d9e387dp-3);
    p = __MAD(p, x, 0x1.3b1eec0defe1dp-3);
    p = __MAD(p, x, 0x1.745ce9e368e3fp-3);
    p = __MAD(p, x, 0x1.c71c722d65e72p-3);
    p = __MAD(p, x, 0x1.2492492457d65p-2);
    p = __MAD(p, x, 0x1.9999999999b3p-2);
    return p;
}

// The fit's relative error is below 2^-26.
float __sin_polynomial(float x) {
    float p = 0x1.5d17e8p-19f;
    p = __MAD(p, x, -0x1.9f6412p-13f);
    p = __MAD(p, x, 0x1.110e9p-7f);
    p = __MAD(p, x, -0x1.55554ap-3f);
    return p;
}

// The fit's relative error is below 2^-61.
double __sin_polynomial(double x) {
    double p = 0x1.87f987558a3dap-49;
    p = __MAD(p, x, -0x1.ae41821ec19aap-41);
    p = __MAD(p, x, 0x1.6123c5d3a7c35p-33);
    p = __MAD(p, x, -0x1.ae6454ba6390ep-26);
    p = __MAD(p, x, 0x1.71de3a526f18bp-19);
    p = __MAD(p, x, -0x1.a01a01a0147a9p-13);
    p = __MAD(p, x, 0x1.11111111110c4p-7);
    p = __MAD(p, x, -0x1.5555555555555p-3);
    return p;
}

// The fit's relative error is below 2^-25.
float __sinpi_polynomial(float x) {
    float p = 0x1.407998p-4f;
    p = __MAD(p, x, -0x1.328004p-1f);
    p = __MAD(p, x, 0x1.466b26p1f);
    p = __MAD(p, x, -0x1.4abbd8p2f);
    p = __MAD(p, x, 0x1.921fb6p1f);
    return p;
}

// The fit's relative error is below 2^-54.
double __sinpi_polynomial(double x) {
    double p = 0x1.8f9e5a085a082p-21;
    p = __MAD(p, x, -0x1.6f0536efc7098p-16);
    p = __MAD(p, x, 0x1.e8f023f73b57bp-12);
    p = __MAD(p, x, -0x1.e30741a6ba9a8p-8);
    p = __MAD(p, x, 0x1.5078346ab756fp-4);
    p = __MAD(p, x, -0x1.32d2cce5e66ebp-1);
    p = __MAD(p, x, 0x1.466bc67759fccp1);
    p = __MAD(p, x, -0x1.4abbce625be39p2);
    p = __MAD(p, x, 0x1.921fb54442d18p1);
    return p;
}

// The fit's relative error is below 2^-25.
float __tan_polynomial(float x) {
    float p = 0x1.402f1cp-7f;
    p = __MAD(p, x, 0x1.43821p-9f);
    p = __MAD(p, x, 0x1.96e924p-6f);
    p = __MAD(p, x, 0x1.b49decp-5f);
    p = __MAD(p, x, 0x1.1134dcp-3f);
    p = __MAD(p, x, 0x1.5554bcp-2f);
    return p;
}

// The fit's relative error is below 2^-56.
double __tan_polynomial(double x) {
    double square = x * x;
    double odd = 0x1.5e0dfdfae45c5p-16;
    odd = __MAD(odd, square, 0x1.773f34cf880eap-14);
    odd = __MAD(odd, square, 0x1.1e56ac36470bdp-13);
    odd = __MAD(odd, square, 0x1.37fc82761ce7cp-11);
    odd = __MAD(odd, square, 0x1.d6d938ff0407dp-9);
    odd = __MAD(odd, square, 0x1.664f49a9e98f2p-6);
    odd = __MAD(odd, square, 0x1.11111111183a9p-3);
    double even = -0x1.7882b8d5f0c06p-15;
    even = __MAD(even, square, -0x1.baf1734e5f57cp-16);
    even = __MAD(even, square, 0x1.d25a2cc60d903p-13);
    even = __MAD(even, square, 0x1.7d5b1edecd74bp-10);
    even = __MAD(even, square, 0x1.226e123326dcp-7);
    even = __MAD(even, square, 0x1.ba1ba1b462c1ep-5);
    return __MAD(__MAD(even, x, odd), x, 0x1.55555555554f1p-2);
}

// The fit's relative error is below 2^-27.
float __asin_polynomial(float x) {
    float p = 0x1.5959aap-5f;
    p = __MAD(p, x, 0x1.8c415ap-6f);
    p = __MAD(p, x, 0x1.747b72p-5f);
    p = __MAD(p, x, 0x1.330206p-4f);
    p = __MAD(p, x, 0x1.5555c8p-3f);
    return p;
}

// The fit's relative error is below 2^-55.
double __asin_polynomial(double x) {
    double square = x * x;
    double odd = 0x1.056d6c811e11dp-5;
    odd = __MAD(odd, square, 0x1.3ff4a9908c2fbp-6);
    odd = __MAD(odd, square, 0x1.8ec2fca60060dp-7);
    odd = __MAD(odd, square, 0x1.1c6be1a68770cp-6);
    odd = __MAD(odd, square, 0x1.f1c72c38fb342p-6);
    odd = __MAD(odd, square, 0x1.333333336e80fp-4);
    double even = -0x1.09d3283359a11p-6;
    even = __MAD(even, square, 0x1.abcf5cd7f156ep-8);
    even = __MAD(even, square, 0x1.c6fdc1aaa597cp-7);
    even = __MAD(even, square, 0x1.6e89f440197a8p-6);
    even = __MAD(even, square, 0x1.6db6db427a4f8p-5);
    return __MAD(__MAD(even, x, odd), x, 0x1.555555555539p-3);
}

// The fit's relative error is below 2^-25.
float __atan_polynomial(float x) {
    float p = 0x1.7ec1c4p-9f;
    p = __MAD(p, x, -0x1.0c23fep-6f);
    p = __MAD(p, x, 0x1.61f756p-5f);
    p = __MAD(p, x, -0x1.3553f4p-4f);
    p = __MAD(p, x, 0x1.b4dfdcp-4f);
    p = __MAD(p, x, -0x1.230abp-3f);
    p = __MAD(p, x, 0x1.9978eep-3f);
    p = __MAD(p, x, -0x1.5554dcp-2f);
    return p;
}

// The fit's relative error is below 2^-57.
double __atan_polynomial(double x) {
    double square = x * x;
    double odd = 0x1.bbed9f7b04237p-17;
    odd = __MAD(odd, square, 0x1.b3facbcd7bb8ap-11);
    odd = __MAD(odd, square, 0x1.d7b927bbdceedp-8);
    odd = __MAD(odd, square, 0x1.683cc98472e13p-6);
    odd = __MAD(odd, square, 0x1.2c2e5ccfd4e26p-5);
    odd = __MAD(odd, square, 0x1.82dad79d1736p-5);
    odd = __MAD(odd, square, 0x1.e1bba66c1a4b8p-5);
    double even = -0x1.3f364d4b9695cp-13;
    even = __MAD(even, square, -0x1.7a399ad4364a2p-9);
    even = __MAD(even, square, -0x1.c78fcd542af16p-7);
    even = __MAD(even, square, -0x1.e9fa0da6643e9p-6);
    even = __MAD(even, square, -0x1.59a3ff2ac6667p-5);
    even = __MAD(even, square, -0x1.ae5e72c0e6984p-5);
    double p = __MAD(even, x, odd);
    p = __MAD(p, x, -0x1.110e5126fd02dp-4);
    p = __MAD(p, x, 0x1.3b13669a2a047p-4);
    p = __MAD(p, x, -0x1.745d11ae74c7ap-4);
    p = __MAD(p, x, 0x1.c71c717fcf76dp-4);
    p = __MAD(p, x, -0x1.249249237f57dp-3);
    p = __MAD(p, x, 0x1.99999999955b4p-3);
    p = __MAD(p, x, -0x1.5555555555526p-2);
    return p;
}

// The fit's relative error is below 2^-24.
float __erf_polynomial(float x) {
    float p = -0x1.268bc2p-11f;
    p = __MAD(p, x, 0x1.420828p-8f);
    p = __MAD(p, x, -0x1.b5937p-6f);
    p = __MAD(p, x, 0x1.ce077cp-4f);
    p = __MAD(p, x, -0x1.81266p-2f);
    p = __MAD(p, x, 0x1.20dd74p0f);
    return p;
}

// The fit's relative error is below 2^-56.
double __erf_polynomial(double x) {
    double p = -0x1.ab15c51d2ebebp-31;
    p = __MAD(p, x, 0x1.d6e3ddfeb1f49p-27);
    p = __MAD(p, x, -0x1.5bfe76384472p-23);
    p = __MAD(p, x, 0x1.b97e44280cfb9p-20);
    p = __MAD(p, x, -0x1.f4ca204c771c5p-17);
    p = __MAD(p, x, 0x1.f9a2b75531772p-14);
    p = __MAD(p, x, -0x1.c02db0149d904p-11);
    p = __MAD(p, x, 0x1.565bccf7e2856p-8);
    p = __MAD(p, x, -0x1.b82ce311ee09bp-6);
    p = __MAD(p, x, 0x1.ce2f21a0408d1p-4);
    p = __MAD(p, x, -0x1.812746b0379b2p-2);
    p = __MAD(p, x, 0x1.20dd750429b6dp0);
    return p;
}

// The fit's absolute error is below 2^-20.
float __log2_erfc_polynomial(float x) {
    float p = -0x1.428b1ap-16f;
    p = __MAD(p, x, 0x1.53b286p-12f);
    p = __MAD(p, x, -0x1.56877cp-9f);
    p = __MAD(p, x, 0x1.cc428cp-7f);
    p = __MAD(p, x, -0x1.e845e8p-5f);
    p = __MAD(p, x, -0x1.376b96p0f);
    p = __MAD(p, x, -0x1.e7527ep1f);
    p = __MAD(p, x, -0x1.558eb2p1f);
    return p;
}

// The fit's relative error is below 2^-25.
float __erfc_polynomial(float x) {
    float square = x * x;
    float odd = -0x1.5ae6fcp-15f;
    odd = __MAD(odd, square, -0x1.7f016cp-11f);
    odd = __MAD(odd, square, 0x1.a5cf5cp-8f);
    odd = __MAD(odd, square, -0x1.2a7bfap-5f);
    odd = __MAD(odd, square, -0x1.5fd38ep-1f);
    float even = -0x1.11874ep-11f;
    even = __MAD(even, square, 0x1.8ddfp-9f);
    even = __MAD(even, square, -0x1.6042f2p-6f);
    even = __MAD(even, square, 0x1.1e2db4p-2f);
    return __MAD(__MAD(even, x, odd), x, 0x1.058672p0f);
}

// The fit's relative error is below 2^-53.
double __erfc_polynomial(double x) {
    double square = x * x;
    double odd = -0x1.85076847c7635p-29;
    odd = __MAD(odd, square, 0x1.5110d92226d77p-27);
    odd = __MAD(odd, square, -0x1.761e26e0995e5p-24);
    odd = __MAD(odd, square, 0x1.809151de111a6p-20);
    odd = __MAD(odd, square, -0x1.3c7f389a32c39p-16);
    odd = __MAD(odd, square, 0x1.72ce3fab24b49p-13);
    odd = __MAD(odd, square, -0x1.269b60271b405p-12);
    odd = __MAD(odd, square, -0x1.b00c0525db382p-6);
    odd = __MAD(odd, square, -0x1.645fd8a4c9147p-3);
    odd = __MAD(odd, square, -0x1.14eacb1ad01a8p-1);
    odd = __MAD(odd, square, -0x1.f3fe31ecb49c3p-1);
    double even = -0x1.df520c641a563p-27;
    even = __MAD(even, square, 0x1.0be556164cc6p-23);
    even = __MAD(even, square, -0x1.c7e1286dab42bp-21);
    even = __MAD(even, square, 0x1.3b3a7ebcddde6p-18);
    even = __MAD(even, square, -0x1.e8187d5d4aa68p-19);
    even = __MAD(even, square, -0x1.dd2829c4b7b2p-12);
    even = __MAD(even, square, 0x1.908f46d78698cp-8);
    even = __MAD(even, square, 0x1.38dbd2c95e87cp-4);
    even = __MAD(even, square, 0x1.52cac2370e6c5p-2);
    even = __MAD(even, square, 0x1.8be202d26c755p-1);
    return __MAD(__MAD(even, x, odd), x, 0x1.18932bf08e154p0);
}

// The fit's absolute error is below 2^-28.
float __inverse_gamma_polynomial(float x) {
    float p = -0x1.1b4824p-10f;
    p = __MAD(p, x, 0x1.d16f4ap-8f);
    p = __MAD(p, x, -0x1.3bef6p-7f);
    p = __MAD(p, x, -0x1.5985aep-5f);
    p = __MAD(p, x, 0x1.551328p-3f);
    p = __MAD(p, x, -0x1.581828p-5f);
    p = __MAD(p, x, -0x1.4fcf42p-1f);
    p = __MAD(p, x, 0x1.2788dp-1f);
    return p;
}

// The fit's absolute error is below 2^-58.
double __inverse_gamma_polynomial(double x) {
    double square = x * x;
    double odd = -0x1.aecfed44e1d22p-23;
    odd = __MAD(odd, square, -0x1.5038783e37d3bp-20);
    odd = __MAD(odd, square, 0x1.0c8ab2ef74352p-13);
    odd = __MAD(odd, square, -0x1.317113a3b40eep-10);
    odd = __MAD(odd, square, -0x1.3b4af282e01eep-7);
    odd = __MAD(odd, square, 0x1.5512320b4337bp-3);
    odd = __MAD(odd, square, -0x1.4fcf4026afa26p-1);
    double even = 0x1.4a86ae6d74e62p-28;
    even = __MAD(even, square, 0x1.304e1a91725d3p-20);
    even = __MAD(even, square, -0x1.51cf2ab8ee85ap-16);
    even = __MAD(even, square, -0x1.c364fbab31203p-13);
    even = __MAD(even, square, 0x1.d919c5263aed6p-8);
    even = __MAD(even, square, -0x1.59af103c31c44p-5);
    even = __MAD(even, square, -0x1.5815e8fa270ecp-5);
    return __MAD(__MAD(even, x, odd), x, 0x1.2788cfc6fb619p-1);
}

// The fit's absolute error is below 2^-29.
float __stirling_polynomial(float x) {
    float p = -0x1.6a1b42p-9f;
    p = __MAD(p, x, 0x1.555546p-4f);
    return p;
}

// The fit's absolute error is below 2^-58.
double __stirling_polynomial(double x) {
    double p = -0x1.ac3cf3d01b3afp-10;
    p = __MAD(p, x, 0x1.b68caeb7a9533p-11);
    p = __MAD(p, x, -0x1.380d06ed6af43p-11);
    p = __MAD(p, x, 0x1.a019fa3472ac2p-11);
    p = __MAD(p, x, -0x1.6c16c16b2d2d2p-9);
    p = __MAD(p, x, 0x1.5555555555545p-4);
    return p;
}

// The fit's relative error is below 2^-18.
float __quick_exp2_polynomial(float x) {
    float p = 0x1.3a03e4p-7f;
    p = __MAD(p, x, 0x1.c9fc78p-5f);
    p = __MAD(p, x, 0x1.ec0374p-3f);
    p = __MAD(p, x, 0x1.62e12cp-1f);
    return p;
}

// The fit's relative error is below 2^-13.
float __rough_exp2_polynomial(float x) {
    float p = 0x1.c2a296p-5f;
    p = __MAD(p, x, 0x1.f00c54p-3f);
    p = __MAD(p, x, 0x1.62f5fap-1f);
    return p;
}

// The fit's relative error is below 2^-19.
float __quick_log2_polynomial(float x) {
    float p = 0x1.5f810ep-3f;
    p = __MAD(p, x, -0x1.13cb3p-2f);
    p = __MAD(p, x, 0x1.2ecc36p-2f);
    p = __MAD(p, x, -0x1.6ffed6p-2f);
    p = __MAD(p, x, 0x1.ec295ep-2f);
    p = __MAD(p, x, -0x1.715692p-1f);
    p = __MAD(p, x, 0x1.71548ep0f);
    return p;
}

// The fit's relative error is below 2^-11.
float __rough_log2_polynomial(float x) {
    float p = -0x1.4fa376p-2f;
    p = __MAD(p, x, 0x1.05c5bap-1f);
    p = __MAD(p, x, -0x1.72d71p-1f);
    p = __MAD(p, x, 0x1.7138a2p0f);
    return p;
}

// The fit's relative error is below 2^-19.
float __quick_sinpi_polynomial(float x) {
    float p = 0x1.1d29e8p-1f;
    p = __MAD(p, x, 0x1.100d5cp1f);
    p = __MAD(p, x, 0x1.000332p2f);
    return p;
}

// The fit's relative error is below 2^-12.
float __rough_sin_polynomial(float x) {
    float p = 0x1.f4b1a2p-8f;
    p = __MAD(p, x, -0x1.542d3cp-3f);
    return p;
}

// The fit's relative error is below 2^-17.
float __quick_tan_polynomial(float x) {
    float p = 0x1.6b3adp-5f;
    p = __MAD(p, x, 0x1.486462p-5f);
    p = __MAD(p, x, 0x1.177dfap-3f);
    p = __MAD(p, x, 0x1.551d5ap-2f);
    return p;
}
