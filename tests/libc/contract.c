/* What glibc cannot vouch for: refusals, limits and bounds on work. It calls the shared library. */
#include "../support/unit.h"

#include <cuddev.h>
#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void assert_shortest(double value, const char *expected)
{
    char text[CUDDEV_F64_CHARS + 1];
    *cuddev_to_chars_f64(text, text + CUDDEV_F64_CHARS, value).end = '\0';
    assert_string_equal(text, expected);
    assert_true(cuddev_strtod(text, NULL) == value);
}

static void shortest_texts_are_as_documented(void **state)
{
    (void)state;
    assert_shortest(1.9002704020673403e214, "1.9002704020673403e+214");
    assert_shortest(1234.56, "1234.56");
    assert_shortest(-0.0, "-0");
    assert_shortest(10000, "10000");
    assert_shortest(100000, "1e+05");
    assert_shortest(0.00012, "0.00012");
    assert_shortest(1e23, "1e+23");
    assert_shortest(0x1p70, "1180591620717411300000");
    assert_shortest(DBL_TRUE_MIN, "5e-324");
    assert_shortest(-DBL_MIN, "-2.2250738585072014e-308");
    assert_shortest(-INFINITY, "-inf");
}

static void unsupported_conversions_are_refused(void **state)
{
    static const char *const formats[] = {"a%n",
                                          "a%hhn",
                                          "a%lc",
                                          "a%ls",
                                          "a%C",
                                          "a%S",
                                          "a%Lf",
                                          "a%Lg",
                                          "a%llf",
                                          "a%hf",
                                          "a%",
                                          "a%5",
                                          "a%l",
                                          "a%y",
                                          "a%1$d",
                                          "a%2147483648d",
                                          "a%.99999999999999999999999d"};
    (void)state;
    for (size_t index = 0; index < sizeof formats / sizeof *formats; index++) {
        char text[8] = "???????";
        int untouched = 5;
        assert_int_equal(cuddev_snprintf(text, sizeof text, formats[index], &untouched), -1);
        assert_string_equal(text, "a");
        assert_int_equal(untouched, 5);
    }
}

static void lengths_reach_int_max_and_no_further(void **state)
{
    char text[8];
    (void)state;
    assert_int_equal(cuddev_snprintf(text, sizeof text, "%.*f", INT_MAX - 2, 0.5), INT_MAX);
    assert_string_equal(text, "0.50000");
    assert_int_equal(cuddev_snprintf(NULL, 0, "%.*g", INT_MAX, 0.1), 57);
    assert_int_equal(cuddev_snprintf(NULL, 0, "%*d", INT_MAX, 1), INT_MAX);
    const char *volatile format = "%#*.*g";
    assert_int_equal(cuddev_snprintf(NULL, 0, format, 1, INT_MAX, 0.001), -1);
    assert_int_equal(cuddev_snprintf(NULL, 0, format, INT_MIN, 1, 1.0), -1);
}

/* C keeps the zeros, and glibc drops them when rounding moves a number into the other style. */
static void alternate_g_keeps_its_zeros(void **state)
{
    char text[16];
    (void)state;
    cuddev_snprintf(text, sizeof text, "%#g", 999999.5);
    assert_string_equal(text, "1.00000e+06");
}

/* glibc 2.36 rounds the first down. */
static void hexadecimal_subnormals_round_once(void **state)
{
    (void)state;
    assert_true(cuddev_strtof("0x1f000.41p-148", NULL) == 0x1.f0008p-132F);
    assert_true(cuddev_strtod("0x1.4000000000001p-1073", NULL) == 0x3p-1074);
}

static void the_last_of_a_million_digits_counts(void **state)
{
    enum { LONG = 1000000 };
    static char text[LONG + 16];
    (void)state;
    memset(text, '0', LONG);
    memcpy(text, "9007199254740993.", 17); /* NOLINT(bugprone-not-null-terminated-result) */
    assert_true(cuddev_strtod(text, NULL) == 9007199254740992.0);
    text[LONG] = '1';
    assert_true(cuddev_strtod(text, NULL) == 9007199254740994.0);
    memset(text, '0', LONG);
    text[1] = '.';
    cuddev_strcpy(text + LONG, "25e999999");
    assert_true(cuddev_strtod(text, NULL) == 2.5);
}

