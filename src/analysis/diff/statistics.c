#include "analysis/diff/statistics.h"

#include <math.h>

struct tkl_variance tkl_variance_add(struct tkl_variance a, struct tkl_variance b)
{
    if (a.value <= 0 || b.value <= 0)
        return a.value > 0 ? a : b;
    double sum = a.value + b.value;
    return (struct tkl_variance){
        sum, sum * sum / (a.value * a.value / a.freedom + b.value * b.value / b.freedom)};
}

struct tkl_variance tkl_variance_pool(struct tkl_variance a, struct tkl_variance b)
{
    double freedom = a.freedom + b.freedom;
    return (struct tkl_variance){(a.value * a.freedom + b.value * b.freedom) / freedom, freedom};
}

struct tkl_variance tkl_variance_of_mean(const double *values, size_t count)
{
    double n = (double)count, mean = 0, squares = 0, products = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / n;
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
        products += i ? (values[i] - mean) * (values[i - 1] - mean) : 0;
    }
    // A short series understates its autocorrelation by about (1 + 3r) / n.
    double r = squares > 0 ? products / squares : 0;
    r = fmin(fmax(r + (1 + 3 * r) / n, 0), 0.99);
    double independent = fmax(n * (1 - r) / (1 + r), 1);
    return (struct tkl_variance){squares / (n - 1) / independent, n - 1};
}

double tkl_normal_limit(double chance)
{
    double low = 0, high = 16;
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        *(erfc(middle / sqrt(2)) > chance ? &low : &high) = middle;
    }
    return high;
}

// Wallace's approximation of Student's t by a normal variable (1959), inverted.
double tkl_margin(struct tkl_variance variance, double normal_limit)
{
    if (variance.value <= 0)
        return 0;
    double n = variance.freedom, z = normal_limit * (8 * n + 3) / (8 * n + 1);
    return sqrt(variance.value * n * expm1(z * z / n));
}

// Hoare's selection: nothing before the result is greater than it.
static double select_rank(double *values, ptrdiff_t count, ptrdiff_t rank)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        double pivot = values[rank];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                double swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
    return values[rank];
}

double tkl_select(double *values, size_t count, size_t rank)
{
    return select_rank(values, (ptrdiff_t)count, (ptrdiff_t)rank);
}

// Between ranks, at the place whose expected share is the same for any count.
double tkl_quantile(double *values, size_t count, double share)
{
    double place = fmin(fmax(share * (double)(count + 1) - 1, 0), (double)(count - 1));
    ptrdiff_t rank = (ptrdiff_t)ceil(place);
    double upper = select_rank(values, (ptrdiff_t)count, rank), short_by = (double)rank - place;
    return short_by > 0 ? upper - short_by * (upper - select_rank(values, rank, rank - 1)) : upper;
}
