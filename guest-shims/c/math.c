// V8 computes `Math` with fdlibm, whose last digit differs from the C library's. So the engine
// calls fdlibm too, by the names that it has in its crate. `cbrt` is V8's in the C library already.

#include <math.h>

double __r__ieee754_acos(double), __ieee754_acosh(double), __r__ieee754_asin(double),
    fdlibm_asinh(double);
double ratan(double), __r__ieee754_atanh(double), rcos(double), __r__ieee754_cosh(double),
    __r__ieee754_exp(double);
double __r__ieee754_atan2(double, double), rexpm1(double), __r__ieee754_log(double),
    __r__ieee754_log10(double), rlog1p(double), rsin(double);
double __r__ieee754_sinh(double), rtan(double), rtanh(double);

// fdlibm has no `log2`. V8 takes FreeBSD's, and the host has that.
IMPORT("log2") double host_log2(double);

// V8 takes powers from the system's C library, and so does the host, but for two exponents.
IMPORT("pow") double host_pow(double, double);

static double pow_as_v8(double x, double y) {
    if (y == 2)
        return x * x;
    if (y == 0.5)
        return isinf(x) ? INFINITY : sqrt(x + 0.0);
    return host_pow(x, y);
}

#define acos(x) __r__ieee754_acos(x)
#define acosh(x) __ieee754_acosh(x)
#define asin(x) __r__ieee754_asin(x)
#define asinh(x) fdlibm_asinh(x)
#define atan(x) ratan(x)
#define atan2(y, x) __r__ieee754_atan2(y, x)
#define atanh(x) __r__ieee754_atanh(x)
#define cos(x) rcos(x)
#define cosh(x) __r__ieee754_cosh(x)
#define exp(x) __r__ieee754_exp(x)
#define expm1(x) rexpm1(x)
#define log(x) __r__ieee754_log(x)
#define log10(x) __r__ieee754_log10(x)
#define log1p(x) rlog1p(x)
#define log2(x) host_log2(x)
#define pow(x, y) pow_as_v8(x, y)
#define sin(x) rsin(x)
#define sinh(x) __r__ieee754_sinh(x)
#define tan(x) rtan(x)
#define tanh(x) rtanh(x)

// What fdlibm calls, and WebAssembly has instructions for.
double rfabs(double x) {
    return fabs(x);
}
double rfloor(double x) {
    return floor(x);
}
double rsqrt(double x) {
    return sqrt(x);
}
double __r__ieee754_sqrt(double x) {
    return sqrt(x);
}

// As V8 does it: the squares are scaled by the largest argument, and summed with Kahan's
// correction.
NATIVE(hypot_as_v8) {
    double *sides = js_malloc(ctx, (argc + 1) * sizeof(double)), largest = 0, sum = 0, lost = 0;
    bool has_nan = false;
    for (int i = 0; i < argc; i++) {
        if (JS_ToFloat64(ctx, &sides[i], argv[i])) {
            js_free(ctx, sides);
            return JS_EXCEPTION;
        }
        has_nan |= isnan(sides[i]);
        largest = fmax(largest, fabs(sides[i]));
    }
    for (int i = 0; i < argc; i++) {
        double share = sides[i] / largest, term = share * share - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    js_free(ctx, sides);
    return JS_NewFloat64(ctx, isinf(largest) ? INFINITY
                              : has_nan      ? NAN
                              : largest == 0 ? 0
                                             : sqrt(sum) * largest);
}