static void an_empty_or_reversed_range_is_not_touched(void **state)
{
    char text[] = "12";
    double value = 5;
    (void)state;
    assert_int_equal(cuddev_from_chars_f64(NULL, NULL, &value).status, CUDDEV_ERROR_NO_NUMBER);
    assert_int_equal(cuddev_from_chars_f64(text + 1, text, &value).status, CUDDEV_ERROR_NO_NUMBER);
    assert_int_equal(cuddev_to_chars_f64(NULL, NULL, value).status, CUDDEV_ERROR_NO_ROOM);
    assert_int_equal(cuddev_to_chars_i64(text + 1, text, 0, 10).status, CUDDEV_ERROR_NO_ROOM);
    assert_true(value == 5);
    assert_string_equal(text, "12");
}

static void a_bad_base_converts_nothing(void **state)
{
    const char *text = " 10";
    char *end = NULL;
    (void)state;
    assert_int_equal(cuddev_strtol(text, &end, 1), 0);
    assert_ptr_equal(end, text);
    assert_int_equal(cuddev_strtoul(text, NULL, 37), 0);
}

static void the_rounding_mode_changes_nothing(void **state)
{
    char text[8];
    (void)state;
    assert_int_equal(fesetround(FE_UPWARD), 0);
    const double value = cuddev_strtod("0.3", NULL);
    cuddev_snprintf(text, sizeof text, "%.1f", 0.125);
    fesetround(FE_TONEAREST);
    assert_true(value == 0.3);
    assert_string_equal(text, "0.1");
}

enum { ITEMS = 1 << 14 };

/* McIlroy's adversary settles the order only as it is asked, and makes any quicksort quadratic. */
struct adversary {
    int ranks[ITEMS], settled, candidate;
    long comparisons;
};

static int compare_adversely(const void *left, const void *right, void *context)
{
    struct adversary *adversary = context;
    const int one = *(const int *)left, other = *(const int *)right;
    int *ranks = adversary->ranks;
    adversary->comparisons++;
    if (ranks[one] == ITEMS && ranks[other] == ITEMS)
        ranks[one == adversary->candidate ? one : other] = adversary->settled++;
    if (ranks[one] == ITEMS || ranks[other] == ITEMS)
        adversary->candidate = ranks[one] == ITEMS ? one : other;
    return ranks[one] - ranks[other];
}

static void no_order_makes_the_sort_quadratic(void **state)
{
    static struct adversary adversary;
    static int items[ITEMS];
    (void)state;
    for (int index = 0; index < ITEMS; index++) {
        items[index] = index;
        adversary.ranks[index] = ITEMS;
    }
    cuddev_qsort_r(items, ITEMS, sizeof *items, compare_adversely, &adversary);
    assert_in_range(adversary.comparisons, ITEMS, 2 * 14 * ITEMS);
    for (int index = 1; index < ITEMS; index++)
        assert_true(adversary.ranks[items[index - 1]] <= adversary.ranks[items[index]]);
}

static void strdup_says_why_it_failed(void **state)
{
    (void)state;
    assert_null(cuddev_strdup(NULL, "text"));
    assert_non_null(strstr(cuddev_last_error(), "cuddev_strdup"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shortest_texts_are_as_documented),
        cmocka_unit_test(unsupported_conversions_are_refused),
        cmocka_unit_test(lengths_reach_int_max_and_no_further),
        cmocka_unit_test(alternate_g_keeps_its_zeros),
        cmocka_unit_test(hexadecimal_subnormals_round_once),
        cmocka_unit_test(the_last_of_a_million_digits_counts),
        cmocka_unit_test(an_empty_or_reversed_range_is_not_touched),
        cmocka_unit_test(a_bad_base_converts_nothing),
        cmocka_unit_test(the_rounding_mode_changes_nothing),
        cmocka_unit_test(no_order_makes_the_sort_quadratic),
        cmocka_unit_test(strdup_says_why_it_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
