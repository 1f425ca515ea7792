// The textbook parts of a comparison.
#pragma once

#include <stddef.h>

// An estimate of a variance, and how well it is known.
struct tkl_variance {
    double value, freedom;
};

// Of the sum of two independent quantities, by Satterthwaite's rule.
struct tkl_variance tkl_variance_add(struct tkl_variance a, struct tkl_variance b);
// Two estimates of the same variance, weighed by their degrees of freedom.
struct tkl_variance tkl_variance_pool(struct tkl_variance a, struct tkl_variance b);
// Of the mean of at least two values in order of time, each of which may follow the one before.
struct tkl_variance tkl_variance_of_mean(const double *values, size_t count);

// The distance, in standard deviations, that a normal variable passes either way with this chance.
double tkl_normal_limit(double chance);
// The half-width that is passed as seldom as that limit, when the variance is only an estimate.
double tkl_margin(struct tkl_variance variance, double normal_limit);

// These reorder the values, of which there must be some. The least has rank 0.
double tkl_select(double *values, size_t count, size_t rank);
double tkl_quantile(double *values, size_t count, double share);

static inline double tkl_median(double *values, size_t count)
{
    return tkl_quantile(values, count, 0.5);
}
